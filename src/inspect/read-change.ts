// Reads both sides of a change in as few git processes as it can, and writes nothing.
import { lstatSync, readFileSync, readlinkSync } from 'node:fs';
import { extname } from 'node:path';
import { LRUCache } from 'lru-cache';
import { HOST_WORKTREES, reading, type TreeOptions } from '../evidence/snapshot.js';
import { gitAt } from '../evidence/snapshot-store.js';
import { bytesOf, shownName } from '../system/file-names.js';
import { entriesOf, type GitOptions, git, gitBytes, gitBytesUpTo } from '../system/git.js';
import { rawDiff } from '../system/tree-diff.js';
import type { ChangedFile } from './changed-file.js';

export interface ReadChange {
  /** Text files, with line feeds for line ends. */
  files: ChangedFile[];
  /** Files that are binary or too large, with their sizes. */
  unread: { path: string; before: number | null; after: number | null; tooLarge: boolean }[];
  /** Every path that was there before. */
  pathsBefore(): Promise<string[]>;
  /** The deleted files of which an exact copy stays, in a file that the change leaves alone. */
  deletedCopies(): Promise<Set<string>>;
  /** The paths that held one of these words before. */
  holding(words: readonly string[]): Promise<string[]>;
}

const MOST_BYTES = { file: 2e6, change: 100e6, kept: 20e6 };
const SUBMODULE = '160000';
const MEDIA = /^\.(png|jpe?g|gif|webp|ico|pdf|zip|gz|tgz|jar|wasm|woff2?|ttf|mp[34])$/i;

/** A file's content, or only its size. Null when there is no such file. */
type Side = { size: number; bytes?: Buffer } | null;

/** With no `to`, the working tree is read: untracked files too, ignored ones not. */
export async function readChange(
  root: string,
  from: string,
  to: string | undefined,
  options: TreeOptions,
  isWanted: (path: string) => boolean = () => true,
): Promise<ReadChange> {
  const repository = to ? await reading(root, [from, to], options) : gitAt(root, options);
  const [differences, untracked] = await Promise.all([
    to
      ? rawDiff(repository, from, to)
      : git(['diff-index', '-r', '-z', '--raw', '--no-renames', '--no-abbrev', from, '--'], repository),
    to ? '' : git(['ls-files', '-z', '--others', '--exclude-standard'], repository),
  ]);

  // A side is a blob's id, null where there is no file, or undefined where the disk has it.
  const entries = new Map<string, { before: string | null; after?: string | null }>();
  for (const [, fields = '', path = ''] of differences.matchAll(/:([^\0]*)\0([^\0]*)\0/g)) {
    const [oldMode, newMode, before = '', after = '', status] = fields.split(' ');
    if (oldMode === SUBMODULE || newMode === SUBMODULE) continue;
    const entry = { before: /^0+$/.test(before) ? null : before };
    if (status === 'D') entries.set(path, { ...entry, after: null });
    else entries.set(path, /^0+$/.test(after) ? entry : { ...entry, after });
  }
  for (const path of entriesOf(untracked))
    if (!path.endsWith('/')) entries.set(path, { before: entries.get(path)?.before ?? null });
  for (const path of entries.keys())
    if (path.startsWith(HOST_WORKTREES) || !isWanted(shownName(path))) entries.delete(path);

  const ids = [...new Set([...entries.values()].flatMap(({ before, after }) => [before || [], after || []].flat()))];
  const blobs = await readBlobs(ids, repository);
  const change: Pick<ReadChange, 'files' | 'unread'> = { files: [], unread: [] };
  let room = MOST_BYTES.change;
  for (const [name, entry] of entries) {
    const path = shownName(name);
    const before = blobs.get(entry.before ?? '') ?? null;
    const after = entry.after === undefined ? onDisk(`${root}/${name}`, room) : (blobs.get(entry.after ?? '') ?? null);
    if (entry.after === undefined) room -= after?.bytes?.length ?? 0;
    // Git lists a file whose time alone has changed.
    if (before?.bytes && after?.bytes?.equals(before.bytes)) continue;
    const texts = { before: textOf(before), after: textOf(after) };
    if (texts.before === undefined || texts.after === undefined) {
      const tooLarge = [before, after].some((side) => side && !side.bytes) && !MEDIA.test(extname(path));
      change.unread.push({ path, before: before?.size ?? null, after: after?.size ?? null, tooLarge });
    } else if (texts.before !== texts.after) {
      change.files.push({ path, before: texts.before, after: texts.after });
    }
  }

  let listed: Promise<string[]> | undefined;
  return {
    ...change,
    pathsBefore: () =>
      (listed ??= git(['ls-tree', '-r', '-z', '--name-only', from], repository).then((names) =>
        entriesOf(names).map(shownName),
      )),
    deletedCopies: async () => {
      if (![...entries.values()].some(({ after }) => after === null)) return new Set();
      const tree = await git(['ls-tree', '-r', '-z', from], repository);
      const kept = new Set(
        [...tree.matchAll(/ blob (\w+)\t([^\0]*)/g)].flatMap(([, id, name = '']) => (entries.has(name) ? [] : id)),
      );
      return new Set(
        [...entries].flatMap(([name, { before, after }]) =>
          after === null && kept.has(before ?? '') ? shownName(name) : [],
        ),
      );
    },
    holding: async (words) => {
      const grep = ['grep', '-z', '-l', '-I', '-F', ...words.flatMap((word) => ['-e', word]), from, '--'];
      return entriesOf(await git(grep, { ...repository, answers: [0, 1] })).map((name) => name.slice(from.length + 1));
    },
  };
}

