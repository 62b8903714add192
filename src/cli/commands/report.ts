import { setImmediate } from 'node:timers/promises';
import { type Command, Option } from 'commander';
import { buildReport } from '../../insight/report/report.js';
import { type ScopeOptions, scopeOf } from '../../insight/scope.js';
import { Ledger } from '../../ledger/ledger.js';
import { waybillHome } from '../../system/home.js';
import { withScopeOptions } from '../flags.js';
import { catchUp, nothingFound } from '../history.js';
import { examples, print, printJson, warn } from '../output.js';

interface ReportFlags extends ScopeOptions {
  full?: boolean;
  json?: boolean;
  csv?: boolean;
  markdown?: boolean;
  html?: boolean;
}

export function define(command: Command): void {
  withScopeOptions(command)
    .option('--full', 'show every table, not one screen')
    .addOption(new Option('--json', 'print JSON').conflicts(['csv', 'markdown']))
    .addOption(new Option('--csv', 'print CSV, one figure to a row').conflicts('markdown'))
    .option('--markdown', 'print the full report as Markdown')
    .addOption(
      new Option('--html', 'print the overview as one self-contained page').conflicts(['json', 'csv', 'markdown']),
    )
    .addHelpText(
      'after',
      examples('waybill report', 'waybill report --since 7d --project . --full', 'waybill report --csv > report.csv'),
    )
    .action(reportAction);
}

async function reportAction(flags: ReportFlags): Promise<void> {
  const scope = scopeOf(flags);
  const ledger = new Ledger(waybillHome());
  try {
    // The price list is large, and loads once the import's threads have their work.
    const [logs, { loadPrices }] = await Promise.all([
      catchUp(ledger),
      setImmediate().then(() => import('../../ledger/prices/prices.js')),
    ]);
    const report = buildReport(ledger, loadPrices(ledger.home), scope, process.env);
    const isEmpty = report.dispatches.total + report.usage.requests === 0;
    if (isEmpty) (flags.json || flags.csv || flags.html ? warn : print)(nothingFound(ledger, logs));

    if (flags.json) printJson({ ...report, logs });
    else if (flags.html) process.stdout.write(await (await import('../../web/report-page.js')).reportPage(report));
    else if (flags.csv)
      print((await import('../../views/report/csv.js')).reportCsv({ ...report, logs: { warnings: logs.warnings } }));
    else if (!isEmpty) print((await import('../../views/report/prose.js')).reportText(report, flags));
  } finally {
    ledger.close();
  }
}
