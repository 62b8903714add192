import { dirname, join } from 'node:path';
import type { Policy } from '../core/policy/policy.js';
import { readPolicy } from '../core/policy/read.js';
import type { HostName } from '../core/vocabulary.js';
import type { Setup } from '../hosts/installer.js';
import { trustPolicy } from '../policy/compile.js';
import { loadPolicy, PROJECT_POLICY } from '../policy/load.js';
import { trustedTexts } from '../policy/store.js';
import { ensureHome, waybillHome } from '../system/home.js';
import { readIfPresent } from '../system/read-text.js';
import { applyEdits, type Change, isTracked, keepOutOfGit, refuseTracked } from './edits.js';
import { INSTALLERS } from './installers.js';
import { type PolicyChoices, planPolicy } from './policy-file.js';
import { settingsEdits } from './settings-edits.js';

export interface InitRequest extends Setup, PolicyChoices {
  host: HostName;
}

export interface InitResult {
  changes: Change[];
  /** What is in force now. */
  policy: Policy;
  notices: string[];
  nextSteps: readonly string[];
}

/** Writes a policy where there is none, and installs the hooks and the MCP server. Running it again changes nothing. */
export async function init(request: InitRequest): Promise<InitResult> {
  const { scope, root, env } = request;
  const installer = INSTALLERS[request.host];
  const home = waybillHome(env);
  const policyFile = scope === 'user' ? join(home, 'policy.yaml') : join(root, PROJECT_POLICY);
  const existing = readIfPresent(policyFile);
  const wasTrusted = scope === 'user' || trustedTexts(home)[policyFile] === existing;
  const planned = planPolicy(request, policyFile, existing, wasTrusted);
  const inForce = planned?.trusted
    ? null
    : await loadPolicy({ cwd: root, env, file: scope === 'user' ? policyFile : undefined });
  const policy = inForce?.policy ?? readPolicy(planned?.text ?? '', policyFile);

  const hookFile = installer.hookFile(request);
  if (scope === 'project') await refuseTracked(request, hookFile);
  const serverFile = installer.server.file(request);
  const isLocal = scope === 'project' && serverFile.startsWith(`${dirname(hookFile)}/`);
  const isShared = isLocal && (await isTracked(request, serverFile));
  ensureHome(home);
  const changes = applyEdits([
    { file: policyFile, text: planned?.text ?? existing, what: 'the policy' },
    ...settingsEdits(installer, request, policy, { server: !isShared }),
    ...(installer.extras?.(request, policy) ?? []),
  ]);
  if (scope === 'project' && planned?.trusted) trustPolicy(home, policyFile, planned.text);
  if (scope === 'project') await keepOutOfGit(request, hookFile);
  if (isLocal && !isShared) await keepOutOfGit(request, serverFile);
  const notices = [...(inForce?.notices ?? [])];
  if (isShared)
    notices.push(
      `git tracks ${serverFile}, so the MCP server was left out. \`waybill init --host ${request.host} --user\` registers it for you alone.`,
    );
  return { changes, policy, notices, nextSteps: installer.nextSteps };
}
