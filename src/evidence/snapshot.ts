import {
  chmodSync,
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { WaybillError } from '../core/errors.js';
import { number } from '../core/text.js';
import { bytesOf, shownName } from '../system/file-names.js';
import { entriesOf, type GitOptions, git } from '../system/git.js';
import { waybillHome } from '../system/home.js';
import { isInside, realPath } from '../system/project.js';
import { readIfPresent } from '../system/read-text.js';
import { changesBetween } from '../system/tree-diff.js';
import {
  alsoReading,
  disinherit,
  foldersHolding,
  gitAt,
  gitFolder,
  inheritObjects,
  isRepository,
  newSnapshotFolder,
  OWN_WORKTREE,
  snapshotsOf,
  type TreeOptions,
  writingTo,
} from './snapshot-store.js';

export type { TreeOptions };

/** Outside a repository nothing says what is source and what is bulk, so a snapshot there has limits. */
const UNTRACKED_LIMITS = { files: 20_000, megabytes: 200 };
const BULK = ['node_modules', '.venv', 'venv', '__pycache__', 'target'];
/** Claude Code keeps its workers' worktrees inside the project. */
export const HOST_WORKTREES = '.claude/worktrees/';
/** Git knows only 0644 and 0755, so a snapshot lists the files that have another mode. */
const MODES_FILE = 'modes.json';

/**
 * Stores the working tree at `root` as a git tree and returns its id: uncommitted and untracked files too, ignored ones not.
 * Nothing is written into the user's repository. It lasts while this process lives, or a dispatch's frozen contract names it.
 */
export async function snapshotTree(root: string, options: TreeOptions): Promise<string> {
  const index = indexOf(root);
  if (isOwnWorktree(root)) return writeTree(gitAt(root, options), index);
  const earlier = snapshotsOf(root, options).find(({ tree }) => tree);
  const folder = newSnapshotFolder(root, options);
  try {
    const repository = await writingTo(folder, root, options);
    const inherited = earlier ? inheritObjects(earlier.folder, folder) : [];
    const tree = await writeTree(repository, index);
    await disinherit(folder, inherited, tree, repository);
    writeFileSync(join(folder, MODES_FILE), JSON.stringify(await unusualModes(repository, tree)));
    renameSync(folder, `${folder}-${tree}`);
    return tree;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Takes a snapshot into the repository at `store`, which already borrows the project's objects. It goes with that. */
export async function snapshotInto(
  store: string,
  root: string,
  options: TreeOptions,
  leftOut: readonly string[] = [],
): Promise<string> {
  const repository = gitAt(root, options, { GIT_OBJECT_DIRECTORY: join(store, 'objects') });
  return writeTree(repository, indexOf(root), leftOut);
}

/** Paths from `root` that differ between two snapshots or commits, as `shownName` writes them. */
export async function changedPaths(root: string, from: string, to: string, options: TreeOptions): Promise<string[]> {
  if (from === to) return [];
  const changes = await changesBetween(await reading(root, [from, to], options), from, to);
  return changes.flatMap(({ path }) => (path.startsWith(HOST_WORKTREES) ? [] : shownName(path)));
}

/** Fills the empty `folder` with a snapshot or commit of the project at `root`. It gets no `.git` and no ignored file. */
export async function checkOutSnapshot(
  root: string,
  snapshot: string,
  folder: string,
  options: TreeOptions,
): Promise<void> {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (readdirSync(folder).length > 0) throw new WaybillError(`${folder} is not empty`, { code: 'blocked' });
  const repository = await reading(root, [snapshot], options);
  const GIT_DIR = repository.variables?.GIT_DIR ?? gitFolder(root);
  const variables = { ...repository.variables, GIT_DIR, GIT_WORK_TREE: folder };
  await withEmptyIndex({ ...repository, cwd: folder, variables }, async (own) => {
    await git(['read-tree', '--no-sparse-checkout', '--no-recurse-submodules', snapshot], own);
    await git(['checkout-index', '--all'], own);
  });
  for (const [path, mode] of modesIn(root, snapshot, options)) chmodSync(bytesOf(join(folder, path)), mode);
}

/** The files of a snapshot whose mode git can't hold. */
export function modesIn(root: string, snapshot: string, options: TreeOptions): Map<string, number> {
  const [folder] = foldersHolding(root, [snapshot], options);
  return new Map(JSON.parse((folder && readIfPresent(join(folder, MODES_FILE))) || '[]'));
}

/** The commit that is checked out. Null in a plain folder, and before the first commit. */
export async function headOf(root: string, options: TreeOptions): Promise<string | null> {
  if (!isRepository(root)) return null;
  const head = await git(['rev-parse', '--quiet', '--verify', 'HEAD'], { ...gitAt(root, options), answers: [0, 1] });
  return head.trim() || null;
}

/** The commit that a worktree started from, whatever was committed in it since. */
export async function worktreeStart(root: string, options: TreeOptions): Promise<string> {
  const heads = await git(['log', '--walk-reflogs', '--format=%H', 'HEAD'], { ...options, cwd: root });
  return heads.trim().split('\n').at(-1) || 'HEAD';
}

/** Trees that git was seen to hold. Each question is a process. */
const heldByGit = new Set<string>();

/** Git, able to read these snapshots. */
export async function reading(root: string, trees: string[], options: TreeOptions): Promise<GitOptions> {
  if (isOwnWorktree(root)) return gitAt(root, options);
  const folders = foldersHolding(root, trees, options);
  const variables = isRepository(root) ? {} : { GIT_DIR: folders[0], GIT_WORK_TREE: root };
  const repository = alsoReading(gitAt(root, options, variables), folders);
  for (const tree of trees) {
    if (heldByGit.has(root + tree) || foldersHolding(root, [tree], options).length > 0) continue;
    const verify = ['rev-parse', '--quiet', '--verify', `${tree}^{tree}`];
    if (!isRepository(root) || !(await git(verify, { ...repository, answers: [0, 1] })))
      throw new WaybillError('the snapshot from before the work is no longer kept', { code: 'blocked' });
    heldByGit.add(root + tree);
  }
  return repository;
}

/** A worktree of a run, whose store holds all of that run's snapshots. */
function isOwnWorktree(root: string): boolean {
  return isRepository(root) && existsSync(join(gitFolder(root), OWN_WORKTREE));
}

function indexOf(root: string): string | null {
  return isRepository(root) ? join(gitFolder(root), 'index') : null;
}

/** `index` is the project's own, and null in a plain folder. */
function writeTree(repository: GitOptions, index: string | null, leftOut: readonly string[] = []): Promise<string> {
  const { cwd: root, env } = repository;
  const home = realPath(waybillHome(env));
  // A snapshot that held Waybill's home would hold every earlier one.
  const excluded = [...leftOut, ...(home !== root && isInside(root, root, home) ? [relative(root, home)] : [])];
  const paths = excluded.length > 0 ? ['.', ...excluded.map((path) => `:(exclude,literal)${path}`)] : [];
  return withEmptyIndex(repository, async (own, file) => {
    if (index) {
      copyIndex(index, file);
      const anywhere = existsSync(join(dirname(index), 'info/sparse-checkout')) ? ['--sparse'] : [];
      // Exit 1 is for what can't be added, such as a nested repository with no commit.
      await git(['add', '--all', '--ignore-errors', ...anywhere, '--', ...paths], { ...own, answers: [0, 1] });
    } else {
      const input = (await looseFiles(own, paths)).join('\0');
      await git(['update-index', '--add', '-z', '--stdin'], { ...own, input });
    }
    return (await git(['write-tree'], own)).trim();
  });
}

async function withEmptyIndex<T>(
  repository: GitOptions,
  use: (own: GitOptions, file: string) => Promise<T>,
): Promise<T> {
  const scratch = mkdtempSync(join(repository.env.TMPDIR ?? tmpdir(), 'waybill-index-'));
  const file = join(scratch, 'index');
  try {
    return await use({ ...repository, variables: { ...repository.variables, GIT_INDEX_FILE: file } }, file);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

async function looseFiles(options: GitOptions, paths: string[]): Promise<string[]> {
  const root = options.cwd;
  const listed = await git(
    ['ls-files', '-z', '--others', '--exclude-standard', ...BULK.map((name) => `--exclude=${name}/`), '--', ...paths],
    options,
  );
  const files = entriesOf(listed).filter((path) => !path.endsWith('/'));
  const bytes = (): number => files.reduce((sum, path) => sum + (statOf(root, path)?.size ?? 0), 0);
  if (files.length > UNTRACKED_LIMITS.files || bytes() > UNTRACKED_LIMITS.megabytes * 1e6) {
    const limits = `${number(UNTRACKED_LIMITS.files)} files or ${UNTRACKED_LIMITS.megabytes} MB`;
    throw new WaybillError(`${root} is no git repository and holds over ${limits}`, {
      code: 'blocked',
      hint: 'Work in a repository.',
    });
  }
  return files;
}

async function unusualModes(repository: GitOptions, tree: string): Promise<[string, number][]> {
  const paths = entriesOf(await git(['ls-tree', '-r', '-z', '--name-only', tree], repository));
  return paths.flatMap((path): [string, number][] => {
    const stat = statOf(repository.cwd, path);
    const mode = stat?.isFile() ? stat.mode & 0o7777 : 0o644;
    return mode === 0o644 || mode === 0o755 ? [] : [[path, mode]];
  });
}

function statOf(root: string, path: string): Stats | undefined {
  try {
    return lstatSync(bytesOf(`${root}/${path}`));
  } catch {
    return undefined; // Gone since git listed it, or in a folder that can't be read.
  }
}

/** The copy spares git from reading unchanged files. It keeps its time, by which git spots a file edited in the same instant. */
function copyIndex(from: string, to: string): void {
  const stat = statSync(from, { throwIfNoEntry: false });
  if (!stat) return;
  copyFileSync(from, to);
  const seconds = Math.floor(stat.mtimeMs / 1000);
  utimesSync(to, seconds, seconds);
}
