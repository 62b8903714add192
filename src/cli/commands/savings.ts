import type { Command } from 'commander';
import type { ScopeOptions } from '../../insight/scope.js';
import { examples } from '../output.js';
import { withScopeOptions } from './scope-options.js';

export interface SavingsFlags extends ScopeOptions {
  json?: boolean;
}

export function addSavingsCommand(program: Command): void {
  withScopeOptions(program.command('savings'))
    .description('Measure what routing saved against a random holdout, and find silent redos')
    .option('--json', 'print JSON')
    .addHelpText('after', examples('waybill savings', 'waybill savings --since 4w --project . --json'))
    .action(async (flags: SavingsFlags) => (await import('../actions/savings.js')).savingsAction(flags));
}
