import { type Command, Option } from 'commander';
import { examples } from '../output.js';
import { type UiFlags, withUiOptions } from './ui.js';

export interface DemoFlags extends UiFlags {
  json?: boolean;
  ui?: boolean;
}

export function addDemoCommand(program: Command): void {
  withUiOptions(program.command('demo'))
    .description('Watch a false "done" get caught, with no account and no network')
    .option('--json', 'print the dispatch as JSON')
    .addOption(new Option('--ui', "then open the dashboard on the demo's ledger").conflicts('json'))
    .addHelpText('after', examples('waybill demo', 'waybill demo --ui'))
    .action(async (flags: DemoFlags) => {
      process.exitCode = await (await import('../actions/demo.js')).demoAction(flags);
    });
}
