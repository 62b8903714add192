// From git's trees to bytes on the disk. Git's view drops most of a file's mode, and may drop its line ends.
import { mkdtempSync, rmSync, statfsSync } from 'node:fs';
import { join } from 'node:path';
import { alsoReading, newSnapshotFolder, type TreeOptions, writingTo } from '../evidence/snapshot-store.js';
import { entriesOf, type GitOptions, git } from '../system/git.js';
import { waybillHome } from '../system/home.js';
import { type Edit, type Entry, readEntry } from './entry.js';
import { Refusal } from './refusal.js';

const LEAST_ROOM = 256 * 1024;
export const SUBMODULE = '160000';
/** With these on, git would overlook a file, or refuse one for its line ends. */
const SETTINGS_OFF = ['core.ignoreStat', 'core.sparseCheckout', 'core.safecrlf'];

/** Git with the project's settings and the objects in `folders`. All that it writes is private, and goes afterwards. */
export async function withScratchGit<T>(
  root: string,
  folders: readonly string[],
  options: TreeOptions,
  use: (repository: GitOptions) => Promise<T>,
): Promise<T> {
  const scratch = newSnapshotFolder(root, options);
  try {
    const repository = alsoReading(await writingTo(scratch, root, options), folders);
    const variables: Record<string, string> = { GIT_CONFIG_COUNT: String(SETTINGS_OFF.length) };
    for (const [index, key] of SETTINGS_OFF.entries())
      Object.assign(variables, { [`GIT_CONFIG_KEY_${index}`]: key, [`GIT_CONFIG_VALUE_${index}`]: 'false' });
    const env = { ...options.env, TMPDIR: scratch };
    return await use({ ...repository, env, variables: { ...repository.variables, ...variables } });
  } catch (error) {
    // Git has many words for a full disk, and some of them read as a patch that doesn't fit.
    const { bavail, bsize } = statfsSync(scratch);
    if (bavail * bsize >= LEAST_ROOM) throw error;
    throw new Refusal(`can't write in ${waybillHome(options.env)}: the disk is full`, true);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** The files that differ between two trees, as git would check them out. In a `withScratchGit`. */
export async function editsBetween(
  repository: GitOptions,
  from: string,
  to: string,
  isWanted: (path: string) => boolean = () => true,
): Promise<Edit[]> {
  const fields = entriesOf(await git(['diff-tree', '-r', '-z', '--no-renames', from, to], repository));
  const changes = fields.flatMap((field, index) => {
    if (index % 2) return [];
    const [oldMode, newMode, oldId, newId] = field.slice(1).split(' ');
    const path = fields[index + 1] ?? '';
    if (!isWanted(path) || oldMode === SUBMODULE || newMode === SUBMODULE) return [];
    return { path, before: `${oldMode} ${oldId}`, after: `${newMode} ${newId}` };
  });
  return editsOf(repository, changes);
}

/** The same for changes whose sides are `MODE ID`. */
export async function editsOf(repository: GitOptions, changes: readonly Record<keyof Edit, string>[]): Promise<Edit[]> {
  const checkOut = async (side: 'before' | 'after'): Promise<(path: string) => Entry | null> => {
    const folder = mkdtempSync(join(repository.env.TMPDIR ?? '', 'side-'));
    const own = { ...repository, variables: { ...repository.variables, GIT_INDEX_FILE: `${folder}.index` } };
    const input = changes.map((change) => `${change[side]}\t${change.path}\0`).join('');
    await git(['update-index', '-z', '--index-info'], { ...own, input });
    await git(['checkout-index', '--all', `--prefix=${folder}/`], own);
    return (path) => readEntry(folder, path);
  };
  const [before, after] = [await checkOut('before'), await checkOut('after')];
  return changes.map(({ path }) => ({ path, before: before(path), after: after(path) }));
}

/** `other` with the mode and the line ends of the file on the disk, where git's `view` of that file has lost them. */
export function likeOnDisk(disk: Entry | null, view: Entry | null, other: Entry | null): Entry | null {
  if (!disk || !view || !other || disk.mode === 'link' || view.mode === 'link' || other.mode === 'link') return other;
  const isProgram = (mode: number): boolean => (mode & 0o100) !== 0;
  let { mode } = disk;
  if (isProgram(view.mode) !== isProgram(other.mode))
    mode = isProgram(other.mode) ? mode | ((mode & 0o444) >> 2) : mode & ~0o111;
  const differsInEnds = !disk.bytes.equals(view.bytes) && sameButForLineEnds(disk.bytes, view.bytes);
  return { mode, bytes: differsInEnds ? withLineEndsOf(disk.bytes, other.bytes) : other.bytes };
}

export function sameButForLineEnds(a: Buffer, b: Buffer): boolean {
  return a.equals(b) || a.toString('latin1').replaceAll('\r\n', '\n') === b.toString('latin1').replaceAll('\r\n', '\n');
}

/** A line that `model` has too keeps its own end, and a new one gets the commoner. */
function withLineEndsOf(model: Buffer, bytes: Buffer): Buffer {
  const line = /(?<=^|\n)([^\n]*?)(\r?\n)/g;
  const ends = new Map<string, string[]>();
  let lead = 0;
  for (const [, text = '', end = ''] of [...model.toString('latin1').matchAll(line)].reverse()) {
    if (!ends.get(text)?.push(end)) ends.set(text, [end]);
    lead += end === '\n' ? -1 : 1;
  }
  const ended = (_: string, text: string): string => text + (ends.get(text)?.pop() ?? (lead > 0 ? '\r\n' : '\n'));
  return Buffer.from(bytes.toString('latin1').replace(line, ended), 'latin1');
}
