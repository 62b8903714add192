import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isScalar, isSeq, parseDocument } from 'yaml';
import { WaybillError } from '../core/errors.js';
import type { Policy } from '../core/policy/policy.js';
import { PRESETS, type Preset, presetText } from '../core/policy/presets.js';
import { readPolicy } from '../core/policy/read.js';
import { HOSTS, type HostName } from '../core/vocabulary.js';
import type { Setup } from '../hosts/installer.js';
import { projectChecks, READ_ONLY_CHECKS, refreshedChecks } from './allowed-checks.js';

/** Only a project that depends on Waybill has the schema at a path that is the same for its whole team. */
const SCHEMA = 'node_modules/waybill/schemas/policy.json';
const SCHEMA_LINE = `# yaml-language-server: $schema=${SCHEMA}\n`;

export interface PolicyChoices {
  /** The host to hook into, whose models make up a new ladder. */
  host: HostName;
  preset?: Preset;
  mode?: Policy['mode'];
  offsite?: string;
  /** Replace a policy that the user has edited. */
  force?: boolean;
  /** Bring `checks.allow` up to date with the project. */
  checks?: boolean;
}

interface PlannedPolicy {
  text: string;
  /** All of it is `init`'s own text or was trusted before, so it may be trusted unseen. */
  trusted: boolean;
}

/** The policy that `init` is to write. Null keeps the file. Of one that the user has edited, only the mode and the allowed checks may change. */
export function planPolicy(
  request: Setup & PolicyChoices,
  file: string,
  existing: string | null,
  trusted: boolean,
): PlannedPolicy | null {
  const { mode, force } = request;
  const asksForRules = request.preset !== undefined || request.offsite !== undefined;
  const inProject = request.scope === 'project';
  if (request.checks && !inProject)
    throw new WaybillError("`--checks` finds a project's commands", {
      hint: 'Run it in the project, without `--user`.',
    });
  const refreshed = (allow: string[]): string[] => (request.checks ? refreshedChecks(allow, request.root) : allow);
  if (existing !== null && !force && !asksForRules) {
    if (!mode && !request.checks) return null;
    const text = mode ? withMode(existing, file, mode) : existing;
    return { text: withAllow(text, file, refreshed(readPolicy(text, file).checks.allow)), trusted };
  }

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
  const text = presetText(preset, {
    allow: (!force && earlier && refreshed(earlier.allow)) || [
      ...READ_ONLY_CHECKS,
      ...(inProject ? projectChecks(request.root).allow : []),
    ],
    host: (!force && earlier?.host) || request.host,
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

/** Sets `checks.allow`. An entry that stays keeps its line, with any comment on it. */
function withAllow(text: string, file: string, allow: string[]): string {
  const isSet = (edited: string): boolean =>
    JSON.stringify(readPolicy(edited, file).checks.allow) === JSON.stringify(allow);
  if (isSet(text)) return text;
  const node = parseDocument(text).getIn(['checks', 'allow'], true);
  const entries = allow.map((pattern) => JSON.stringify(pattern));
  const eol = text.includes('\r\n') ? '\r\n' : '\n';
  let edited = text;
  if (isSeq(node) && node.range) {
    const [start, end] = node.range;
    const indent = text.slice(text.lastIndexOf('\n', start) + 1, start);
    const typed = node.items
      .filter(isScalar)
      .map(({ value, range }) => ({ value, line: /^.*/.exec(text.slice(range?.[0]))?.[0] }));
    const lines = allow.map(
      (pattern, index) => `- ${typed.find(({ value }) => value === pattern)?.line ?? entries[index]}`,
    );
    const comments = text.slice(start, end).match(/(?<=^[ \t]*)#.*/gm) ?? [];
    const list =
      node.flow || allow.length === 0 ? `[${entries.join(', ')}]` : [...lines, ...comments].join(eol + indent);
    edited = text.slice(0, start) + list + text.slice(start + text.slice(start, end).trimEnd().length);
  }
  if (isSet(edited)) return edited;
  throw new WaybillError('found no `checks.allow` list in this policy', {
    location: { file },
    hint: `Add \`checks: { allow: [${entries.join(', ')}] }\` yourself, and run \`waybill trust\`.`,
  });
}

function presetOf(
  text: string,
  file: string,
): { preset: Preset; host: HostName; allow: string[]; mode: Policy['mode']; offsite?: string } | undefined {
  try {
    const { mode, checks, rules } = readPolicy(text, file);
    const options = { allow: checks.allow, mode, offsite: rules.find(({ action }) => action === 'offsite')?.value };
    return HOSTS.flatMap((host) => PRESETS.map((preset) => ({ preset, host, ...options }))).find(
      (each) => presetText(each.preset, each) === text.replace(SCHEMA_LINE, ''),
    );
  } catch {
    return undefined; // No preset is a broken file.
  }
}
