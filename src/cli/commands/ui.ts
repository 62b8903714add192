import type { Command } from 'commander';
import { wholeNumber } from '../flags.js';
import { examples } from '../output.js';

export interface UiFlags {
  port?: number;
  open?: boolean;
}

export function addUiCommand(program: Command): void {
  program
    .command('ui')
    .description('Open a local, read-only dashboard that follows the ledger')
    .option('--port <port>', 'listen on this port of 127.0.0.1 (default: any free one)', wholeNumber(0))
    .option('--no-open', 'print the address, and open no browser')
    .addHelpText('after', examples('waybill ui', 'waybill ui --port 7878 --no-open'))
    .action(async (flags: UiFlags) => (await import('../actions/ui.js')).runUi(flags));
}
