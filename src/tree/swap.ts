// The writes of a change, in the order they are made. All that needs room on the disk is written beside the user's files
// first. The swap itself only renames, so taking it back needs no room.
import {
  accessSync,
  chmodSync,
  chownSync,
  constants,
  linkSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmdirSync,
  type Stats,
  unlinkSync,
} from 'node:fs';
import { join, posix } from 'node:path';
import pMap from 'p-map';
import { nameOf } from '../system/file-names.js';
import type { Change, Step } from './change.js';
import {
  codeOf,
  type Edit,
  flushFolder,
  foldersOf,
  pathIn,
  readEntry,
  sameEntry,
  statIn,
  unlessRefused,
  writeEntryAsync,
} from './entry.js';
import { Refusal, writing } from './refusal.js';

const FILES_AT_ONCE = 64;

export interface Folders {
  /** Those that may go once they are empty. */
  removable: readonly string[];
  /** For any that must be made. */
  modes?: ReadonlyMap<string, number>;
}

/** For each edit that can't be made beside the others, what is in its way. */
export function obstaclesTo(root: string, edits: readonly Edit[]): Map<string, string> {
  const removed = new Set(edits.flatMap(({ path, after }) => (after ? [] : path)));
  const holdsRemoved = new Set([...removed].flatMap(foldersOf));
  const isFolder = folderTest(root);
  const emptiesOut = (folder: string): boolean =>
    holdsRemoved.has(folder) &&
    readdirSync(pathIn(root, folder), 'buffer')
      .map((name) => `${folder}/${nameOf(name)}`)
      .every((path) => removed.has(path) || emptiesOut(path));

  const obstacles = new Map<string, string>();
  for (const { path, before, after } of edits) {
    const missing = after ? foldersOf(path).filter((folder) => !isFolder(folder)) : [];
    const obstacle = [...missing, ...(before ? [] : [path])].find(
      (each) => statIn(root, each) && !removed.has(each) && !emptiesOut(each),
    );
    if (obstacle) obstacles.set(path, `${obstacle} is in the way${obstacle === path ? '' : ` of ${path}`}`);
  }
  return obstacles;
}

/** Works out the folders that the edits need, and refuses what can be foreseen to fail. Writes nothing. */
export function layOut(
  root: string,
  edits: readonly Edit[],
  folders: Folders,
): Pick<Change, 'steps' | 'made' | 'emptied'> {
  const [obstacle] = obstaclesTo(root, edits).values();
  if (obstacle) throw new Refusal(obstacle);
  const written = new Set(edits.flatMap(({ path, after }) => (after ? path : [])));
  const holdsRemoved = new Set(edits.flatMap(({ path, after }) => (after ? [] : foldersOf(path))));
  const isFolder = folderTest(root);

  const made = new Set<string>();
  const steps = edits.map((edit): Step => {
    const { path, after } = edit;
    const above = foldersOf(path);
    const missing = after ? above.filter((folder) => !isFolder(folder)) : [];
    for (const folder of missing) made.add(folder);
    const leaving = above.findIndex((folder) => written.has(folder) || !isFolder(folder));
    return { ...edit, anchor: (leaving < 0 ? above.at(-1) : above[leaving - 1]) ?? '.' };
  });
  for (const folder of new Set(steps.map(({ anchor }) => anchor)))
    writing(`in ${join(root, folder)}`, () => accessSync(pathIn(root, folder), constants.W_OK));

  const displaced = [...holdsRemoved].filter((folder) => isDisplaced(folder, written));
  const emptied = [...new Set([...folders.removable, ...displaced])].filter(isFolder).sort().reverse();
  return {
    steps,
    made: [...made].sort().map((folder) => [folder, folders.modes?.get(folder) ?? null]),
    emptied: emptied.map((folder) => [folder, (statIn(root, folder)?.mode ?? 0o755) & 0o7777]),
  };
}

/** A change under way. The token is in the name of its journal, and of each file that it puts beside the user's. */
export interface Pending extends Change {
  token: string;
}

export function spareOf({ token, steps }: Pending, index: number, side: 'new' | 'old' | 'merged'): string {
  return posix.join(steps[index]?.anchor ?? '.', `.waybill-${token}-${index}.${side}`);
}

