import type { Command } from 'commander';
import { wholeNumber } from '../flags.js';
import { examples } from '../output.js';

export interface UiFlags {
  port?: number;
  open?: boolean;
}

export function withUiOptions(command: Command): Command {
  return command
    .option('--port <port>', 'serve the dashboard on this port of 127.0.0.1 (default: any free one)', wholeNumber(0))
    .option('--no-open', "print the dashboard's address, and open no browser");
}

export function addUiCommand(program: Command): void {
  withUiOptions(program.command('ui'))
    .description('Open a local, read-only dashboard that follows the ledger')
    .addHelpText('after', examples('waybill ui', 'waybill ui --port 7878 --no-open'))
    .action(async (flags: UiFlags) => (await import('../actions/ui.js')).uiAction(flags));
}
