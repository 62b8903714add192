import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Policy } from '../../core/policy/policy.js';
import { HOSTS, type HostName } from '../../core/vocabulary.js';
import { HOST } from '../../hosts/index.js';
import type { Setup } from '../../hosts/installer.js';
import { compilePolicy } from '../../policy/compile.js';
import { loadPolicy, PROJECT_POLICY, projectPolicy } from '../../policy/load.js';
import { trustedTexts } from '../../policy/store.js';
import { waybillHome } from '../../system/home.js';
import { mainCheckout } from '../../system/project.js';
import { readIfPresent } from '../../system/read-text.js';

/** Where `tune` would write, and what is there now. */
export interface Situation {
  setup: Setup;
  /** The root of the main checkout. Null for the user's own settings. */
  project: string | null;
  /** `file` is the one in force or, where the default is, the one that `init` would write. */
  policy: { policy: Policy; file: string; needsTrust: boolean };
  /** The hosts in which Waybill's gate is installed. */
  gated: HostName[];
}

export const projectOf = ({ scope, root }: Setup): string | null => (scope === 'user' ? null : mainCheckout(root));

export function gatedHosts(setup: Setup): HostName[] {
  return HOSTS.filter((host) => {
    const { installer, diagnosis } = HOST[host];
    const files = [setup, { ...setup, scope: 'user' as const }].map((each) => installer.hookFile(each));
    return (
      files.some((file) => readIfPresent(file)?.includes('waybill-hook')) || diagnosis.plugin?.(setup.root, setup.env)
    );
  });
}

async function policyOf({ scope, root, env }: Setup): Promise<Situation['policy']> {
  const home = waybillHome(env);
  const usersOwn = join(home, 'policy.yaml');
  if (scope === 'user') {
    const file = existsSync(usersOwn) ? usersOwn : undefined;
    const policy = file
      ? (await loadPolicy({ cwd: root, env, file, survive: true })).policy
      : compilePolicy(home, null, '');
    return { policy, file: usersOwn, needsTrust: false };
  }
  const { policy, file } = await loadPolicy({ cwd: root, env, survive: true });
  if (env.WAYBILL_POLICY) return { policy, file: resolve(root, env.WAYBILL_POLICY), needsTrust: false };
  const place = projectPolicy(root, trustedTexts(home));
  if (!place && file) return { policy, file, needsTrust: false };
  return { policy, file: place?.trustedAs ?? join(mainCheckout(root), PROJECT_POLICY), needsTrust: true };
}

export async function situationOf(setup: Setup): Promise<Situation> {
  return { setup, project: projectOf(setup), policy: await policyOf(setup), gated: gatedHosts(setup) };
}
