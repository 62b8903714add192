import { createHmac } from 'node:crypto';
import type { Arm } from '../vocabulary.js';

/** Draws an arm from a secret key and an id that Waybill chose, so that no controller can pick or foresee it. */
export function armOf(key: string, dispatchId: string, share: number): Arm {
  const draw = createHmac('sha256', key).update(dispatchId).digest().readUIntBE(0, 6) / 2 ** 48;
  return draw < share ? 'holdout' : 'routed';
}
