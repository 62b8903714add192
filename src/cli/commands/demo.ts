import { type Command, Option } from 'commander';
import { withDemo } from '../../run/demo.js';
import { formatDemo } from '../../views/demo.js';
import { type UiFlags, withUiOptions } from '../flags.js';
import { EXIT, examples, print, printJson, withExitCode } from '../output.js';
import { stopSignal } from '../stop-signal.js';

interface DemoFlags extends UiFlags {
  json?: boolean;
  ui?: boolean;
}

export function define(command: Command): void {
  withUiOptions(command)
    .option('--json', 'print the dispatch as JSON')
    .addOption(new Option('--ui', "then open the dashboard on the demo's ledger").conflicts('json'))
    .addHelpText('after', examples('waybill demo', 'waybill demo --ui'))
    .action(withExitCode(demoAction));
}

function demoAction({ json, ui, ...dashboard }: DemoFlags): Promise<number> {
  return withDemo(process.env, stopSignal(), async (demo) => {
    if (json) printJson(demo.result);
    else print(formatDemo(demo));
    if (ui) await (await import('../dashboard.js')).showDashboard(demo.home, dashboard);
    return demo.result.verdict === 'accepted' ? EXIT.done : EXIT.blocked;
  });
}
