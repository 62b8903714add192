import { relative } from 'node:path';
import type { Setup } from '../../hosts/installer.js';
import { READ_ONLY_CHECKS } from '../../setup/allowed-checks.js';
import type { Change } from '../../setup/edits.js';
import { type InitResult, init } from '../../setup/init.js';
import { uninstall } from '../../setup/uninstall.js';
import { projectRoot } from '../../system/project.js';
import type { InitFlags, UninstallFlags } from '../commands/init.js';
import { print, printJson, warn } from '../output.js';

function setupOf({ user }: UninstallFlags): Setup {
  return { scope: user ? 'user' : 'project', root: projectRoot(process.cwd()), env: process.env };
}

function describe({ file, what, action }: Change): string {
  const near = relative(process.cwd(), file);
  const verb = { wrote: 'Wrote', removed: 'Removed', unchanged: 'Kept' }[action];
  return `${verb} ${what}: ${near.startsWith('..') ? file : near}`;
}

export async function initAction(flags: InitFlags): Promise<void> {
  const result = await init({ ...flags, ...setupOf(flags) });
  const { changes, policy, notices, leftOut } = result;
  const { allow } = policy.checks;
  if (flags.json) printJson({ changes, mode: policy.mode, allow, leftOut, notices });
  else print(formatInit(flags, result));
  // Last, where it is not scrolled away.
  for (const notice of notices) warn(`\nWarning: ${notice}`);
}

function formatInit(flags: InitFlags, { changes, policy, leftOut, nextSteps }: InitResult): string {
  const { allow } = policy.checks;
  const runsCode = allow.some((pattern) => !READ_ONLY_CHECKS.includes(pattern));
  const accounts = Object.entries(policy.workers).flatMap(([name, spec]) =>
    name === flags.offsite && spec.kind === 'claude-code' && spec.account
      ? [`Log in once for the worker ${name}: CLAUDE_CONFIG_DIR=${spec.account} claude`]
      : [],
  );
  return [
    ...changes.map(describe),
    '',
    allow.length > 0
      ? "A model's check may run these, outside the host's permissions:"
      : "A model's check may run nothing, so no work can be verified.",
    ...allow.map((pattern) => `  ${pattern}`),
    ...(runsCode ? ['Allowing a test runner allows whatever code a model can write in this project.'] : []),
    ...leftOut.map(({ command, runs }) => `Left out \`${command}\`, which rewrites your files: it runs \`${runs}\`.`),
    '',
    ...(policy.mode === 'observe'
      ? [
          'Observe mode: dispatches are recorded and left as they are.',
          'To act on the rules: waybill init --mode enforce',
        ]
      : []),
    ...accounts,
    ...nextSteps,
    '`waybill doctor` tests the install, and `waybill log` shows each dispatch.',
  ].join('\n');
}

export async function uninstallAction(flags: UninstallFlags): Promise<void> {
  const { changes, notices } = await uninstall(setupOf(flags), flags.host);
  if (flags.json) printJson({ changes, notices });
  else if (changes.length === 0)
    print(
      `\`init\` has installed nothing ${flags.user ? 'for this user' : 'in this project. For a user install, add --user'}.`,
    );
  else
    print(
      [...changes.map((change) => describe({ ...change, action: 'removed' })), 'The policy and the ledger stay.'].join(
        '\n',
      ),
    );
  for (const notice of notices) warn(notice);
}
