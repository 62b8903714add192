import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf } from '../../core/errors.js';
import { entriesOf, type GitOptions, git } from '../../system/git.js';
import { type Change, changesBetween } from '../../system/tree-diff.js';

/** Where git's objects are. Nothing here touches a working tree, an index or a branch. */
export type Repository = Pick<GitOptions, 'cwd' | 'env' | 'variables'>;

/** In a partial clone, git would otherwise fetch every file that the tree names. */
const WRITE_TREE = ['write-tree', '--missing-ok'];

/** A binary file has no lines. */
export async function sizeOfChange(
  repository: Repository,
  from: string,
  to: string,
): Promise<{ files: number; added: number; removed: number }> {
  const entries =
    from === to
      ? []
      : entriesOf(await git(['diff-tree', '-r', '-z', '--numstat', '--no-renames', from, to], repository));
  const sum = (column: number): number =>
    entries.reduce((total, entry) => total + (Number(entry.split('\t')[column]) || 0), 0);
  return { files: entries.length, added: sum(0), removed: sum(1) };
}

export function undone({ path, before, after }: Change): Change {
  return { path, before: after, after: before };
}

/** `tree` with these changes made. */
export async function withChanges(repository: Repository, tree: string, changes: readonly Change[]): Promise<string> {
  if (changes.length === 0) return tree;
  const input = changes.map(({ path, after }) => `${after}\t${path}\0`).join('');
  return withIndex(repository, tree, async (options) => {
    await git(['update-index', '-z', '--index-info'], { ...options, input });
    return (await git(WRITE_TREE, options)).trim();
  });
}

/** Git writes the file itself, since a patch holds its files' bytes in any encoding. */
export async function writePatch(repository: Repository, from: string, to: string, file: string): Promise<void> {
  await git(['diff-tree', '-r', '--binary', '--full-index', '--no-renames', `--output=${file}`, from, to], repository);
}

/** The user's settings for whitespace must neither refuse nor rewrite work that was checked as it is. */
export const APPLY = ['apply', '--whitespace=nowarn', '--no-ignore-whitespace'] as const;

/** `tree` with a patch merged in. Null when it does not fit. */
export async function withPatch(repository: Repository, tree: string, file: string): Promise<string | null> {
  return withIndex(repository, tree, async (options) => {
    const fits = await git([...APPLY, '--cached', '--3way', file], options).then(
      () => true,
      (error) => {
        if (/No space left|Out of diskspace|quota exceeded|it was stopped/.test(messageOf(error))) throw error;
        return false;
      },
    );
    return fits ? (await git(WRITE_TREE, options)).trim() : null;
  });
}

export type Merge = { tree: string } | { conflicts: string[] };

/** Merges the way from `base` to `theirs` into `ours`. A change that both made counts once. */
export async function mergeTrees(repository: Repository, base: string, ours: string, theirs: string): Promise<Merge> {
  const own = new Map((await changesBetween(repository, base, ours)).map(({ path, after }) => [path, after]));
  const incoming = (await changesBetween(repository, base, theirs)).filter(
    ({ path, after }) => own.get(path) !== after,
  );
  const contested = incoming.filter(({ path }) => own.has(path));
  let tree: string | null = await withChanges(
    repository,
    ours,
    incoming.filter(({ path }) => !own.has(path)),
  );
  if (contested.length > 0) {
    const start = tree;
    tree = await withScratchFile(repository, async (file) => {
      await writePatch(repository, base, await withChanges(repository, base, contested), file);
      return withPatch(repository, start, file);
    });
  }
  if (tree === null) return { conflicts: contested.map(({ path }) => path) };
  // A file that lands where the other side made a folder, or the reverse, pushes it out without a word.
  const wanted = new Set(incoming.map(({ path }) => path));
  const lost = (await changesBetween(repository, ours, tree)).filter(({ path }) => !wanted.has(path));
  return lost.length > 0 ? { conflicts: lost.map(({ path }) => path) } : { tree };
}

export async function withScratchFile<T>({ env }: Repository, use: (file: string) => Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(env.TMPDIR ?? tmpdir(), 'waybill-'));
  try {
    return await use(join(folder, 'file'));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Null starts from an empty index. */
export function withIndex<T>(
  repository: Repository,
  tree: string | null,
  use: (options: Repository) => Promise<T>,
): Promise<T> {
  return withScratchFile(repository, async (index) => {
    const options = { ...repository, variables: { ...repository.variables, GIT_INDEX_FILE: index } };
    if (tree) await git(['read-tree', tree], options);
    return use(options);
  });
}
