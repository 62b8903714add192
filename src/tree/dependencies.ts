// What a copy of the project needs beside the files that git carries.
import { existsSync, lstatSync } from 'node:fs';
import { join, posix } from 'node:path';
import { allowedEnvironment } from '../system/environment.js';
import { bytesOf } from '../system/file-names.js';
import { entriesOf, git } from '../system/git.js';
import type { Environment } from '../system/home.js';
import { runProcess } from '../system/process.js';
import { isInside, realPath } from '../system/project.js';
import { foldersOf } from './entry.js';

/** Every path but `root` and `outerVenv` starts from the root. */
export interface Dependencies {
  root: string;
  /** Files and folders to copy. */
  loans: string[];
  /** Those that git does not ignore, and that are no part of a snapshot all the same. */
  unignored?: string[];
  /** Those that the user asked for, which are often built from the source. */
  included?: string[];
  /** All that git ignores, copied or not. */
  ignored?: string[];
  /** The active virtual environment, where it lies outside the project. */
  outerVenv?: string;
  /** Where a Python with no virtual environment imports the project from, after an editable install. */
  pythonPaths?: string[];
  /** Where Cargo builds. */
  cargoTargets?: string[];
  /** What a sparse checkout leaves out. */
  absent?: string[];
}

const PACKAGES = /(^|\/)(node_modules|bower_components|\.?venv|vendor|Pods|deps|\.pnp\.[\w.]+|\.yarn\/[^/]+)$/;
/** Lock files, and what an editable install builds in place. */
const LEFT_BY_INSTALLS =
  /(^|\/)(go\.work(\.sum)?|(Cargo|uv|poetry|yarn)\.lock|package-lock\.json|pnpm-lock\.yaml|[^/]+\.egg-info|_version\.py|[^/]+\.(cpython|abi3)[^/]*\.so)$/;
/** Names more ignored files to copy, in the syntax of .gitignore. Claude Code reads it for its own worktrees. */
const INCLUDE_FILE = '.worktreeinclude';

const IMPORT_PATHS = `import importlib.metadata as m, json, sys, urllib.parse as u
urls = [json.loads(d.read_text('direct_url.json') or '{}') for d in m.distributions()]
print(*sys.path, *[u.unquote(u.urlparse(d['url']).path) for d in urls if d.get('dir_info', {}).get('editable')], sep='\\n')`;

/** `alsoIgnored` are further paths to copy, for a folder in which git can't be asked. */
export async function findDependencies(
  root: string,
  env: Environment,
  alsoIgnored: readonly string[] = [],
): Promise<Dependencies> {
  const list = async (...args: string[]): Promise<string[]> =>
    existsSync(join(root, '.git'))
      ? entriesOf(await git(['ls-files', '-z', ...args], { cwd: root, env })).map(withoutSlash)
      : [];
  const others = ['--others', '--directory'];
  const [staged, ignored, untracked, asked] = await Promise.all([
    list('--stage', '-t'),
    list(...others, '--ignored', '--exclude-standard'),
    list(...others, '--no-empty-directory', '--exclude-standard'),
    existsSync(join(root, INCLUDE_FILE)) ? list(...others, '--ignored', `--exclude-from=${INCLUDE_FILE}`) : [],
  ]);
  const exists = (path: string): boolean => existsSync(bytesOf(join(root, path)));
  const isVenv = (path: string): boolean => exists(`${path}/pyvenv.cfg`);
  const tracked = (pattern: RegExp): string[] =>
    staged.flatMap((entry) => (pattern.test(entry) ? [entry.slice(entry.indexOf('\t') + 1)] : []));

  const installed = ignored.filter((path) => PACKAGES.test(path) || LEFT_BY_INSTALLS.test(path) || isVenv(path));
  const unignored = untracked.filter((path) => /(^|\/)node_modules$/.test(path) || isVenv(path));
  const wanted = [...installed, ...unignored, ...tracked(/^. 160000 /), ...asked, ...alsoIgnored.map(withoutSlash)];
  const loans = outermost(wanted.filter(exists));
  const venv = env.VIRTUAL_ENV && existsSync(join(env.VIRTUAL_ENV, 'pyvenv.cfg')) ? realPath(env.VIRTUAL_ENV) : null;
  const isPython = exists('pyproject.toml') || tracked(/[\t/](pyproject\.toml|setup\.py)$/).length > 0;
  const crates = tracked(/[\t/]Cargo\.toml$/).map((path) => posix.dirname(path));
  const isOnDisk = (path: string): boolean => Boolean(lstatSync(bytesOf(join(root, path)), { throwIfNoEntry: false }));
  const absent = tracked(/^S /).flatMap(
    (path) => [...foldersOf(path), path].sort().find((each) => !isOnDisk(each)) ?? [],
  );
  return {
    root,
    loans,
    unignored,
    included: asked,
    ignored,
    outerVenv: venv && !isInside(root, root, venv) ? venv : undefined,
    pythonPaths: isPython && !venv ? await editablePaths(root, env) : [],
    cargoTargets: (crates.includes('.') ? ['.'] : outermost(crates)).map((folder) => posix.join(folder, 'target')),
    absent: [...new Set(absent)],
  };
}

function withoutSlash(path: string): string {
  return path.replace(/\/$/, '');
}

function outermost(paths: readonly string[]): string[] {
  const all = new Set(paths);
  return [...all].filter((path) => !foldersOf(path).some((folder) => all.has(folder)));
}

async function editablePaths(root: string, env: Environment): Promise<string[]> {
  // `-c` would import the project's own files in place of the library's. pyenv still needs the project's folder.
  const script = `import sys; del sys.path[0]\n${IMPORT_PATHS}`;
  const { stdout } = await runProcess(['python3', '-B', '-c', script], {
    cwd: root,
    env: { ...allowedEnvironment(env), PYTHONPATH: undefined },
    timeoutMs: 10_000,
  });
  const inProject = stdout.split('\n').filter((path) => path.startsWith('/') && isInside(root, root, path));
  return [...new Set(inProject.map((path) => posix.relative(root, realPath(path))))];
}

/** Lines for a file in the syntax of .gitignore that name exactly these paths. */
export function patternsFor(paths: readonly string[]): string[] {
  return paths.map((path) => `/${path.replace(/[\\*?[ ]/g, '\\$&')}`);
}

/** Lines for git's `info/exclude`, so that no edit of .gitignore can bring the dependencies into a patch. */
export function exclusionsOf(dependencies: Dependencies): Buffer {
  return bytesOf(`\n${patternsFor(keptPaths(dependencies)).join('\n')}\n`);
}

/** What lasts in a worktree from one use to the next, and is never part of a patch. */
export function keptPaths({ loans, cargoTargets = [] }: Dependencies): string[] {
  return [...loans, ...cargoTargets];
}
