import type { Arm } from '../core/vocabulary.js';
import type { Ledger } from '../ledger/ledger.js';

/** No controller can pick or foresee the draw. SQLite's generator is seeded by the system, and spares the gate `node:crypto`. */
export function drawArm(ledger: Ledger, share: number): Arm {
  const { draw } = ledger.get('SELECT random() & 0xffffffffffff AS draw') as { draw: number };
  return draw / 2 ** 48 < share ? 'holdout' : 'routed';
}
