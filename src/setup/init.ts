import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Policy } from '../core/policy/policy.js';
import { readPolicy } from '../core/policy/read.js';
import { HOST } from '../hosts/index.js';
import type { Setup } from '../hosts/installer.js';
import { withOwnLadder } from '../hosts/own-ladder.js';
import { trustPolicy } from '../policy/compile.js';
import { loadPolicy, PROJECT_POLICY, projectPolicy } from '../policy/load.js';
import { trustedTexts } from '../policy/store.js';
import { ensureHome, waybillHome } from '../system/home.js';
import { mainCheckout } from '../system/project.js';
import { readIfPresent } from '../system/read-text.js';
import { type Fixer, projectChecks, REFRESH_CHECKS, staleChecks } from './allowed-checks.js';
import { applyEdits, type Change, isTracked, keepOutOfGit, refuseTracked } from './edits.js';
import { type PolicyChoices, planPolicy } from './policy-file.js';

export type InitRequest = Setup & PolicyChoices;

export interface InitResult {
  changes: Change[];
  /** What is in force now. */
  policy: Policy;
  /** The project's commands that are not allowed, since they rewrite files. */
  leftOut: Fixer[];
  notices: string[];
  nextSteps: readonly string[];
}

/** Writes a policy where there is none, and installs the hooks and the MCP server. Running it again changes nothing. */
export async function init(request: InitRequest): Promise<InitResult> {
  const { scope, root, env } = request;
  const installer = HOST[request.host].installer;
  const home = waybillHome(env);
  const { policyFile, trustedAs } = policyPlace(request, home);
  const existing = readIfPresent(policyFile);
  const wasTrusted = scope === 'user' || trustedTexts(home)[trustedAs] === existing;
  const planned = planPolicy(request, policyFile, existing, wasTrusted);
  const inForce = planned?.trusted
    ? null
    : await loadPolicy({ cwd: root, env, file: scope === 'user' ? policyFile : undefined });
  const policy = withOwnLadder(inForce?.policy ?? readPolicy(planned?.text ?? '', policyFile), request.host);

  const hookFile = installer.hookFile(request);
  if (scope === 'project') await refuseTracked(request, hookFile);
  const serverFile = installer.server.file(request);
  const isLocal = scope === 'project' && dirname(serverFile) === join(root, basename(dirname(hookFile)));
  const isShared = isLocal && (await isTracked(request, serverFile));
  ensureHome(home);
  const changes = applyEdits([
    { file: policyFile, text: planned?.text ?? existing, what: 'the policy' },
    ...installer.edits(request, policy, { server: !isShared }),
  ]);
  if (scope === 'project' && planned?.trusted) trustPolicy(home, trustedAs, planned.text);
  if (scope === 'project') await keepOutOfGit(request, hookFile);
  if (isLocal && !isShared) await keepOutOfGit(request, serverFile);
  const notices = [...(inForce?.notices ?? [])];
  if (isShared)
    notices.push(
      `git tracks ${serverFile}, so the MCP server was left out. \`waybill init --host ${request.host} --user\` registers it for you alone.`,
    );
  if (scope === 'user') return { changes, policy, leftOut: [], notices, nextSteps: installer.nextSteps };

  const { fixers, narrow } = staleChecks(wasTrusted ? policy.checks.allow : [], root);
  if (fixers.length > 0 || narrow) notices.push([...fixers, narrow, REFRESH_CHECKS].filter(Boolean).join(' '));
  const leftOut = projectChecks(root).leftOut.filter(
    ({ command }) => !fixers.some((fixer) => fixer.includes(`\`${command}\``)),
  );
  return { changes, policy, leftOut, notices, nextSteps: installer.nextSteps };
}

/** The file to write, and the name that it is trusted under. From a worktree, that is the main checkout's where it can be. */
function policyPlace({ scope, root }: Setup, home: string): { policyFile: string; trustedAs: string } {
  if (scope === 'user') return { policyFile: join(home, 'policy.yaml'), trustedAs: '' };
  const main = mainCheckout(root);
  const own = join(root, PROJECT_POLICY);
  const trustedAs = projectPolicy(root, trustedTexts(home))?.trustedAs ?? join(main, PROJECT_POLICY);
  const isOnlyHere = !existsSync(trustedAs) && (existsSync(own) || !existsSync(join(main, '.git')));
  return { policyFile: isOnlyHere ? own : trustedAs, trustedAs };
}
