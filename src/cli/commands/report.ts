import { type Command, Option } from 'commander';
import type { ScopeOptions } from '../../insight/scope.js';
import { examples } from '../output.js';
import { withScopeOptions } from './scope-options.js';

export interface ReportFlags extends ScopeOptions {
  full?: boolean;
  json?: boolean;
  csv?: boolean;
  markdown?: boolean;
  html?: boolean;
}

export function addReportCommand(program: Command): void {
  withScopeOptions(program.command('report'))
    .description("Show where delegation went and what it cost, from the hosts' logs")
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
    .action(async (flags: ReportFlags) => (await import('../actions/report.js')).reportAction(flags));
}
