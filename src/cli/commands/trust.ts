import type { Command } from 'commander';
import { examples } from '../output.js';

export interface TrustFlags {
  yes?: boolean;
  forget?: boolean;
}

export function addTrustCommand(program: Command): void {
  program
    .command('trust')
    .description("Show what the project's policy can run, and put it in force")
    .option('-y, --yes', "don't ask")
    .option('--forget', 'take the trust back')
    .addHelpText('after', examples('waybill trust'))
    .action(async (flags: TrustFlags) => {
      process.exitCode = await (await import('../actions/trust.js')).trustAction(flags);
    });
}
