import { type Command, Option } from 'commander';
import { PRESETS, type Preset } from '../../core/policy/presets.js';
import { HOSTS, type HostName } from '../../core/vocabulary.js';
import { examples } from '../output.js';

export interface InitFlags {
  host: HostName;
  user?: boolean;
  preset?: Preset;
  mode?: 'enforce' | 'observe';
  offsite?: string;
  checks?: boolean;
  force?: boolean;
  json?: boolean;
}

export type UninstallFlags = Partial<Pick<InitFlags, 'host' | 'user' | 'json'>>;

export function addInitCommands(program: Command): void {
  program
    .command('init')
    .description('Write a policy, and install the hooks and the MCP server')
    .addOption(new Option('--host <host>', 'the agent to hook into').choices(HOSTS).default('claude-code'))
    .option('--user', 'for all of your projects, not this one alone')
    .addOption(new Option('--preset <preset>', 'the rules to start from').choices(PRESETS))
    .addOption(
      new Option('--mode <mode>', 'observe decides and records, and changes nothing').choices(['enforce', 'observe']),
    )
    .option('--offsite <worker>', 'strict preset: send large contracts to this worker')
    .option('--checks', "bring checks.allow up to date with the project's commands")
    .option('--force', 'replace a policy that you have edited')
    .option('--json', 'print JSON')
    .addHelpText('after', examples('waybill init --mode observe', 'waybill init --preset strict --offsite batch'))
    .action(async (flags: InitFlags) => (await import('../actions/init.js')).initAction(flags));

  program
    .command('uninstall')
    .description('Remove the hooks and the MCP server; the policy and the ledger stay')
    .addOption(new Option('--host <host>', 'from this agent only').choices(HOSTS))
    .option('--user', 'undo `init --user`')
    .option('--json', 'print JSON')
    .addHelpText('after', examples('waybill uninstall', 'waybill uninstall --user --host codex'))
    .action(async (flags: UninstallFlags) => (await import('../actions/init.js')).uninstallAction(flags));
}
