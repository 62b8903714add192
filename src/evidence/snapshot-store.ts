// Each snapshot is a private folder in Waybill's home, so removing one is removing its folder. It holds what the
// project's repository lacks and borrows the rest. What two snapshots have in common is hard-linked.
import { createHash } from 'node:crypto';
import {
  existsSync,
  linkSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { entriesOf, type GitOptions, git } from '../system/git.js';
import { type Environment, ensureHome, waybillHome } from '../system/home.js';
import { isFile } from '../system/is-file.js';
import { readIfPresent } from '../system/read-text.js';

export interface TreeOptions extends Pick<GitOptions, 'env' | 'deadline' | 'signal'> {
  /** Where snapshots are kept, when that is not `snapshots/` in Waybill's home. */
  snapshots?: string;
}

/** Read from a folder's name, `PROJECT-TIME-PID-RANDOM-TREE`. */
export interface StoredSnapshot {
  folder: string;
  project: string;
  takenAt: number;
  /** The process that took it, which may use it for as long as it lives. */
  pid: number;
  /** Missing while it is being taken, and in a folder that holds many, which is how version 0.1 kept a plain folder's. */
  tree: string | undefined;
}

/** A file in the git folder of a worktree that hangs from a run's own repository, which then takes its snapshots. */
export const OWN_WORKTREE = 'waybill-worktree';

export function projectKey(root: string): string {
  return createHash('sha256').update(root).digest('hex').slice(0, 16);
}

export function snapshotsFolder(home: string): string {
  return join(home, 'snapshots');
}

/** Newest first. */
export function storedSnapshots(parent: string): StoredSnapshot[] {
  return (existsSync(parent) ? readdirSync(parent) : [])
    .filter((name) => /^[0-9a-f]{16}(-|$)/.test(name))
    .map((name) => {
      const [project = '', time = 0, pid = 0, , tree] = name.split('-');
      return { folder: join(parent, name), project, takenAt: Number(time), pid: Number(pid), tree };
    })
    .sort((a, b) => b.takenAt - a.takenAt);
}

export function snapshotsOf(root: string, options: TreeOptions): StoredSnapshot[] {
  const key = projectKey(root);
  return storedSnapshots(parentOf(options)).filter(({ project }) => project === key);
}

/** An empty folder that is this process's own, and is swept away if the process dies. */
export function newSnapshotFolder(root: string, options: TreeOptions): string {
  ensureHome(waybillHome(options.env));
  mkdirSync(parentOf(options), { recursive: true, mode: 0o700 });
  return mkdtempSync(join(parentOf(options), `${projectKey(root)}-${Date.now()}-${process.pid}-`));
}

export function isRepository(root: string): boolean {
  return existsSync(join(root, '.git'));
}

/** Where the checkout at `root` has its index and HEAD, as gitrepository-layout(5) says. Asking git would cost a process. */
export function gitFolder(root: string): string {
  const path = join(root, '.git');
  return isFile(path) ? resolve(root, readFileSync(path, 'utf8').replace(/^gitdir: |[\r\n]+$/g, '')) : path;
}

/** Where all checkouts of that repository have their objects, settings and hooks. */
export function commonGitFolder(root: string): string {
  const own = gitFolder(root);
  return resolve(own, readIfPresent(join(own, 'commondir'))?.replace(/[\r\n]+$/, '') ?? '');
}

export function gitAt(root: string, { env, deadline, signal }: TreeOptions, variables?: Environment): GitOptions {
  return { cwd: root, env, deadline, signal, variables };
}

/** Git with the settings and files of the project at `root`, which reads its objects but writes new ones under `folder`. */
export async function writingTo(folder: string, root: string, options: TreeOptions): Promise<GitOptions> {
  if (!isRepository(root)) {
    await git(['init', '--quiet', '--bare', '--template=', folder], gitAt(root, options));
    return gitAt(root, options, { GIT_DIR: folder, GIT_WORK_TREE: root });
  }
  const objects = join(folder, 'objects');
  mkdirSync(join(objects, 'info'), { recursive: true });
  writeFileSync(join(objects, 'info/alternates'), `${join(commonGitFolder(root), 'objects')}\n`);
  return gitAt(root, options, { GIT_OBJECT_DIRECTORY: objects });
}

/** The same git, able to read the objects under these folders as well. */
export function alsoReading(repository: GitOptions, folders: readonly string[]): GitOptions {
  const quoted = folders.map((folder) => `"${join(folder, 'objects').replace(/["\\]/g, '\\$&')}"`);
  return { ...repository, variables: { ...repository.variables, GIT_ALTERNATE_OBJECT_DIRECTORIES: quoted.join(':') } };
}

/** The folders that hold these snapshots. Version 0.1 put a repository's among its own objects, which need none. */
export function foldersHolding(root: string, trees: readonly string[], options: TreeOptions): string[] {
  const stored = snapshotsOf(root, options);
  const holder = (wanted: string): StoredSnapshot | undefined =>
    stored.find(({ tree }) => tree === wanted) ?? stored.find(({ pid }) => pid === 0);
  return trees.flatMap((tree) => holder(tree)?.folder ?? []);
}

/** Links the objects of an earlier snapshot into `folder`, so that git stores none of them again. Returns their ids. */
export function inheritObjects(earlier: string, folder: string): string[] {
  const ids: string[] = [];
  try {
    for (const prefix of readdirSync(join(earlier, 'objects')).filter(({ length }) => length === 2)) {
      for (const rest of readdirSync(join(earlier, 'objects', prefix))) {
        const link = objectFile(folder, prefix + rest);
        mkdirSync(dirname(link), { recursive: true });
        linkSync(objectFile(earlier, prefix + rest), link);
        ids.push(prefix + rest);
      }
    }
  } catch {
    // It is being removed, or this disk has no hard links. Git writes whatever is missing.
  }
  return ids;
}

/** Drops the inherited objects that `tree` does not hold: a file's earlier text goes with the earlier snapshot. */
export async function disinherit(folder: string, ids: string[], tree: string, repository: GitOptions): Promise<void> {
  if (ids.length === 0) return;
  const entries = entriesOf(await git(['ls-tree', '-r', '-t', '-z', tree], repository));
  const held = new Set([tree, ...entries.map((entry) => entry.split(/[ \t]/, 3)[2])]);
  for (const id of ids) if (!held.has(id)) rmSync(objectFile(folder, id));
}

function objectFile(folder: string, id: string): string {
  return join(folder, 'objects', id.slice(0, 2), id.slice(2));
}

function parentOf({ snapshots, env }: TreeOptions): string {
  return snapshots ?? snapshotsFolder(waybillHome(env));
}
