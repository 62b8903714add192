// Merges a kept patch into a tree, file by file, so that one that collides holds up no other.
import { writeFileSync } from 'node:fs';
import { entriesOf, git, gitExitCode } from '../../system/git.js';
import { type Change, changesBetween } from '../../system/tree-diff.js';
import { type Edit, type Entry, readEntry, statIn } from '../../tree/entry.js';
import { editsOf, likeOnDisk, SUBMODULE } from '../../tree/git-edits.js';
import { type FilePatch, joinPatch, type Side } from '../../tree/patch-file.js';
import { Refusal } from '../../tree/refusal.js';
import { APPLY, type Repository, withIndex, withPatch, withScratchFile } from '../tree/trees.js';
import { editsOfUntouched } from './untouched.js';

/** `MODE ID` for each path that is present. */
export type Entries = ReadonlyMap<string, string>;

export interface Merged {
  /** From the entries that were given. A file that holds the patch already has none. */
  changes: Change[];
  collisions: string[];
}

/** What merging the files does to the project's working tree, of which only they are read. Throws a `Refusal`. */
export async function mergeIntoFiles(
  project: Repository,
  files: readonly FilePatch[],
): Promise<{ edits: Edit[]; collisions: string[] }> {
  refuseTwins(project.cwd, files);
  const disk = new Map(files.map(({ path }) => [path, readEntry(project.cwd, path)]));
  const plain = await editsOfUntouched(project, files, disk);
  const settled = new Set(plain.map(({ path }) => path));
  const rest = files.filter(({ path }) => !settled.has(path));
  if (rest.length === 0) return { edits: plain, collisions: [] };
  const { edits, collisions } = await mergeThroughGit(project, rest, disk);
  return { edits: [...plain, ...edits].sort((a, b) => (a.path < b.path ? -1 : 1)), collisions };
}

async function mergeThroughGit(
  project: Repository,
  files: readonly FilePatch[],
  disk: ReadonlyMap<string, Entry | null>,
): Promise<{ edits: Edit[]; collisions: string[] }> {
  const paths = (present: boolean): string =>
    files.flatMap(({ path }) => (Boolean(disk.get(path)) === present ? `${path}\0` : [])).join('');
  // Git reads a file's line ends and mode in the light of its entry in the index, so the earlier versions go in first.
  const now = await withEntries(project, earlierEntries(files), async (index) => {
    await git(['update-index', '--force-remove', '-z', '--stdin'], { ...index, input: paths(false) });
    await git(['update-index', '--add', '--replace', '-z', '--stdin'], { ...index, input: paths(true) });
    return (await readIndex(index)).entries;
  });
  const { changes, collisions } = await mergePatch(project, files, now);
  const edits = (await editsOf(project, changes)).map(({ path, before: view, after }) => {
    const before = disk.get(path) ?? null;
    return { path, before, after: likeOnDisk(before, view, after) };
  });
  return { edits, collisions };
}

/** Throws a `Refusal` if the earlier versions are lost and the patch's own context does not fit. */
export async function mergePatch(repository: Repository, all: readonly FilePatch[], ours: Entries): Promise<Merged> {
  const files = all.filter(isCarried);
  if (!(await treesOf(repository, files))) return mergeByContext(repository, files, ours);
  const merged: Merged = { changes: [], collisions: [] };
  const contested: FilePatch[] = [];
  for (const file of files) {
    const { path, before, after } = file;
    const now = ours.get(path);
    const entry = (side: Side | null): string | undefined =>
      side ? `${side.mode} ${side.id ?? now?.split(' ')[1]}` : undefined;
    if (now === entry(after)) continue;
    if (now === entry(before)) merged.changes.push(changeOf(path, now, entry(after)));
    else if (!file.binary && [now, entry(before), entry(after)].every(isRegular)) contested.push(file);
    else merged.collisions.push(path);
  }
  const byLines = await mergeLines(repository, contested, ours);
  return {
    changes: [...merged.changes, ...byLines.changes],
    collisions: [...merged.collisions, ...byLines.collisions].sort(),
  };
}

/**
 * Two trees that hold only the files' two sides, which git then has as objects. A file of which only the mode changes is
 * in neither. Null when an earlier version is not kept.
 */
export async function treesOf(repository: Repository, files: readonly FilePatch[]): Promise<[string, string] | null> {
  const edited = files.filter(hasContent);
  const base = await withEntries(repository, earlierEntries(edited), async (index) =>
    (await git(['write-tree'], { ...index, answers: [0, 128] })).trim(),
  );
  if (!base) return null;
  if (edited.length === 0) return [base, base];
  const theirs = await withPatchFile(repository, edited, (patch) => withPatch(repository, base, patch));
  return theirs ? [base, theirs] : null;
}

