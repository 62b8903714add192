import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isScalar, parseDocument } from 'yaml';
import { WaybillError } from '../core/errors.js';
import type { Policy } from '../core/policy/policy.js';
import { PRESETS, type Preset, presetText } from '../core/policy/presets.js';
import { readPolicy } from '../core/policy/read.js';
import type { Setup } from '../hosts/installer.js';
import { projectCommands, READ_ONLY_CHECKS } from './allowed-checks.js';

/** Only a project that depends on Waybill has the schema at a path that is the same for its whole team. */
const SCHEMA = 'node_modules/waybill/schemas/policy.json';
const SCHEMA_LINE = `# yaml-language-server: $schema=${SCHEMA}\n`;

export interface PolicyChoices {
  preset?: Preset;
  mode?: Policy['mode'];
  offsite?: string;
  /** Replace a policy that the user has edited. */
  force?: boolean;
}

interface PlannedPolicy {
  text: string;
  /** All of it is `init`'s own text or was trusted before, so it may be trusted unseen. */
  trusted: boolean;
}

/** The policy that `init` is to write. Null keeps the file. Of one that the user has edited, only the mode may change. */
export function planPolicy(
  request: Setup & PolicyChoices,
  file: string,
  existing: string | null,
  trusted: boolean,
): PlannedPolicy | null {
  const { mode, force } = request;
  const asksForRules = request.preset !== undefined || request.offsite !== undefined;
  if (existing !== null && !force && !asksForRules)
    return mode ? { text: withMode(existing, file, mode), trusted } : null;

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
  const inProject = request.scope === 'project';
  const text = presetText(preset, {
    allow: (!force && earlier?.allow) || [...READ_ONLY_CHECKS, ...(inProject ? projectCommands(request.root) : [])],
    mode: mode ?? earlier?.mode,
    offsite: request.offsite ?? (preset === earlier?.preset ? earlier.offsite : undefined),
  });
  return { text: inProject && existsSync(join(request.root, SCHEMA)) ? SCHEMA_LINE + text : text, trusted: true };
}

/** Sets `mode`, and leaves every other byte as it is. A new key goes before `version`, which every policy has. */
function withMode(text: string, file: string, mode: Policy['mode']): string {
  if (readPolicy(text, file).mode === mode) return text;
  const node = parseDocument(text).get('mode', true);
  const edited =
    isScalar(node) && node.range
      ? text.slice(0, node.range[0]) + mode + text.slice(node.range[1])
      : text.replace(/^(?=version:.*(\r?\n)?)/m, (_, end = '\n') => `mode: ${mode}${end}`);
  if (readPolicy(edited, file).mode === mode) return edited;
  throw new WaybillError('found no place for `mode` in this policy', {
    location: { file },
    hint: `Add \`mode: ${mode}\` yourself, and run \`waybill trust\`.`,
  });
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
