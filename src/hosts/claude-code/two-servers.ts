// With both the plugin and `init`, Claude Code starts two MCP servers. Only `init`'s lists the tools.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Environment } from '../../system/home.js';
import { projectRoot } from '../../system/project.js';
import { readIfPresent } from '../../system/read-text.js';
import { markServer, ownServerRuns } from './presence.js';
import { claudeCodeServer } from './server.js';

/** Both start at once, and the other may be the slower. */
const PATIENCE_MS = 3000;

export function announceServer(env: Environment): void {
  try {
    if (env.CLAUDECODE) markServer(env);
  } catch {
    // The tools report a state folder that can't be written.
  }
}

/** Only once the other has been seen to run: a host may be told to load no settings, and an install may have moved. */
export async function standsDown(cwd: string, env: Environment): Promise<boolean> {
  const deadline = Date.now() + (isRegistered(projectRoot(cwd), env) ? PATIENCE_MS : 0);
  while (!ownServerRuns(env, process.ppid)) {
    if (Date.now() >= deadline) return false;
    await sleep(20);
  }
  return true;
}

function isRegistered(root: string, env: Environment): boolean {
  return (['project', 'user'] as const).some((scope) => {
    const setup = { scope, root, env };
    try {
      return claudeCodeServer.read(readIfPresent(claudeCodeServer.file(setup)) ?? '', setup) !== undefined;
    } catch {
      return false; // The host can't read it either.
    }
  });
}
