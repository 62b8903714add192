import { dispatches } from '../ledger/dispatches.js';
import type { Ledger } from '../ledger/ledger.js';
import { PRUNED_GAP } from '../ledger/prune.js';

/** What Waybill noticed of the workers of one audit, consultation or decision, in sentences. */
export function workerGaps(ledger: Ledger, groupId: string): string[] {
  const gaps = dispatches.where(ledger, 'groupId = ? ORDER BY rowid', groupId).flatMap((row) => row.gaps);
  return [...new Set(gaps)].filter((gap) => gap !== PRUNED_GAP).map((gap) => `${gap}.`);
}
