import { join } from 'node:path';
import { type Finding, problem, warning } from '../core/finding.js';
import { HOST_FACTS } from '../core/hosts.js';
import type { HostName } from '../core/vocabulary.js';
import { hooksIn } from '../hosts/hook-settings.js';
import { HOST } from '../hosts/index.js';
import { controllerHooks, isControllerHook } from '../hosts/settings-edits.js';
import type { PolicyInForce } from '../policy/load.js';
import { type Environment, waybillHome } from '../system/home.js';
import { readIfPresent } from '../system/read-text.js';
import { reinstallAdvice } from './installs.js';

/** Whether a host that has Waybill has the hooks on tool calls that the policy needs, and no more. */
export function examineControllerHooks(
  host: HostName,
  root: string,
  env: Environment,
  { policy, file }: Pick<PolicyInForce, 'policy' | 'file'>,
): Finding[] {
  const { installer, diagnosis } = HOST[host];
  const installs = (['project', 'user'] as const).flatMap((scope) => {
    const hooks = installedHooks(installer.hookFile({ scope, root, env }));
    return hooks.length > 0 ? [{ scope, has: hooks.filter(({ entry }) => isControllerHook(entry)).length }] : [];
  });
  // The plugin's hooks are the same for every policy, so it has none of these.
  const nearest = installs[0] ?? (diagnosis.plugin?.(root, env) && { scope: 'project' as const, has: 0 });
  if (!nearest) return [];
  const { title } = HOST_FACTS[host];
  const wanted = controllerHooks(host, installer, policy).length;
  if ([nearest, ...installs].every(({ has }) => has < wanted)) {
    const message = `The hooks for controller.rules are missing in ${title}, so those rules do not act.`;
    // `init --user` installs for the user's own policy, which may not be the one in force.
    const scope = nearest.scope === 'user' && file === join(waybillHome(env), 'policy.yaml') ? 'user' : 'project';
    return [problem('controller-hooks', message, reinstallAdvice(host, scope))];
  }
  // The user's own hooks may be there for other projects.
  if (nearest.scope === 'user' || nearest.has <= wanted) return [];
  const message = `${title} runs a hook on each tool call that no rule under controller.rules needs.`;
  return [warning('controller-hooks', message, reinstallAdvice(host, 'project'))];
}

function installedHooks(file: string): ReturnType<typeof hooksIn> {
  try {
    return hooksIn(readIfPresent(file) ?? '', file);
  } catch {
    return []; // Settings that can't be read are reported with the install.
  }
}
