import type { Command } from 'commander';
import { examples } from '../../output.js';
import { launchStatus } from './launch.js';

export function define(command: Command): void {
  command
    .option('--long', 'list what runs, what waits, the last verdicts and every window of quota')
    .option('--json', 'print JSON')
    .addHelpText('after', "\nGiven the JSON of Claude Code's status line on stdin, it records the quota in it.")
    .addHelpText('after', examples('waybill status', 'waybill status --long'))
    .action(launchStatus);
}
