import type { Command } from 'commander';
import type { PolicyFlags } from '../actions/policy.js';
import { examples } from '../output.js';
import { addReplayCommand } from './replay.js';

export function addPolicyCommand(program: Command): void {
  const policy = program
    .command('policy')
    .description('Try a policy before it is in force')
    .addHelpText('after', examples('waybill policy check', 'waybill policy replay --since 7d'));

  const subcommands = [
    ['check', 'Validate a policy', 'policyCheckAction'],
    ['test', "Run a policy's own tests", 'policyTestAction'],
  ] as const;
  for (const [name, description, action] of subcommands) {
    policy
      .command(name)
      .description(description)
      .argument('[file]', "a policy (default: the project's, trusted or not)")
      .option('--policy <file>', 'the same, as a flag')
      .option('--json', 'print JSON')
      .addHelpText('after', examples(`waybill policy ${name}`))
      .action(async (file: string | undefined, flags: PolicyFlags) => {
        process.exitCode = await (await import('../actions/policy.js'))[action](file, flags);
      });
  }
  addReplayCommand(policy);
}
