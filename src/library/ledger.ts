import { resolve } from 'node:path';
import { importHistory } from '../insight/import/import-history.js';
import { buildReport } from '../insight/report/report.js';
import { scopeOf } from '../insight/scope.js';
import { loadPrices } from '../ledger/prices/prices.js';
import { sweepKilledWork } from '../run/state.js';
import { projectRoot } from '../system/project.js';
import { withLedger } from './context.js';
import { withLog } from './log.js';
import type { Dispatch, LogFilter, Options, Report, ReportScope } from './types.js';

/** Dispatches, newest first, as `waybill log --json` lists them. */
export function log(filter: LogFilter = {}, options: Options = {}): Promise<Dispatch[]> {
  const { waiting, verdict, search, limit } = filter;
  return withLog(options, ({ list }) => {
    const project = filter.project && projectRoot(resolve(options.cwd ?? '.', filter.project));
    const since = scopeOf({ since: filter.since }).since ?? undefined;
    return list({ project, since, waiting, verdict, search, limit });
  });
}

/** Brings the ledger up to date from the hosts' logs and sums it up, as `waybill report --json` does. */
export function report(scope: ReportScope = {}, options: Options = {}): Promise<Report> {
  const { env, cwd = '.' } = options;
  return withLedger(options, async (ledger) => {
    const covered = scopeOf(scope, { cwd: resolve(cwd), env });
    await sweepKilledWork(ledger);
    await importHistory(ledger, { env });
    return buildReport(ledger, loadPrices(ledger.home), covered, env ?? process.env);
  });
}
