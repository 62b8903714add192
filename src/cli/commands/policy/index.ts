import { resolve } from 'node:path';
import { type Command, Option } from 'commander';
import { WaybillError } from '../../../core/errors.js';
import { cautionsOf } from '../../../core/policy/cautions.js';
import { PRESETS } from '../../../core/policy/presets.js';
import { runPolicyTests } from '../../../core/policy/run-tests.js';
import { count } from '../../../core/text.js';
import { loadPolicy, type PolicyInForce, projectPolicyFile } from '../../../policy/load.js';
import { trustedTexts } from '../../../policy/store.js';
import { waybillHome } from '../../../system/home.js';
import { formatPolicyTests } from '../../../views/policy.js';
import { withScopeOptions } from '../../flags.js';
import { EXIT, examples, print, printJson, warn, withExitCode } from '../../output.js';
import type { ReplayFlags } from './replay.js';

interface PolicyFlags {
  policy?: string;
  json?: boolean;
}

export function define(command: Command): void {
  command.addHelpText('after', examples('waybill policy check', 'waybill policy replay --since 7d'));

  const subcommands = [
    ['check', 'Validate a policy', policyCheckAction],
    ['test', "Run a policy's own tests", policyTestAction],
  ] as const;
  for (const [name, description, action] of subcommands) {
    command
      .command(name)
      .description(description)
      .argument('[file]', "a policy (default: the project's, trusted or not)")
      .option('--policy <file>', 'the same, as a flag')
      .option('--json', 'print JSON')
      .addHelpText('after', examples(`waybill policy ${name}`))
      .action(withExitCode(action));
  }
  addReplayCommand(command);
}

function addReplayCommand(policy: Command): void {
  const replay = policy
    .command('replay')
    .description("Show what a policy would have done to past dispatches and the controller's calls")
    .argument('[file]', 'a policy file, trusted or not (default: the policy in force)')
    .option('--policy <file>', 'the same as the argument')
    .addOption(new Option('--preset <name>', 'try a preset instead').choices(PRESETS).conflicts('policy'));
  withScopeOptions(replay)
    .option('--json', 'print JSON')
    .addHelpText(
      'after',
      examples('waybill policy replay --preset strict', 'waybill policy replay draft.yaml --since 4w'),
    )
    .action(async (file: string | undefined, flags: ReplayFlags) => {
      if (file && flags.preset) replay.error('error: give a file or --preset, not both');
      await (await import('./replay.js')).replayAction(file, flags);
    });
}

/** The text as it is now, trusted or not: it is only read, and a person wants to check an edit before trusting it. */
async function policyAsWritten(named: string | undefined): Promise<PolicyInForce> {
  const cwd = process.cwd();
  const explicit = named ?? process.env.WAYBILL_POLICY;
  const written = await loadPolicy({
    cwd,
    file: explicit ? resolve(explicit) : projectPolicyFile(cwd, trustedTexts(waybillHome())),
  });
  return explicit ? written : { ...written, notices: (await loadPolicy({ cwd, survive: true })).notices };
}

async function policyCheckAction(named: string | undefined, flags: PolicyFlags): Promise<number> {
  const { policy, file, notices } = await policyAsWritten(named ?? flags.policy);
  const cautions = cautionsOf(policy).map(({ message, fix }) => `${message} ${fix}`);
  for (const notice of [...notices, ...cautions]) warn(notice);
  const { length } = policy.controller.rules;
  const own = length > 0 ? ` and ${length} on the controller` : '';
  if (flags.json) printJson({ file, valid: true, notices, cautions, policy });
  else
    print(
      `${file ?? 'The default policy'} is valid: ${count(policy.rules.length, 'rule')}${own}, ${policy.mode} mode, ladder ${policy.ladder.join(' < ')}.`,
    );
  return EXIT.done;
}

async function policyTestAction(named: string | undefined, flags: PolicyFlags): Promise<number> {
  const { policy, file, notices } = await policyAsWritten(named ?? flags.policy);
  for (const notice of notices) warn(notice);
  const tests = runPolicyTests(policy);
  if (tests.length === 0) {
    throw new WaybillError('the policy has no `tests`', {
      location: { file: file ?? 'the default policy' },
      hint: 'Add some: tests: [{ dispatch: { role: Explore, model: opus }, expect: { model: sonnet } }]',
    });
  }
  const failed = tests.filter(({ passed }) => !passed).length;
  if (flags.json) printJson({ file, passed: tests.length - failed, failed, tests });
  else print(formatPolicyTests(tests));
  return failed > 0 ? EXIT.no : EXIT.done;
}
