import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import envPaths from 'env-paths';

export type Environment = Readonly<Record<string, string | undefined>>;

/** Where Waybill keeps its state. */
export function waybillHome(env: Environment = process.env): string {
  return env.WAYBILL_HOME ? resolve(env.WAYBILL_HOME) : envPaths('waybill', { suffix: '' }).data;
}

export function userHome(env: Environment = process.env): string {
  return env.HOME ?? homedir();
}

/** Resolves a path from a policy, which may start with `~`. */
export function resolveUserPath(path: string, from: string, env: Environment = process.env): string {
  return /^~($|\/)/.test(path) ? join(userHome(env), path.slice(1)) : resolve(from, path);
}
