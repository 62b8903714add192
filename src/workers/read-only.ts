// A plain program has no tools to withhold. For read-only work the system keeps it from writing to the project,
// and where the system can't, the project is compared before and after.
import { lstatSync, readdirSync, realpathSync } from 'node:fs';
import { join, relative } from 'node:path';
import { listSome, number } from '../core/text.js';
import type { Environment } from '../system/home.js';
import { runProcess } from '../system/process.js';

const MOST_WATCHED = 200_000;
/** Bulk that tools rewrite all the time. Of `.git`, what decides the history and what git runs is watched. */
const UNWATCHED =
  /(^|\/)(node_modules|\.venv|__pycache__)$|(^|\/)\.git\/(?!(HEAD|config|packed-refs|refs|hooks)(\/|$))/;

export interface Fence {
  /** Folders that the program may not write. */
  closed: readonly string[];
  /** Its own folders, which stay writable even inside those. */
  open: readonly string[];
}

/** A command that runs `command` behind the fence. Its network and every other folder stay as they are. */
export function fenced(command: readonly string[], fence: Fence): string[] {
  const [closed = [], open = []] = [fence.closed, fence.open].map((paths) => paths.map((path) => realpathSync(path)));
  if (process.platform === 'darwin') {
    const rules = (verb: string, paths: string[]): string =>
      paths.map((path) => `(${verb} file-write* (subpath ${JSON.stringify(path)}))`).join('');
    return [
      'sandbox-exec',
      '-p',
      `(version 1)(allow default)${rules('deny', closed)}${rules('allow', open)}`,
      ...command,
    ];
  }
  const mounts = (flag: string, paths: string[]): string[] => paths.flatMap((path) => [flag, path, path]);
  return ['bwrap', '--dev-bind', '/', '/', ...mounts('--ro-bind', closed), ...mounts('--bind', open), '--', ...command];
}

/** Tried apart from the work, so that the fence's own failure is never taken for the program's. */
export async function fenceStands(fence: Fence, env: Environment): Promise<boolean> {
  const { exitCode } = await runProcess(fenced(['/bin/sh', '-c', ':'], fence), { cwd: '/', env, timeoutMs: 60_000 });
  return exitCode === 0;
}

/** Looks at a project now. The function that it returns looks again, and says in a note what differs. */
export function watch(project: string, skipped: readonly string[]): () => string[] {
  const before = stampsOf(project, skipped);
  return () => {
    const after = before && stampsOf(project, skipped);
    if (!after) return [`it ran unconfined, and the project has over ${number(MOST_WATCHED)} files, too many to watch`];
    const paths = [...new Set([...before.keys(), ...after.keys()])];
    const changed = paths.filter((path) => before.get(path) !== after.get(path)).sort();
    return changed.length > 0 ? [`it ran unconfined, and the project changed meanwhile: ${listSome(changed, 10)}`] : [];
  };
}

/** By path. No program can set a file's change time back. Null when there are too many files. */
function stampsOf(project: string, skipped: readonly string[]): Map<string, string> | null {
  const stamps = new Map<string, string>();
  const outside = new Set(skipped.map((folder) => relative(project, folder)));
  const pending = [''];
  for (let path = pending.pop(); path !== undefined; path = pending.pop()) {
    if (stamps.size + pending.length > MOST_WATCHED) return null;
    try {
      const stat = lstatSync(join(project, path));
      if (!stat.isDirectory()) {
        stamps.set(path, `${stat.ino} ${stat.size} ${stat.mode} ${stat.ctimeMs}`);
        continue;
      }
      for (const inner of readdirSync(join(project, path)).map((name) => join(path, name)))
        if (!UNWATCHED.test(inner) && !outside.has(inner)) pending.push(inner);
    } catch {
      stamps.set(path, 'unreadable');
    }
  }
  return stamps;
}
