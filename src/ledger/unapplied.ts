// Work that a run keeps as a patch, and that is in neither the user's tree nor a branch.
import type { Ledger } from './ledger.js';

/** A run that was killed has no outcome, so its plan takes the mark. */
const DISMISSED = "coalesce(outcome, plan) ->> 'dismissed'";

/** SQL that selects their ids. A stopped run may hold work that is not yet merged into one patch. */
export const UNAPPLIED = `SELECT dispatchId FROM runs
  WHERE pid IS NULL AND outcome ->> 'applied' IS NOT 1 AND outcome ->> '$.branch.commit' IS NULL AND ${DISMISSED} IS NOT 1
    AND (outcome ->> 'patch' IS NOT NULL OR (resumable AND EXISTS (
      SELECT 1 FROM attempts WHERE attempts.dispatchId = runs.dispatchId AND patch IS NOT NULL)))`;

export function isUnapplied(ledger: Ledger, dispatchId: string): boolean {
  return ledger.get(`${UNAPPLIED} AND dispatchId = ?`, dispatchId) !== undefined;
}

/** It is no longer listed. Its patch is kept, and can still be applied. */
export function dismissUnapplied(ledger: Ledger, dispatchId: string): void {
  const marked = (column: string): string => `json_patch(${column}, '{"dismissed":true}')`;
  ledger.run(
    `UPDATE runs SET outcome = ${marked('outcome')}, plan = iif(outcome IS NULL, ${marked('plan')}, plan) WHERE dispatchId = ?`,
    dispatchId,
  );
}
