import { chmodSync, mkdirSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import envPaths from 'env-paths';

export type Environment = Readonly<Record<string, string | undefined>>;

/** Where Waybill keeps its state. */
export function waybillHome(env: Environment = process.env): string {
  return env.WAYBILL_HOME ? resolve(env.WAYBILL_HOME) : envPaths('waybill', { suffix: '' }).data;
}

/** Makes the state folder, or closes it to others if it is open: prompts and snapshots hold private code. */
export function ensureHome(home: string): void {
  mkdirSync(home, { recursive: true, mode: 0o700 });
  const { mode, uid } = statSync(home);
  // A sticky folder such as /tmp, or the user's own home, is not Waybill's to close.
  if (!(mode & 0o077) || mode & 0o1000 || uid !== process.getuid?.() || home === homedir()) return;
  try {
    chmodSync(home, 0o700);
  } catch {
    // A disk that is read-only, or has no modes, is still worth reading.
  }
}

export function userHome(env: Environment = process.env): string {
  return env.HOME ?? homedir();
}

/** Resolves a path from a policy, which may start with `~`. */
export function resolveUserPath(path: string, from: string, env: Environment = process.env): string {
  return /^~($|\/)/.test(path) ? join(userHome(env), path.slice(1)) : resolve(from, path);
}
