import {
  appendFileSync,
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readlinkSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { snapshotInto } from '../../evidence/snapshot.js';
import { gitFolder } from '../../evidence/snapshot-store.js';
import { bytesOf, nameOf } from '../../system/file-names.js';
import { entriesOf, git } from '../../system/git.js';
import type { Environment } from '../../system/home.js';
import { isInside, realPath } from '../../system/project.js';
import type { Change } from '../../system/tree-diff.js';
import { type Dependencies, exclusionsOf, patternsFor } from '../../tree/dependencies.js';
import { type Repository, withChanges } from './trees.js';

const IDENTITY = ['-c', 'user.name=Waybill', '-c', 'user.email=waybill@localhost'];
const OWN_SETTINGS = `[core]
bare = false
sparseCheckout = false
splitIndex = false
ignoreStat = false
safecrlf = false
[index]
sparse = false
[checkout]
workers = 0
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
  // Waybill writes HEAD and the refs as files, whatever format the user has chosen for new repositories.
  const variables = { GIT_DEFAULT_REF_FORMAT: 'files' };
  await git(['init', '--quiet', '--bare', '--template=', `--object-format=${objectFormat}`], { cwd, env, variables });
}

/** Makes the store for a project, with a snapshot of its tree and a commit of that. */
export async function createStore(
  store: Repository,
  dependencies: Dependencies,
): Promise<{ snapshot: string; commit: string }> {
  const { root, unignored, absent = [] } = dependencies;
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
  appendFileSync(own('info/exclude'), exclusionsOf(dependencies));
  if (absent.length > 0) {
    appendFileSync(own('config'), '[core]\nsparseCheckout = true\nsparseCheckoutCone = false\n');
    writeFileSync(own('info/sparse-checkout'), bytesOf(`${['/*', ...patternsFor(absent)].join('\n!')}\n`));
  }
  // These filters keep their content and keys beside the objects.
  for (const from of [theirs('lfs'), join(gitFolder(root), 'git-crypt')])
    if (existsSync(from)) symlinkSync(from, own(basename(from)));
  const refs = ['for-each-ref', '--format=%(objectname) %(refname)', 'refs/heads', 'refs/remotes', 'refs/tags'];
  writeFileSync(own('packed-refs'), bytesOf(await git(refs, project)));

  const snapshot = await withLinksInside(store, root, await snapshotInto(store.cwd, root, store, unignored));
  const commit = await commitOf(store, snapshot, head);
  // Work that is only staged is borrowed from the project, where `git gc` could drop it before a resume.
  await git(['pack-objects', '--quiet', '--revs', own('objects/pack/pack')], {
    ...store,
    input: `${commit}\n${head ? `^${head}\n` : ''}`,
  });
  await git(['prune-packed', '--quiet'], store);
  return { snapshot, commit };
}

/** A link that reaches the project by an absolute path, or from outside it, would lead from a worktree to the user's file. */
async function withLinksInside(store: Repository, root: string, tree: string): Promise<string> {
  const changes: Change[] = [];
  for (const entry of entriesOf(await git(['ls-tree', '-r', '-z', tree], store))) {
    const [, id, path = ''] = /^120000 blob (\w+)\t(.*)$/s.exec(entry) ?? [];
    const link = join(root, path);
    if (!id || !lstatSync(bytesOf(link), { throwIfNoEntry: false })?.isSymbolicLink()) continue;
    const written = nameOf(readlinkSync(bytesOf(link), 'buffer'));
    const leaves = isAbsolute(written) || join(dirname(path), written).startsWith('../');
    const goal = resolve(dirname(link), written);
    if (!leaves || !isInside(root, root, goal)) continue;
    const input = relative(dirname(link), realPath(goal)) || '.';
    const blob = (await git(['hash-object', '-w', '--stdin'], { ...store, input })).trim();
    changes.push({ path, before: `120000 ${id}`, after: `120000 ${blob}` });
  }
  return withChanges(store, tree, changes);
}

export async function commitOf(store: Repository, tree: string, parent?: string): Promise<string> {
  const args = ['commit-tree', '--no-gpg-sign', '-m', 'The tree at dispatch', ...(parent ? ['-p', parent] : []), tree];
  return (await git([...IDENTITY, ...args], store)).trim();
}