/** A run reads each file twice: in its chunk, and once merged. An id names content, so what was read holds for good. */
const lately = new LRUCache<string, { size: number; bytes?: Buffer }>({ maxSize: MOST_BYTES.kept });

async function readBlobs(ids: readonly string[], repository: GitOptions): Promise<Map<string, Side>> {
  const known = ids.map((id): [string, Side] => [id, lately.get(id) ?? null]);
  const read = await readObjects(
    known.flatMap(([id, side]) => (side ? [] : id)),
    repository,
  );
  for (const [id, side] of read) {
    // A copy, since the part would keep all of git's output alive.
    if (side?.bytes) lately.set(id, { ...side, bytes: Buffer.from(side.bytes) }, { size: side.size + 1 });
  }
  return new Map([...known, ...read]);
}

/** Most changes are small, and take one process. Otherwise it asks for the sizes first, so that a huge file is never loaded. */
async function readObjects(ids: readonly string[], repository: GitOptions): Promise<Map<string, Side>> {
  if (ids.length === 0) return new Map();
  const asking = (wanted: readonly string[]): GitOptions => ({ ...repository, input: `${wanted.join('\n')}\n` });
  const all = await gitBytesUpTo(MOST_BYTES.file, ['cat-file', '--batch'], asking(ids));
  if (all) return new Map(blobsIn(all));

  const headers = await git(['cat-file', '--batch-check'], asking(ids));
  const sizes = [...headers.matchAll(/^(\w+) blob (\d+)$/gm)].map(([, id = '', size]) => ({ id, size: Number(size) }));
  let room = MOST_BYTES.change;
  const wanted = sizes.flatMap(({ id, size }) => {
    if (size > Math.min(MOST_BYTES.file, room)) return [];
    room -= size;
    return id;
  });
  const read = wanted.length > 0 ? blobsIn(await gitBytes(['cat-file', '--batch'], asking(wanted))) : [];
  return new Map([...sizes.map(({ id, size }): [string, Side] => [id, { size }]), ...read]);
}

/** The output of `git cat-file --batch`. An object that is missing has only a header. */
function* blobsIn(output: Buffer): Generator<[id: string, Side]> {
  for (let at = 0; at < output.length; ) {
    const start = output.indexOf('\n', at) + 1;
    const [id = '', , length] = output.toString('latin1', at, start - 1).split(' ');
    const size = Number(length);
    at = length === undefined ? start : start + size + 1;
    if (length !== undefined) yield [id, { size, bytes: output.subarray(start, start + size) }];
  }
}

/** A link is read as git stores it, and never followed. */
function onDisk(path: string, room: number): Side {
  const file = bytesOf(path);
  const stat = lstatSync(file, { throwIfNoEntry: false });
  if (stat?.isSymbolicLink()) return { size: stat.size, bytes: readlinkSync(file, 'buffer') };
  if (!stat?.isFile()) return null;
  return { size: stat.size, ...(stat.size <= Math.min(MOST_BYTES.file, room) && { bytes: readFileSync(file) }) };
}

/** Undefined for what is no text, or was not loaded. */
function textOf(side: Side): string | null | undefined {
  if (!side) return null;
  const { bytes } = side;
  if (!bytes) return undefined;
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)];
  if (!encoding && bytes.subarray(0, 8000).includes(0)) return undefined;
  return new TextDecoder(encoding).decode(bytes).replaceAll('\r\n', '\n');
}
