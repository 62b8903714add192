import type { Secret } from '../core/secrets.js';
import { number } from '../core/text.js';
import type { Ending, Place, WorkOrder, WorkResult } from '../core/worker.js';

/** What one kind of worker knows of its turn. The rest is unknown. */
export interface PartialResult extends Partial<Omit<WorkResult, 'place'>> {
  ending: Ending;
  place?: Partial<Place>;
  /** What it was given besides the variables that its `env` lists. */
  secrets?: Secret[];
}

/** Characters. A longer answer is cut off. */
export const LONGEST_ANSWER = 2_000_000;
export const OVERLONG: Ending = { kind: 'cut-off', why: 'it printed more than Waybill keeps' };

export function stoppedEnding(why: 'timeout' | 'aborted', { timeoutMs }: WorkOrder): Ending {
  const deadline = `it was still running at its deadline of ${number(Math.ceil(timeoutMs / 1000))} s`;
  return { kind: 'blocked', why: why === 'timeout' ? `${deadline} (\`timeoutSeconds\` sets it)` : 'it was stopped' };
}

/** An address as the ledger may keep it: without a password or a query. */
export function publicAddress(address: string): string {
  const { origin, pathname } = new URL(address);
  return origin + pathname.replace(/\/$/, '');
}
