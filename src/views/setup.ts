import { relative } from 'node:path';
import { READ_ONLY_CHECKS } from '../setup/allowed-checks.js';
import type { Change } from '../setup/edits.js';
import type { InitResult } from '../setup/init.js';

export function formatInit({ changes, policy, leftOut, nextSteps }: InitResult, offsite?: string): string {
  const { allow } = policy.checks;
  const runsCode = allow.some((pattern) => !READ_ONLY_CHECKS.includes(pattern));
  const accounts = Object.entries(policy.workers).flatMap(([name, spec]) =>
    name === offsite && spec.kind === 'claude-code' && spec.account
      ? [`Log in once for the worker ${name}: CLAUDE_CONFIG_DIR=${spec.account} claude`]
      : [],
  );
  return [
    ...changes.map(describeChange),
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
      : ['Enforce mode: the rules are applied, and contracts are checked.']),
    ...accounts,
    ...nextSteps,
    '`waybill doctor` tests the install, and `waybill log` shows each dispatch.',
  ].join('\n');
}

export function formatUninstall(changes: Change[], user?: boolean): string {
  if (changes.length === 0)
    return `\`init\` has installed nothing ${user ? 'for this user' : 'in this project. For a user install, add --user'}.`;
  const removed = changes.map((change) => describeChange({ ...change, action: 'removed' }));
  return [...removed, 'The policy and the ledger stay.'].join('\n');
}

function describeChange({ file, what, action }: Change): string {
  const near = relative(process.cwd(), file);
  const verb = { wrote: 'Wrote', removed: 'Removed', unchanged: 'Kept' }[action];
  return `${verb} ${what}: ${near.startsWith('..') ? file : near}`;
}