export function hasContent({ before, after }: FilePatch): boolean {
  return Boolean(before?.id ?? after?.id);
}

/** Reads no blob, so a partial clone fetches none. */
export async function entriesIn(repository: Repository, tree: string): Promise<Entries> {
  const listed = entriesOf(await git(['ls-tree', '-r', '-z', '--full-tree', tree], repository));
  return new Map(
    listed.map((line) => {
      const [mode, , id] = line.split(/[ \t]/, 3);
      return [line.slice(line.indexOf('\t') + 1), `${mode} ${id}`];
    }),
  );
}

async function mergeLines(repository: Repository, files: readonly FilePatch[], ours: Entries): Promise<Merged> {
  if (files.length === 0) return { changes: [], collisions: [] };
  const paths = files.map(({ path }) => path);
  return withEntries(repository, only(ours, files), async (index) => {
    const exitCode = await withPatchFile(repository, files, (patch) =>
      gitExitCode([...APPLY, '--cached', '--3way', patch], { ...index, answers: [0, 1] }),
    );
    const { entries, unmerged } = await readIndex(index);
    // Git changes nothing when it can't even try one of them.
    if (exitCode !== 0 && unmerged.size === 0) return { changes: [], collisions: paths };
    const changed = paths.filter((path) => !unmerged.has(path) && entries.get(path) !== ours.get(path));
    return {
      changes: changed.map((path) => changeOf(path, ours.get(path), entries.get(path))),
      collisions: [...unmerged],
    };
  });
}

async function mergeByContext(repository: Repository, files: readonly FilePatch[], ours: Entries): Promise<Merged> {
  const now = await withEntries(repository, only(ours, files), async (index) =>
    (await git(['write-tree'], index)).trim(),
  );
  const tree = await withPatchFile(repository, files, (patch) => withPatch(repository, now, patch));
  if (!tree) throw new Refusal('it no longer fits the tree');
  return { changes: await changesBetween(repository, now, tree), collisions: [] };
}

/** On a disk that ignores case, a rename of `a` to `A` would seem half done, and removing `a` would remove the file. */
function refuseTwins(root: string, files: readonly FilePatch[]): void {
  const seen = new Map<string, string>();
  for (const { path } of files) {
    const folded = path.normalize().toLowerCase();
    const twin = seen.get(folded);
    const inode = twin && statIn(root, twin)?.ino;
    if (inode && inode === statIn(root, path)?.ino) throw new Refusal(`${twin} and ${path} are one file on this disk`);
    seen.set(folded, path);
  }
}

function isCarried({ before, after }: FilePatch): boolean {
  return before?.mode !== SUBMODULE && after?.mode !== SUBMODULE;
}

function isRegular(entry: string | undefined): boolean {
  return entry?.startsWith('100') ?? false;
}

function changeOf(path: string, before: string | undefined, after: string | undefined): Change {
  const absent = (before ?? after ?? '').replace(/\w/g, '0');
  return { path, before: before ?? absent, after: after ?? absent };
}

function earlierEntries(files: readonly FilePatch[]): Entries {
  return new Map(files.flatMap(({ path, before }) => (before?.id ? [[path, `${before.mode} ${before.id}`]] : [])));
}

function only(entries: Entries, files: readonly FilePatch[]): Entries {
  const wanted = new Set(files.map(({ path }) => path));
  return new Map([...entries].filter(([path]) => wanted.has(path)));
}

/** With a private index that holds these. */
function withEntries<T>(repository: Repository, entries: Entries, use: (index: Repository) => Promise<T>): Promise<T> {
  return withIndex(repository, null, async (index) => {
    const input = [...entries].map(([path, entry]) => `${entry}\t${path}\0`).join('');
    await git(['update-index', '-z', '--index-info'], { ...index, input });
    return use(index);
  });
}

async function readIndex(index: Repository): Promise<{ entries: Entries; unmerged: Set<string> }> {
  const entries = new Map<string, string>();
  const unmerged = new Set<string>();
  for (const line of entriesOf(await git(['ls-files', '--stage', '-z'], index))) {
    const [mode, id, stage] = line.split(/[ \t]/, 3);
    const path = line.slice(line.indexOf('\t') + 1);
    if (stage === '0') entries.set(path, `${mode} ${id}`);
    else unmerged.add(path);
  }
  return { entries, unmerged };
}

function withPatchFile<T>(
  repository: Repository,
  files: readonly FilePatch[],
  use: (patch: string) => Promise<T>,
): Promise<T> {
  return withScratchFile(repository, (patch) => {
    writeFileSync(patch, joinPatch(files));
    return use(patch);
  });
}
