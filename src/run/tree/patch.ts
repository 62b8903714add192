// A kept patch outlives its run's snapshot. To merge it later takes only the earlier versions of the files that it changes.
import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isWaybillError } from '../../core/errors.js';
import { listSome } from '../../core/text.js';
import { entriesOf, git } from '../../system/git.js';
import { type Edit, readEntry, statIn } from '../../tree/entry.js';
import { editsBetween, likeOnDisk, SUBMODULE } from '../../tree/git-edits.js';
import { Refusal } from '../../tree/refusal.js';
import { APPLY, mergeTrees, type Repository, withIndex, withPatch } from './trees.js';

/** A file as a patch expects to find it. */
interface Expected {
  path: string;
  /** Null for a file that the patch adds. */
  mode: string | null;
  /** Null too where only the mode changes. */
  id: string | null;
}

const HEADER = '\ndiff --git ';

/** What merging a patch does to the files of the project, of which only those that it names are read. Throws a `Refusal`. */
export async function editsOfPatch(project: Repository, patch: string): Promise<Edit[]> {
  const expected = await expectedBy(project, patch);
  refuseTwins(project.cwd, expected);
  const disk = new Map(expected.map(({ path }) => [path, readEntry(project.cwd, path)]));
  const paths = (present: boolean): string =>
    expected
      .flatMap(({ path, mode }) => (mode !== SUBMODULE && Boolean(disk.get(path)) === present ? `${path}\0` : []))
      .join('');
  const setEntries = (index: Repository, entries: Expected[]): Promise<string> => {
    const input = entries.flatMap(({ path, mode, id }) => (id ? `${mode} ${id}\t${path}\0` : [])).join('');
    return git(['update-index', '-z', '--index-info'], { ...index, input });
  };

  // Git reads a file's line ends and mode in the light of its entry in the index, so the earlier versions go in first.
  const now = await withIndex(project, null, async (index) => {
    await setEntries(index, expected);
    await git(['update-index', '--force-remove', '-z', '--stdin'], { ...index, input: paths(false) });
    await git(['update-index', '--add', '--replace', '-z', '--stdin'], { ...index, input: paths(true) });
    return (await git(['write-tree'], index)).trim();
  });
  // Empty when an earlier version is not kept, and then the patch's own context has to do.
  const base = await withIndex(project, null, async (index) => {
    const listed = entriesOf(await git(['ls-tree', '-r', '-z', now], index));
    const ids = new Map(listed.map((entry) => [entry.slice(entry.indexOf('\t') + 1), entry.split(/[ \t]/, 3)[2]]));
    await setEntries(
      index,
      expected.map((each) => ({ ...each, id: each.mode && (each.id ?? ids.get(each.path) ?? null) })),
    );
    return (await git(['write-tree'], { ...index, answers: [0, 128] })).trim();
  });

  const theirs = base && (await withPatch(project, base, patch));
  const merge = theirs ? await mergeTrees(project, base, now, theirs) : { tree: await withPatch(project, now, patch) };
  if ('conflicts' in merge) throw new Refusal(`it conflicts with newer edits in ${listSome(merge.conflicts, 5)}`);
  if (!merge.tree) throw new Refusal('it no longer fits the tree');
  return (await editsBetween(project, now, merge.tree)).map(({ path, before: view, after }) => {
    const before = disk.get(path) ?? null;
    return { path, before, after: likeOnDisk(before, view, after) };
  });
}

/** On a disk that ignores case, a rename of `a` to `A` would seem half done, and removing `a` would remove the file. */
function refuseTwins(root: string, expected: readonly Expected[]): void {
  const seen = new Map<string, string>();
  for (const { path } of expected) {
    const folded = path.normalize().toLowerCase();
    const twin = seen.get(folded);
    const inode = twin && statIn(root, twin)?.ino;
    if (inode && inode === statIn(root, path)?.ino) throw new Refusal(`${twin} and ${path} are one file on this disk`);
    seen.set(folded, path);
  }
}

async function expectedBy(repository: Repository, patch: string): Promise<Expected[]> {
  const listed = entriesOf(await git([...APPLY, '--numstat', '-z', patch], repository));
  const expected = new Map<string, Expected>();
  for (const [index, header] of headersOf(patch).entries()) {
    const path = listed[index]?.replace(/^\S+\t\S+\t/, '');
    // A file that becomes a link is removed by one part of the patch, and added by the next.
    if (path !== undefined && !expected.has(path)) expected.set(path, { path, ...header });
  }
  return [...expected.values()];
}

/** The folders in a run's folder whose objects its patches may need: its store, or what is kept of that. */
export function objectsOfRun(folder: string): string[] {
  return ['git', 'originals'].map((name) => join(folder, name)).filter((path) => existsSync(join(path, 'objects')));
}

/** Copies the earlier versions of the files that a run's patches change out of its store, which can then go. */
export async function keepOriginals(store: Repository, folder: string): Promise<void> {
  const patches = readdirSync(folder).filter((name) => name.endsWith('.patch'));
  const ids = patches
    .flatMap((name) => headersOf(join(folder, name)))
    .flatMap(({ mode, id }) => (id && mode !== SUBMODULE ? `${id}\n` : []));
  if (ids.length === 0) return;
  const packs = join(folder, 'originals/objects/pack');
  try {
    mkdirSync(packs, { recursive: true, mode: 0o700 });
    await git(['pack-objects', '--quiet', '--window=0', join(packs, 'pack')], { ...store, input: ids.join('') });
  } catch (error) {
    // Without them a patch still applies wherever its own context fits.
    if (!isWaybillError(error)) throw error;
  }
}

/** No line of a hunk can start as a header does. */
function headersOf(patch: string): Omit<Expected, 'path'>[] {
  const bytes = Buffer.concat([Buffer.from('\n'), readFileSync(patch)]);
  const headers: Omit<Expected, 'path'>[] = [];
  for (let at = bytes.indexOf(HEADER); at >= 0; at = bytes.indexOf(HEADER, at + 1)) {
    const start = bytes.indexOf('\n', at + 1) + 1;
    const [, oldMode, id, sameMode] =
      /^(?:(?:old|deleted file) mode (\d+)\n(?:new mode \d+\n)?)?(?:index (\w+)\.\.\w+(?: (\d+))?\n)?/.exec(
        bytes.toString('latin1', start, start + 250),
      ) ?? [];
    headers.push({ mode: oldMode ?? sameMode ?? null, id: id ?? null });
  }
  return headers;
}
