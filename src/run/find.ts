import { WaybillError } from '../core/errors.js';
import { dispatchNamed } from '../ledger/find-dispatches.js';
import type { Ledger } from '../ledger/ledger.js';
import { type RunRow, runs } from './records.js';

export function findRun(ledger: Ledger, id: string): RunRow {
  const dispatch = dispatchNamed(ledger, id);
  const run = runs.get(ledger, dispatch.id);
  if (run) return run;
  throw new WaybillError(`\`waybill run\` started no worker for dispatch ${dispatch.id}`, {
    hint: `\`waybill log ${dispatch.id}\` shows what became of it.`,
  });
}

/** The project's runs, newest first, with those that can be resumed before the others. */
export function runsIn(ledger: Ledger, project: string, fingerprint?: string): RunRow[] {
  return ledger
    .all<{ id: string }>(
      `SELECT id FROM runs JOIN dispatches ON id = dispatchId
       WHERE project = ?1 AND (?2 IS NULL OR fingerprint = ?2)
       ORDER BY resumable AND resolvedAt IS NULL DESC, startedAt DESC LIMIT 20`,
      project,
      fingerprint ?? null,
    )
    .flatMap(({ id }) => runs.get(ledger, id) ?? []);
}
