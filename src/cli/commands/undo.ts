import type { Command } from 'commander';
import { examples } from '../output.js';

export interface UndoFlags {
  json?: boolean;
}

export function addUndoCommand(program: Command): void {
  program
    .command('undo')
    .description('Take back what Waybill changed in your tree for a dispatch, and keep your later edits')
    .argument('<id>', 'a dispatch, or the start of its id')
    .option('--json', 'print JSON')
    .addHelpText('after', examples('waybill undo d4k2'))
    .action(async (id: string, flags: UndoFlags) => {
      process.exitCode = await (await import('../actions/undo.js')).undoAction(id, flags);
    });
}
