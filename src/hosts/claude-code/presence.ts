// How the plugin's hook and server learn that those which `init` installed run in the same conversation, and `doctor` that the mod does.
import { mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { isAlive } from '../../system/alive.js';
import { claudeConfigFolder } from '../../system/claude-settings.js';
import { type Environment, ensureHome, waybillHome } from '../../system/home.js';
import { listFolder } from '../../system/list-folder.js';
import { ancestorsInProject, mainCheckout } from '../../system/project.js';
import { readIfPresent } from '../../system/read-text.js';

const folderOf = (env: Environment): string => join(waybillHome(env), 'hooked');

/** Whether the settings that `init` writes to still name Waybill's hook. */
export function hasOwnHook(env: Environment): boolean {
  const project = resolve(env.CLAUDE_PROJECT_DIR ?? '.');
  const files = [
    ...[project, mainCheckout(ancestorsInProject(project).at(-1) ?? project)].map((folder) =>
      join(folder, '.claude/settings.local.json'),
    ),
    join(claudeConfigFolder(env), 'settings.json'),
  ];
  return files.some((file) => readIfPresent(file)?.includes('waybill-hook.cjs'));
}

/** Leaves a file, and clears away those that are named for processes which have ended. */
function mark(env: Environment, name: string, text: string): void {
  const folder = folderOf(env);
  ensureHome(waybillHome(env));
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, name), text);
  for (const each of readdirSync(folder)) {
    const pid = Number.parseInt(each, 10);
    if (pid && !isAlive(pid)) rmSync(join(folder, each), { force: true });
  }
}

export function markPresent(env: Environment): void {
  const { CLAUDE_PID: pid, CLAUDE_CODE_SESSION_ID: session } = env;
  if (Number(pid) && session) mark(env, String(pid), session);
}

export function isPresent(env: Environment): boolean {
  return readIfPresent(join(folderOf(env), String(env.CLAUDE_PID))) === env.CLAUDE_CODE_SESSION_ID;
}

/** For `init`'s server. Its parent is the host, unless a version manager's shim stands between them. */
export function markServer(env: Environment): void {
  mark(env, `${process.pid}.server`, `${process.ppid} ${env.CLAUDE_CODE_SESSION_ID}`);
}

export function ownServerRuns(env: Environment, hostPid: number): boolean {
  return listFolder(folderOf(env)).some((file) => {
    if (!file.endsWith('.server') || !isAlive(Number.parseInt(basename(file), 10))) return false;
    const [parent, session] = readIfPresent(file)?.split(' ') ?? [];
    return Number(parent) === hostPid || session === env.CLAUDE_CODE_SESSION_ID;
  });
}

/** Notes the last host in which a part of the plugin started. */
export function markStarted(env: Environment, part: 'hooks' | 'mod'): void {
  if (Number(env.CLAUDE_PID)) mark(env, `plugin-${part}`, String(env.CLAUDE_PID));
}

/** Whether the last host that ran the plugin's hooks loaded its mod too. Null when none has run them. */
export function modWasLoaded(env: Environment): boolean | null {
  const [hooks, mod] = ['hooks', 'mod'].map((part) => {
    const file = join(folderOf(env), `plugin-${part}`);
    return { pid: readIfPresent(file), at: statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0 };
  });
  if (!hooks?.pid && !mod?.pid) return null;
  return hooks?.pid === mod?.pid || (mod?.at ?? 0) > (hooks?.at ?? 0);
}