/** After a failure it starts no more files, and throws only once those under way have ended. */
export async function stage(change: Pending): Promise<void> {
  const { root, steps } = change;
  const failures: [string, unknown][] = [];
  const write = async ({ path, before, after, anchor }: Step, index: number): Promise<void> => {
    if (!after || failures.length > 0) return;
    try {
      const owner = before ? statIn(root, path) : ownerIn(root, anchor);
      await writeEntryAsync(pathIn(root, spareOf(change, index, 'new')), after, owner);
    } catch (error) {
      failures.push([path, error]);
    }
  };
  await pMap(steps, write, { concurrency: FILES_AT_ONCE });
  for (const [path, error] of failures)
    writing(path, () => {
      throw error;
    });
}

export function swap(change: Pending): void {
  const { root, steps } = change;
  for (const [index, step] of steps.entries()) if (!step.after) writing(step.path, () => swapOne(change, index, step));
  for (const [folder] of displacedBy(change)) writing(folder, () => rmdirSync(pathIn(root, folder)));
  for (const [folder, mode] of change.made) writing(folder, () => makeFolder(root, folder, mode));
  for (const [index, step] of steps.entries()) if (step.after) writing(step.path, () => swapOne(change, index, step));
  const touched = steps.flatMap(({ path, after, anchor }) => (after ? [anchor, posix.dirname(path)] : anchor));
  for (const folder of new Set(touched)) writing(folder, () => flushFolder(join(root, folder)));
}

function swapOne(change: Pending, index: number, { path, before, after }: Step): void {
  const { root } = change;
  const [old, fresh] = [spareOf(change, index, 'old'), spareOf(change, index, 'new')];
  const edited = (): Refusal => new Refusal(`${path} was edited just now`);
  const stat = statIn(root, path);
  if (Boolean(stat) !== Boolean(before) || stat?.isDirectory()) throw edited();
  // With a second name for the old file, the path is never empty. Not every disk or file allows one.
  if (after && stat?.isFile()) unlessRefused(() => linkSync(pathIn(root, path), pathIn(root, old)));
  if (before && !statIn(root, old)) renameSync(pathIn(root, path), pathIn(root, old));
  if (after) renameSync(pathIn(root, fresh), pathIn(root, path));
  // Read once it is out of an editor's reach, so that a save in the last instant is not lost.
  if (before && !sameEntry(readEntry(root, old), before)) throw edited();
}

export function removeSpares({ root, steps, token }: Pending): void {
  for (const anchor of new Set(steps.map((step) => step.anchor))) {
    const names = anchor === '.' || statIn(root, anchor)?.isDirectory() ? readdirSync(pathIn(root, anchor)) : [];
    for (const name of names) if (name.startsWith(`.waybill-${token}-`)) unlinkSync(pathIn(root, `${anchor}/${name}`));
  }
}

/** The folders that must give way to a file, innermost first. */
export function displacedBy({ steps, emptied }: Change): Change['emptied'] {
  const written = new Set(steps.flatMap(({ path, after }) => (after ? path : [])));
  return emptied.filter(([folder]) => isDisplaced(folder, written));
}

export function makeFolder(root: string, folder: string, mode: number | null): void {
  const owner = ownerIn(root, posix.dirname(folder));
  mkdirSync(pathIn(root, folder), { mode: mode ?? 0o777 });
  if (owner) unlessRefused(() => chownSync(pathIn(root, folder), owner.uid, owner.gid));
  if (mode !== null) unlessRefused(() => chmodSync(pathIn(root, folder), mode));
}

/** One that holds something stays. So does one that a shell is likely to be in. */
export function removeIfEmpty(root: string, folder: string): void {
  if (!statIn(root, folder)?.isDirectory() || join(root, folder) === process.cwd()) return;
  try {
    rmdirSync(pathIn(root, folder));
  } catch (error) {
    if (!['ENOTEMPTY', 'EEXIST', 'EBUSY', 'EACCES', 'EPERM'].includes(codeOf(error))) throw error;
  }
}

/** Looks at each folder once. */
function folderTest(root: string): (path: string) => boolean {
  const seen = new Map<string, boolean>();
  return (path) => {
    if (!seen.has(path)) seen.set(path, statIn(root, path)?.isDirectory() ?? false);
    return seen.get(path) === true;
  };
}

function isDisplaced(folder: string, written: ReadonlySet<string>): boolean {
  return [...foldersOf(folder), folder].some((each) => written.has(each));
}

/** What root adds to a user's folder is that user's. */
function ownerIn(root: string, folder: string): Stats | undefined {
  return process.getuid?.() === 0 ? statIn(root, folder) : undefined;
}
