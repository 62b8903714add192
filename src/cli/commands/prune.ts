import type { Command } from 'commander';
import { examples } from '../output.js';

export interface PruneFlags {
  until: string;
  yes?: boolean;
  json?: boolean;
}

export function addPruneCommand(program: Command): void {
  program
    .command('prune')
    .description('Erase old prompts, reports, patches and undo records; the figures stay')
    .requiredOption('--until <time>', 'to the end of this day, or to this time: 2026-09-21, 90d')
    .option('-y, --yes', "don't ask")
    .option('--json', 'print JSON')
    .addHelpText('after', examples('waybill prune --until 90d'))
    .action(async (flags: PruneFlags) => {
      process.exitCode = await (await import('../actions/prune.js')).pruneAction(flags);
    });
}
