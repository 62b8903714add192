// How the plugin's hook learns that the hook which `init` installed runs in the same conversation.
import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { isAlive } from '../../system/alive.js';
import { claudeConfigFolder } from '../../system/claude-settings.js';
import { type Environment, waybillHome } from '../../system/home.js';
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

/** Leaves a file for the host's process, and clears away those of processes that have ended. */
export function markPresent(env: Environment): void {
  const { CLAUDE_PID: pid, CLAUDE_CODE_SESSION_ID: session } = env;
  if (!Number(pid) || !session) return;
  const folder = folderOf(env);
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, String(pid)), session);
  for (const name of readdirSync(folder)) if (!isAlive(Number(name))) rmSync(join(folder, name), { force: true });
}

export function isPresent(env: Environment): boolean {
  return readIfPresent(join(folderOf(env), String(env.CLAUDE_PID))) === env.CLAUDE_CODE_SESSION_ID;
}
