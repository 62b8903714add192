import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { WaybillError } from '../core/errors.js';
import type { Policy } from '../core/policy/policy.js';
import { PRESETS, type Preset, presetText } from '../core/policy/presets.js';
import { readPolicy } from '../core/policy/read.js';
import type { HostName } from '../core/vocabulary.js';
import type { Setup } from '../hosts/installer.js';
import { trustPolicy } from '../policy/compile.js';
import { loadPolicy, PROJECT_POLICY } from '../policy/load.js';
import { trustedTexts } from '../policy/store.js';
import { waybillHome } from '../system/home.js';
import { readIfPresent } from '../system/read-text.js';
import { projectCommands, READ_ONLY_CHECKS } from './allowed-checks.js';
import { applyEdits, type Change, isTracked, keepOutOfGit, refuseTracked } from './edits.js';
import { INSTALLERS } from './installers.js';
import { settingsEdits } from './settings-edits.js';

/** Only a project that depends on Waybill has the schema at a path that is the same for its whole team. */
const SCHEMA = 'node_modules/waybill/schemas/policy.json';
const SCHEMA_LINE = `# yaml-language-server: $schema=${SCHEMA}\n`;

export interface InitRequest extends Setup {
  host: HostName;
  preset?: Preset;
  mode?: Policy['mode'];
  offsite?: string;
  /** Replace a policy that the user has edited. */
  force?: boolean;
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
  const written = policyToWrite(
    request,
    policyFile,
    existing,
    scope === 'user' || trustedTexts(home)[policyFile] === existing,
  );
  const inForce =
    written === null ? await loadPolicy({ cwd: root, env, file: scope === 'user' ? policyFile : undefined }) : null;
  const policy = inForce?.policy ?? readPolicy(written ?? '', policyFile);

  const hookFile = installer.hookFile(request);
  if (scope === 'project') await refuseTracked(request, hookFile);
  const serverFile = installer.server.file(request);
  const isLocal = scope === 'project' && serverFile.startsWith(`${dirname(hookFile)}/`);
  const isShared = isLocal && (await isTracked(request, serverFile));
  const changes = applyEdits([
    { file: policyFile, text: written ?? existing, what: 'the policy' },
    ...settingsEdits(installer, request, policy, { server: !isShared }),
    ...(installer.extras?.(request, policy) ?? []),
  ]);
  // Only text that init wrote is trusted unseen.
  if (scope === 'project' && written !== null) trustPolicy(home, policyFile, written);
  if (scope === 'project') await keepOutOfGit(request, hookFile);
  if (isLocal && !isShared) await keepOutOfGit(request, serverFile);
  const notices = [...(inForce?.notices ?? [])];
  if (isShared)
    notices.push(
      `git tracks ${serverFile}, so the MCP server was left out. \`waybill init --host ${request.host} --user\` registers it for you alone.`,
    );
  return { changes, policy, notices, nextSteps: installer.nextSteps };
}

/** Null keeps the file. One that still reads as `init` wrote it may be rewritten when a flag asks for something else. */
function policyToWrite(request: InitRequest, file: string, existing: string | null, trusted: boolean): string | null {
  const { scope, root, force } = request;
  const allow = [...READ_ONLY_CHECKS, ...(scope === 'project' ? projectCommands(root) : [])];
  const asksForChange = request.preset !== undefined || request.mode !== undefined || request.offsite !== undefined;
  if (existing !== null && !force && !asksForChange) return null;

  const earlier = existing !== null && trusted ? presetOf(existing, file) : undefined;
  if (existing !== null && !force && !earlier) {
    throw new WaybillError('there is a policy here already, and it is not as `init` wrote it', {
      location: { file },
      hint: 'Edit it and run `waybill trust`, or replace it with `--force`.',
    });
  }
  const preset = request.preset ?? earlier?.preset ?? (request.offsite ? 'strict' : 'default');
  if (request.offsite && preset !== 'strict')
    throw new WaybillError('`--offsite` belongs to the strict preset', { hint: 'Add `--preset strict`.' });
  const offsite = request.offsite ?? (preset === earlier?.preset ? earlier.offsite : undefined);
  const text = presetText(preset, {
    allow: (!force && earlier?.allow) || allow,
    mode: request.mode ?? earlier?.mode,
    offsite,
  });
  return scope === 'project' && existsSync(join(root, SCHEMA)) ? SCHEMA_LINE + text : text;
}

function presetOf(
  text: string,
  file: string,
): { preset: Preset; allow: string[]; mode: Policy['mode']; offsite?: string } | undefined {
  try {
    const { mode, checks, rules } = readPolicy(text, file);
    const options = { allow: checks.allow, mode, offsite: rules.find(({ action }) => action === 'offsite')?.value };
    const preset = PRESETS.find((each) => presetText(each, options) === text.replace(SCHEMA_LINE, ''));
    return preset && { preset, ...options };
  } catch {
    return undefined; // No preset is a broken file.
  }
}
