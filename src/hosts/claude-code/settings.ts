// The few of Claude Code's settings that the gate must know before it moves a call.
import { join, resolve } from 'node:path';
import { EFFORTS } from '../../core/effort.js';
import { claudeConfigFolder, managedSettings } from '../../system/claude-settings.js';
import type { Environment } from '../../system/home.js';
import { mainCheckout, projectRoot } from '../../system/project.js';
import { readIfPresent } from '../../system/read-text.js';

const STALL_SECONDS = 600;
/** Under the timeout that the hook is installed with. */
const MOST_CHECK_SECONDS = 3000;

/** The first that sets a key wins. */
export function settingsFiles(project: string, env: Environment): string[] {
  const local = [project, mainCheckout(projectRoot(project))].map((folder) =>
    join(folder, '.claude/settings.local.json'),
  );
  const shared = [join(project, '.claude'), claudeConfigFolder(env)].map((folder) => join(folder, 'settings.json'));
  return [...new Set([...managedSettings(), ...local, ...shared])];
}

/**
 * The seconds that one hook call may spend on checks. The host kills a subagent that makes no progress, though it only
 * waits for a hook. A tenth of that time is left for the hook's other work.
 */
export function secondsForChecks(env: Environment): number {
  const stall = Number(env.CLAUDE_ASYNC_AGENT_STALL_TIMEOUT_MS) / 1000 || STALL_SECONDS;
  return Math.min(stall * 0.9, MOST_CHECK_SECONDS);
}

/** The model that every subagent gets, whatever its call says. */
export function forcedModel(env: Environment): string | undefined {
  const { CLAUDE_CODE_SUBAGENT_MODEL: model, CLAUDE_CODE_SUBAGENT_MODEL_FORCE: force = '' } = env;
  return /^(1|true|yes|on)$/i.test(force) && model !== 'inherit' ? model || undefined : undefined;
}

/** The effort that every agent gets, whatever its call says. */
export function forcedEffort({ CLAUDE_CODE_EFFORT_LEVEL: level = '' }: Environment): string | undefined {
  return EFFORTS.find((effort) => effort === level.toLowerCase());
}

/** The values that the running host was given for a flag. Only Linux lets a hook read them without starting a program. */
export function flagValues({ CLAUDE_PID: pid }: Environment, ...names: string[]): string[] {
  let flag = '';
  return (pid ? readable(`/proc/${Number(pid)}/cmdline`) : '').split('\0').flatMap((word) => {
    const [, name, value = word] = /^(--?[\w-]+)(?:=(.*))?$/s.exec(word) ?? [];
    flag = name ?? flag;
    return names.includes(flag) && value !== flag && value !== '' ? [value] : [];
  });
}

/** The JSON of a flag that takes it, or a file that holds it. */
export function flagJson<Shape>(env: Environment, name: string, cwd: string): Partial<Shape> {
  const [value = '{}'] = flagValues(env, name);
  return jsonIn(value.trimStart().startsWith('{') ? value : readable(resolve(cwd, value)));
}

interface Denials {
  permissions: { deny?: unknown };
}

/** The user's rule that would refuse a call with these arguments. Such rules see the call as the gate has rewritten it. */
export function ruleDenying(
  named: { model?: string; effort?: string | null },
  project: string,
  env: Environment,
): string | undefined {
  const settings = settingsFiles(project, env).map((file) => jsonIn<Denials>(readable(file)));
  const written = [...settings, flagJson<Denials>(env, '--settings', project)].map((each) => each.permissions?.deny);
  const flagged = flagValues(env, '--disallowedTools', '--disallowed-tools').flatMap((rules) =>
    rules.match(/\w+\(.*?\)/g),
  );
  const denies = (rule: string): boolean =>
    Object.entries(named).some(([key, value]) => value && deniesValue(rule, key, value));
  return [...written.flat(), ...flagged].map(String).find(denies);
}

export function deniesValue(rule: string, key: string, value: string): boolean {
  const [, named, pattern = ''] = /^(?:Agent|Task)\(\s*(\w+)\s*:\s*([\w*.-]+)\s*\)$/.exec(rule) ?? [];
  return named === key && new RegExp(`^${pattern.replaceAll('.', '\\.').replace(/\*+/g, '.*')}$`).test(value);
}

/** The host passes over a file that it can't read or parse, and `doctor` names it. */
function readable(file: string): string {
  try {
    return readIfPresent(file) ?? '';
  } catch {
    return '';
  }
}

function jsonIn<Shape>(text: string): Partial<Shape> {
  try {
    return (text && JSON.parse(text.replace(/^\ufeff/, ''))) || {};
  } catch {
    return {};
  }
}
