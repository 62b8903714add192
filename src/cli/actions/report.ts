import { buildReport } from '../../insight/report/report.js';
import { scopeOf } from '../../insight/scope.js';
import { Ledger } from '../../ledger/ledger.js';
import { loadPrices } from '../../ledger/prices/prices.js';
import { waybillHome } from '../../system/home.js';
import type { ReportFlags } from '../commands/report.js';
import { catchUp, nothingFound } from '../history.js';
import { print, printJson, warn } from '../output.js';
import { asMarkdown, asText } from '../views/document.js';
import { fullSections } from '../views/report/full.js';
import { summarySections } from '../views/report/summary.js';

export async function runReport(flags: ReportFlags): Promise<void> {
  const scope = scopeOf(flags);
  const prices = loadPrices(waybillHome());
  const ledger = new Ledger(waybillHome());
  try {
    const logs = await catchUp(ledger);
    const report = buildReport(ledger, prices, scope);
    const isEmpty = report.dispatches.total + report.usage.requests === 0;
    if (isEmpty) (flags.json || flags.csv ? warn : print)(nothingFound(ledger, logs));

    if (flags.json) printJson({ ...report, logs });
    else if (flags.csv)
      print((await import('../views/report/csv.js')).reportCsv({ ...report, logs: { warnings: logs.warnings } }));
    else if (isEmpty) return;
    else if (flags.markdown) print(asMarkdown('Waybill report', fullSections(report)));
    else print(asText(flags.full ? fullSections(report) : summarySections(report)));
  } finally {
    ledger.close();
  }
}
