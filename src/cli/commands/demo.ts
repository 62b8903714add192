import type { Command } from 'commander';
import { examples } from '../output.js';

export interface DemoFlags {
  json?: boolean;
}

export function addDemoCommand(program: Command): void {
  program
    .command('demo')
    .description('Watch a false "done" get caught, with no account and no network')
    .option('--json', 'print the dispatch as JSON')
    .addHelpText('after', examples('waybill demo'))
    .action(async (flags: DemoFlags) => {
      process.exitCode = await (await import('../actions/demo.js')).demoAction(flags);
    });
}
