import { isDeepStrictEqual } from 'node:util';
import type { Contract } from '../core/contract/schema.js';
import { WaybillError } from '../core/errors.js';
import { fingerprintOf, frozenOf } from '../dispatch/same-work.js';
import { dispatchNamed } from '../ledger/find-dispatches.js';
import type { Ledger } from '../ledger/ledger.js';
import { PRUNED_GAP } from '../ledger/prune.js';
import { type RunRow, runs } from './records.js';

export function findRun(ledger: Ledger, id: string): RunRow {
  const dispatch = dispatchNamed(ledger, id);
  const run = runs.get(ledger, dispatch.id);
  if (run) return run;
  const why = dispatch.gaps.includes(PRUNED_GAP)
    ? `dispatch ${dispatch.id} was pruned, so nothing is left to apply or resume`
    : `\`waybill run\` started no worker for dispatch ${dispatch.id}`;
  throw new WaybillError(why, {
    hint: `\`waybill log ${dispatch.id}\` shows what became of it.`,
  });
}

const OF_PROJECT = 'FROM runs JOIN dispatches ON id = dispatchId WHERE project = ?';

/** The project's latest run that can be resumed, else its latest. */
export function latestRunIn(ledger: Ledger, project: string): string | null {
  const sql = `SELECT id ${OF_PROJECT} ORDER BY resumable AND resolvedAt IS NULL DESC, startedAt DESC`;
  return ledger.get<{ id: string }>(sql, project)?.id ?? null;
}

/** The latest run of this very contract. It takes the place of any earlier one that was left unfinished. */
export function latestRunOf(ledger: Ledger, project: string, contract: Contract): string | null {
  const sql = `SELECT id ${OF_PROJECT} AND fingerprint = ? ORDER BY startedAt DESC LIMIT 20`;
  const alike = ledger.all<{ id: string }>(sql, project, fingerprintOf(contract));
  return alike.find(({ id }) => isDeepStrictEqual(frozenOf(ledger, id)?.contract, contract))?.id ?? null;
}
