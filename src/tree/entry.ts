import {
  closeSync,
  fchmodSync,
  fchownSync,
  fsync,
  fsyncSync,
  lstatSync,
  openSync,
  readFileSync,
  readlinkSync,
  type Stats,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { bytesOf } from '../system/file-names.js';

/** A file or a symbolic link as it is on the disk, with no filter of git's. A link's bytes are where it leads. */
export interface Entry {
  mode: number | 'link';
  bytes: Buffer;
}

/** What happens to one path. Null is absence. */
export interface Edit {
  path: string;
  before: Entry | null;
  after: Entry | null;
}

export function pathIn(root: string, path: string): Buffer {
  return bytesOf(join(root, path));
}

/** `a/b/c` lies in `a` and `a/b`. */
export function foldersOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}

/** Follows no link on the way, so a path behind one is absent, and nothing outside `root` is ever reached. */
export function statIn(root: string, path: string): Stats | undefined {
  const stat = (part: string): Stats | undefined => lstatSync(pathIn(root, part), { throwIfNoEntry: false });
  return foldersOf(path).every((folder) => stat(folder)?.isDirectory()) ? stat(path) : undefined;
}

/** Null too for a folder or a device. */
export function readEntry(root: string, path: string): Entry | null {
  const stat = statIn(root, path);
  if (stat?.isSymbolicLink()) return { mode: 'link', bytes: readlinkSync(pathIn(root, path), 'buffer') };
  return stat?.isFile() ? { mode: stat.mode & 0o7777, bytes: readFileSync(pathIn(root, path)) } : null;
}

type Owner = Pick<Stats, 'uid' | 'gid'>;

/** Makes a new file, which is private until it has its own mode. */
export function writeEntry(file: Buffer, entry: Entry, owner?: Owner): void {
  const descriptor = createEntry(file, entry, owner);
  try {
    if (descriptor !== null) fsyncSync(descriptor);
  } finally {
    if (descriptor !== null) closeSync(descriptor);
  }
}

/** The same for one of many. Flushes that wait side by side share the disk's commits, and take a fraction of the time. */
export async function writeEntryAsync(file: Buffer, entry: Entry, owner?: Owner): Promise<void> {
  const descriptor = createEntry(file, entry, owner);
  if (descriptor !== null) await promisify(fsync)(descriptor).finally(() => closeSync(descriptor));
}

/** Returns the file open and not yet flushed, or null for a link. */
function createEntry(file: Buffer, { mode, bytes }: Entry, owner?: Owner): number | null {
  if (mode === 'link') {
    symlinkSync(bytes, file);
    return null;
  }
  const descriptor = openSync(file, 'wx', 0o600);
  try {
    writeFileSync(descriptor, bytes);
    // Only root may give a file away, and some disks have neither owners nor modes.
    if (owner) unlessRefused(() => fchownSync(descriptor, process.getuid?.() === 0 ? owner.uid : -1, owner.gid));
    unlessRefused(() => fchmodSync(descriptor, mode));
    return descriptor;
  } catch (error) {
    closeSync(descriptor);
    throw error;
  }
}

/** Whatever their modes. */
export function sameContent(a: Entry | null, b: Entry | null): boolean {
  return a && b ? (a.mode === 'link') === (b.mode === 'link') && a.bytes.equals(b.bytes) : a === b;
}

export function sameEntry(a: Entry | null, b: Entry | null): boolean {
  return a?.mode === b?.mode && sameContent(a, b);
}

/** Makes the renames in a folder outlast a power cut. */
export function flushFolder(folder: string): void {
  unlessRefused(() => {
    const descriptor = openSync(bytesOf(folder), 'r');
    try {
      fsyncSync(descriptor);
    } finally {
      closeSync(descriptor);
    }
  });
}

export function codeOf(error: unknown): string {
  return (error as NodeJS.ErrnoException).code ?? '';
}

export function unlessRefused(step: () => void): void {
  try {
    step();
  } catch (error) {
    if (!['EPERM', 'EACCES', 'EINVAL', 'ENOTSUP', 'ENOSYS'].includes(codeOf(error))) throw error;
  }
}
