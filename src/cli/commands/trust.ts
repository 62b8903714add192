import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { WaybillError } from '../../core/errors.js';
import { cautionsOf } from '../../core/policy/cautions.js';
import { readPolicy } from '../../core/policy/read.js';
import { HOSTS } from '../../core/vocabulary.js';
import { examineControllerHooks } from '../../doctor/controller-hooks.js';
import { distrustPolicy, trustPolicy } from '../../policy/compile.js';
import { type PolicyPlace, projectPolicy } from '../../policy/load.js';
import { trustedTexts } from '../../policy/store.js';
import { waybillHome } from '../../system/home.js';
import { projectRoot } from '../../system/project.js';
import { readText } from '../../system/read-text.js';
import { powersOf } from '../../views/policy.js';
import { confirm } from '../confirm.js';
import { EXIT, examples, print, warn, withExitCode } from '../output.js';

interface TrustFlags {
  yes?: boolean;
  forget?: boolean;
}

export function define(command: Command): void {
  command
    .option('-y, --yes', "don't ask")
    .option('--forget', 'take the trust back')
    .addHelpText('after', examples('waybill trust'))
    .action(withExitCode(trustAction));
}

async function trustAction({ yes, forget }: TrustFlags): Promise<number> {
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
  const hooks = HOSTS.flatMap((host) =>
    examineControllerHooks(host, projectRoot(process.cwd()), process.env, { policy, file }),
  );
  for (const { message, fix } of hooks) warn(`${message} ${fix}`);
  return EXIT.done;
}

/** A branch's own version must not replace the policy that the main checkout has. */
function isBranchsOwn({ file, shared }: PolicyPlace, text: string, trusted: Record<string, string>): boolean {
  return file !== shared && shared in trusted && existsSync(shared) && readText(shared) !== text;
}
