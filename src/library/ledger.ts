import { resolve } from 'node:path';
import { describeDispatch } from '../dispatch/describe.js';
import { abandonOrphans } from '../dispatch/slots.js';
import { importHistory } from '../insight/import/import-history.js';
import { buildReport } from '../insight/report/report.js';
import { scopeOf } from '../insight/scope.js';
import { findDispatches } from '../ledger/find-dispatches.js';
import { loadPrices } from '../ledger/prices/prices.js';
import { withLedger } from './context.js';
import type { Dispatch, LogFilter, Options, Report, ReportScope } from './types.js';

/** The dispatches of all projects, newest first, as `waybill log --json` lists them. */
export function log({ waiting, verdict, search, limit }: LogFilter = {}, options: Options = {}): Promise<Dispatch[]> {
  return withLedger(options, (ledger) => {
    abandonOrphans(ledger);
    const prices = loadPrices(ledger.home);
    const rows = findDispatches(ledger, { waiting, verdict, search, limit });
    return rows.map((row) => describeDispatch(ledger, prices, row));
  });
}

/** Brings the ledger up to date from the hosts' logs and sums it up, as `waybill report --json` does. */
export function report(scope: ReportScope = {}, options: Options = {}): Promise<Report> {
  const { env, cwd = '.' } = options;
  return withLedger(options, async (ledger) => {
    const covered = scopeOf(scope, { cwd: resolve(cwd), env });
    await importHistory(ledger, { env });
    return buildReport(ledger, loadPrices(ledger.home), covered);
  });
}
