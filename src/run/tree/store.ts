import { appendFileSync, cpSync, existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { snapshotInto } from '../../evidence/snapshot.js';
import { bytesOf } from '../../system/file-names.js';
import { git } from '../../system/git.js';
import type { Environment } from '../../system/home.js';
import type { Repository } from './trees.js';

const IDENTITY = ['-c', 'user.name=Waybill', '-c', 'user.email=waybill@localhost'];
const OWN_SETTINGS = `[core]
bare = false
sparseCheckout = false
splitIndex = false
ignoreStat = false
[gc]
auto = 0
[maintenance]
auto = false
`;

/**
 * A run's own repository. It borrows the project's objects and settings, and its worktrees hang from it, so a worker's
 * commits, branches, stashes and hooks never reach the user's, and a killed run leaves nothing registered there.
 */
export function storeAt(folder: string, env: Environment): Repository {
  return { cwd: folder, env, variables: { GIT_DIR: folder } };
}

export async function createEmptyStore({ cwd, env }: Repository, objectFormat: string): Promise<void> {
  rmSync(cwd, { recursive: true, force: true });
  mkdirSync(join(cwd, 'info'), { recursive: true, mode: 0o700 });
  await git(['init', '--quiet', '--bare', '--template=', `--object-format=${objectFormat}`], { cwd, env });
}

/** Makes the store for the project at `root`, with a snapshot of its tree and a commit of that. */
export async function createStore(store: Repository, root: string): Promise<{ snapshot: string; commit: string }> {
  const project = { cwd: root, env: store.env };
  // On a branch with no commit yet, the last line is missing and the exit code is 1.
  const [common = '', objectFormat = '', head] = (
    await git(['rev-parse', '--git-common-dir', '--show-object-format', '--quiet', '--verify', 'HEAD'], {
      ...project,
      answers: [0, 1],
    })
  ).split('\n');
  const theirs = (path: string): string => resolve(root, common, path);
  const own = (path: string): string => join(store.cwd, path);

  await createEmptyStore(store, objectFormat);
  writeFileSync(own('objects/info/alternates'), `${theirs('objects')}\n`);
  appendFileSync(own('config'), `[include]\npath = ${JSON.stringify(theirs('config'))}\n${OWN_SETTINGS}`);
  for (const path of ['shallow', 'info/exclude', 'info/attributes']) {
    if (existsSync(theirs(path))) cpSync(theirs(path), own(path), { dereference: true });
  }
  // These filters keep their content and keys beside the objects.
  for (const path of ['lfs', 'git-crypt']) if (existsSync(theirs(path))) symlinkSync(theirs(path), own(path));
  const refs = ['for-each-ref', '--format=%(objectname) %(refname)', 'refs/heads', 'refs/remotes', 'refs/tags'];
  writeFileSync(own('packed-refs'), bytesOf(await git(refs, project)));

  const snapshot = await snapshotInto(store.cwd, root, store);
  const commit = await commitOf(store, snapshot, head);
  // Work that is only staged is borrowed from the project, where `git gc` could drop it before a resume.
  await git(['pack-objects', '--quiet', '--revs', own('objects/pack/pack')], {
    ...store,
    input: `${commit}\n${head ? `^${head}\n` : ''}`,
  });
  await git(['prune-packed', '--quiet'], store);
  return { snapshot, commit };
}

export async function commitOf(store: Repository, tree: string, parent?: string): Promise<string> {
  const args = ['commit-tree', '--no-gpg-sign', '-m', 'The tree at dispatch', ...(parent ? ['-p', parent] : []), tree];
  return (await git([...IDENTITY, ...args], store)).trim();
}
