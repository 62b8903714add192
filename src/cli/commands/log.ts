import { type Command, Option } from 'commander';
import { CLASSES, DISPATCH_VERDICTS } from '../../core/vocabulary.js';
import type { ScopeOptions } from '../../insight/scope.js';
import { wholeNumber } from '../flags.js';
import { examples } from '../output.js';
import { withScopeOptions } from './scope-options.js';

export interface LogFlags extends ScopeOptions {
  waiting?: boolean;
  verdict?: string;
  class?: string;
  search?: string;
  limit?: number;
  report?: boolean;
  json?: boolean;
}

export interface ResolveFlags {
  note?: string;
  json?: boolean;
}

export function addLogCommands(program: Command): void {
  withScopeOptions(program.command('log'))
    .description('List dispatches, newest first, or show one with its evidence')
    .argument('[id]', 'a dispatch, or the start of its id')
    .option('--waiting', 'only those that wait for a person')
    .addOption(new Option('--verdict <verdict>', 'only those with this verdict').choices(DISPATCH_VERDICTS))
    .addOption(new Option('--class <class>', 'only those of this class').choices(CLASSES))
    .option('--search <text>', 'only those whose role, description or prompt holds it')
    .option('-n, --limit <count>', 'how many (default: 20, or all with --json)', wholeNumber(1))
    .addOption(new Option('--report', "with an id: only the worker's last answer, whole").conflicts('json'))
    .option('--json', 'print JSON')
    .addHelpText('after', examples('waybill log --project . --since 7d', 'waybill log --waiting', 'waybill log d4k2'))
    .action(async (id: string | undefined, flags: LogFlags) =>
      (await import('../actions/log.js')).logAction(id, flags),
    );

  program
    .command('resolve')
    .description('Close a dispatch that waits for a person')
    .argument('<id>', 'the dispatch')
    .argument('[note]', 'what you did about it')
    .option('--note <text>', 'the same, as a flag')
    .option('--json', 'print JSON')
    .addHelpText('after', examples('waybill resolve d4k2 --note "Fixed the last two by hand."'))
    .action(async (id: string, note: string | undefined, flags: ResolveFlags) =>
      (await import('../actions/log.js')).resolveAction(id, { note, ...flags }),
    );
}
