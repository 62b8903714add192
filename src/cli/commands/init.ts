import { type Command, Option } from 'commander';
import { WaybillError } from '../../core/errors.js';
import { PRESETS, type Preset } from '../../core/policy/presets.js';
import { HOSTS, type HostName } from '../../core/vocabulary.js';
import type { Setup } from '../../hosts/installer.js';
import { init } from '../../setup/init.js';
import { addPlugin, pluginFile } from '../../setup/plugin.js';
import { projectRoot } from '../../system/project.js';
import { formatInit } from '../../views/setup.js';
import { confirm } from '../confirm.js';
import { examples, print, printJson, warn } from '../output.js';

interface InitFlags {
  host: HostName;
  user?: boolean;
  preset?: Preset;
  mode?: 'enforce' | 'observe';
  offsite?: string;
  checks?: boolean;
  force?: boolean;
  plugin?: boolean;
  json?: boolean;
}

const PLUGIN_GIVES = `Waybill's plugin for Claude Code also gates workflow agents, escalates with no
turn of the controller's, and shows cost and quota under the prompt.`;

export function define(command: Command): void {
  command
    .addOption(new Option('--host <host>', 'the agent to hook into').choices(HOSTS).default('claude-code'))
    .option('--user', 'for all of your projects, not this one alone')
    .addOption(new Option('--preset <preset>', 'the rules to start from').choices(PRESETS))
    .addOption(
      new Option('--mode <mode>', 'observe decides and records, and changes nothing').choices(['enforce', 'observe']),
    )
    .option('--offsite <worker>', 'strict preset: send large contracts to this worker')
    .option('--checks', "bring checks.allow up to date with the project's commands")
    .option('--force', 'replace a policy that you have edited')
    .option('--plugin', "add Claude Code's plugin too, without asking")
    .option('--no-plugin', "don't offer the plugin")
    .option('--json', 'print JSON')
    .addHelpText('after', examples('waybill init --mode observe', 'waybill init --preset strict --offsite batch'))
    .action(initAction);
}

export function setupOf({ user }: { user?: boolean }): Setup {
  return { scope: user ? 'user' : 'project', root: projectRoot(process.cwd()), env: process.env };
}

async function initAction(flags: InitFlags): Promise<void> {
  if (flags.plugin && flags.host !== 'claude-code') throw new WaybillError('only Claude Code has a plugin');
  const setup = setupOf(flags);
  const result = await init({ ...flags, ...setup });
  const isOnOffer = flags.host === 'claude-code' && flags.plugin === undefined && !pluginFile(setup);
  const canAsk = process.stdin.isTTY && process.stdout.isTTY && !flags.json;
  let failure: unknown;
  if (flags.plugin || (isOnOffer && canAsk && (await confirm(`${PLUGIN_GIVES}\nAdd it?`)))) {
    try {
      result.changes.push(await addPlugin(setup));
    } catch (error) {
      failure = error;
    }
  } else if (isOnOffer && !canAsk) {
    const offer = `${PLUGIN_GIVES}\nTo add it: waybill init${flags.user ? ' --user' : ''} --plugin`;
    result.nextSteps = [offer, ...result.nextSteps];
  }
  const { changes, policy, notices, leftOut } = result;
  const { allow } = policy.checks;
  if (flags.json) printJson({ changes, mode: policy.mode, allow, leftOut, notices });
  else print(formatInit(result, flags.offsite));
  // Last, where it is not scrolled away.
  for (const notice of notices) warn(`\nWarning: ${notice}`);
  // The rest is installed, and was told.
  if (failure) throw failure;
}
