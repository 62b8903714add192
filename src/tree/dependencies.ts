import {
  constants,
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  symlinkSync,
} from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { bytesOf, nameOf } from '../system/file-names.js';
import { entriesOf, git } from '../system/git.js';
import type { Environment } from '../system/home.js';

/** Something that a worktree needs and git does not carry. */
interface Loan {
  /** From the project's root. */
  path: string;
  /** Copied whole. Otherwise each package in it is a link to the project's own. */
  copied: boolean;
}

export interface Dependencies {
  root: string;
  loans: Loan[];
}

const INSTALLED = /(^|\/)(node_modules|bower_components|\.?venv|vendor|Pods|deps|\.pnp\.[\w.]+|\.yarn\/[^/]+)$/;
/** Tools write to these as they run, so each worktree starts its own. */
const CACHES = /^\.(cache|vite|vite-temp|vitest|tmp|git)$/;
/** Copying is the only sure way to keep writes out of the project, and is done for every attempt. */
const COPY_LIMITS = { files: 2000, bytes: 50e6 };
/** Names more ignored files to copy, in the syntax of .gitignore. Claude Code reads it for its own worktrees. */
const INCLUDE_FILE = '.worktreeinclude';

/** `alsoIgnored` are further paths to lend: installed packages always, and the rest as far as they can be copied. */
export async function findDependencies(
  root: string,
  env: Environment,
  alsoIgnored: readonly string[] = [],
): Promise<Dependencies> {
  const options = { cwd: root, env };
  const list = async (...args: string[]): Promise<string[]> =>
    existsSync(join(root, '.git')) ? entriesOf(await git(['ls-files', '-z', ...args], options)).map(withoutSlash) : [];
  const extras = alsoIgnored.map(withoutSlash).filter((path) => existsSync(join(root, path)));
  const ignored = ['--others', '--ignored', '--directory'];
  const installed = [...new Set([...(await list(...ignored, '--exclude-standard')), ...extras])].filter((path) =>
    INSTALLED.test(path),
  );
  const submodules = existsSync(join(root, '.gitmodules'))
    ? (await list('--stage')).flatMap((entry) => /^160000 .*?\t(.*)$/s.exec(entry)?.[1] ?? [])
    : [];
  const included = existsSync(join(root, INCLUDE_FILE)) ? await list(...ignored, `--exclude-from=${INCLUDE_FILE}`) : [];
  const left = { ...COPY_LIMITS };
  const loans = [...installed, ...submodules]
    .filter((path) => existsSync(bytesOf(join(root, path))))
    .map((path) => ({ path, copied: fits(join(root, path), left) }));
  const copies = extras.filter((path) => !INSTALLED.test(path) && fits(join(root, path), left));
  const unlent = [...included, ...copies].filter(
    (path) => !loans.some((loan) => `${path}/`.startsWith(`${loan.path}/`)),
  );
  return { root, loans: [...loans, ...unlent.map((path) => ({ path, copied: true }))] };
}

function withoutSlash(path: string): string {
  return path.replace(/\/$/, '');
}

/** Sets them up in the worktree at `target`. Folders are real, so an install or a removal there stays there. */
export function lendDependencies({ root, loans }: Dependencies, target: string): void {
  const mirror = (from: string, to: string, deep: boolean): void => {
    for (const name of namesIn(from)) {
      if (!CACHES.test(name) || (deep && name !== '.git' && basename(from) !== 'node_modules'))
        place(join(from, name), join(to, name), deep, /^(@|\.bin$)/.test(name));
    }
  };
  const place = (from: string, to: string, deep: boolean, opened: boolean): void => {
    const [source, copy] = [bytesOf(from), bytesOf(to)];
    const stat = lstatSync(source, { throwIfNoEntry: false });
    if (stat?.isDirectory() && (deep || opened)) {
      mkdirSync(copy, { recursive: true });
      mirror(from, to, deep);
    } else if (!stat || lstatSync(copy, { throwIfNoEntry: false })) {
      return;
    } else if (stat.isFile()) {
      copyFileSync(source, copy, constants.COPYFILE_FICLONE);
    } else if (stat.isSymbolicLink()) {
      // A workspace's link must lead to the worktree's copy of that package, or tests would run the user's.
      const goal = resolve(dirname(from), nameOf(readlinkSync(source, 'buffer')));
      symlinkSync(bytesOf(goal.startsWith(`${root}/`) ? join(target, relative(root, goal)) : goal), copy);
    } else if (stat.isDirectory()) {
      symlinkSync(source, copy);
    }
  };
  for (const { path, copied } of loans) {
    mkdirSync(bytesOf(dirname(join(target, path))), { recursive: true });
    place(join(root, path), join(target, path), copied, true);
  }
}

/** Lines for git's `info/exclude`, so that no edit of .gitignore can bring the loans into a patch. */
export function exclusionsOf({ loans }: Dependencies): Buffer {
  return bytesOf(loans.map(({ path }) => `\n/${path.replace(/[\\*?[ ]/g, '\\$&')}`).join(''));
}

function namesIn(folder: string): string[] {
  return readdirSync(bytesOf(folder), 'buffer').map(nameOf);
}

/** Takes what is at `path` out of `left`, if it all fits. */
function fits(path: string, left: typeof COPY_LIMITS): boolean {
  let { files, bytes } = left;
  for (const queue = [path]; queue.length > 0; ) {
    const next = queue.pop() as string;
    const stat = lstatSync(bytesOf(next));
    files--;
    bytes -= stat.size;
    if (files < queue.length || bytes < 0) return false;
    if (stat.isDirectory()) for (const name of namesIn(next)) queue.push(join(next, name));
  }
  Object.assign(left, { files, bytes });
  return true;
}
