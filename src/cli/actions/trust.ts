import { existsSync } from 'node:fs';
import { WaybillError } from '../../core/errors.js';
import { cautionsOf } from '../../core/policy/cautions.js';
import type { Policy } from '../../core/policy/policy.js';
import { readPolicy } from '../../core/policy/read.js';
import { shellQuote } from '../../core/text.js';
import { distrustPolicy, trustPolicy } from '../../policy/compile.js';
import { type PolicyPlace, projectPolicy } from '../../policy/load.js';
import { trustedTexts } from '../../policy/store.js';
import { waybillHome } from '../../system/home.js';
import { readText } from '../../system/read-text.js';
import type { TrustFlags } from '../commands/trust.js';
import { confirm } from '../confirm.js';
import { EXIT, print, warn } from '../output.js';

export async function trustAction({ yes, forget }: TrustFlags): Promise<number> {
  const home = waybillHome();
  const trusted = trustedTexts(home);
  const place = projectPolicy(process.cwd(), trusted);
  if (!place) throw new WaybillError('this project has no waybill.yaml', { hint: '`waybill init` writes one.' });
  const { file, own, shared, trustedAs } = place;
  if (forget) {
    print(`${file} ${distrustPolicy(home, trustedAs) ? 'is no longer trusted' : 'was not trusted'}.`);
    return EXIT.done;
  }
  const text = readText(file);
  const policy = readPolicy(text, file);
  const powers = powersOf(policy);
  if (trusted[trustedAs] === text) {
    print(`${file} is trusted already.`);
    return EXIT.done;
  }
  print(
    powers.length > 0
      ? [`${file} can run, as you:`, ...powers.map((power) => `  ${power}`)].join('\n')
      : `${file} names no command.`,
  );
  for (const { message, fix } of cautionsOf(policy)) warn(`Warning: ${message} ${fix}`);
  if (!yes && !(await confirm('Trust it?'))) return EXIT.no;
  const key = isBranchsOwn(place, text, trusted) ? own : shared;
  trustPolicy(home, key, text);
  if (key !== own) distrustPolicy(home, own);
  if (own === shared) print('Trusted. It is in force now.');
  else
    print(
      `Trusted. It is in force now, in ${key === own ? 'this worktree alone' : 'every worktree of the repository'}.`,
    );
  return EXIT.done;
}

/** A branch's own version must not replace the policy that the main checkout has. */
function isBranchsOwn({ file, shared }: PolicyPlace, text: string, trusted: Record<string, string>): boolean {
  return file !== shared && shared in trusted && existsSync(shared) && readText(shared) !== text;
}

/** All that a policy can start or send. Values are shown as JSON, so that none can hide behind a line break or an escape. */
function powersOf(policy: Policy): string[] {
  const builtIn = readPolicy('version: 1', '').workers;
  return [
    ...policy.checks.allow.map((pattern) => `a model's check: ${JSON.stringify(pattern)}`),
    ...Object.entries(policy.workers)
      .filter(([name, spec]) => JSON.stringify(spec) !== JSON.stringify(builtIn[name]))
      .map(([name, spec]) => `the worker ${JSON.stringify(name)}: ${JSON.stringify(spec)}`),
    ...(policy.notify ? [`to notify you: ${JSON.stringify(policy.notify.map(shellQuote).join(' '))}`] : []),
  ];
}
