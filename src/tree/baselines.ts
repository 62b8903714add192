// An agent with no contract has no snapshot from the gate, which must stay quick. Its tree is recorded as it starts.
import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { isWaybillError } from '../core/errors.js';
import { headOf, snapshotTree, type TreeOptions } from '../evidence/snapshot.js';
import { isRepository } from '../evidence/snapshot-store.js';
import { bytesOf } from '../system/file-names.js';
import { entriesOf, git } from '../system/git.js';
import { waybillHome } from '../system/home.js';
import { keepBaseline } from './baseline-store.js';

/** Nobody asked for this copy, and it is made again and again, so it is not made of a tree full of bulk. */
const UNTRACKED_LIMITS = { files: 5000, bytes: 100e6 };

/** Takes none where it can't. `logSize` is asked once the snapshot is whole. */
export async function takeBaseline(
  owner: string,
  root: string,
  options: TreeOptions,
  logSize: () => number,
): Promise<void> {
  try {
    if (!isRepository(root) || (await holdsBulk(root, options))) return;
    const [tree, head] = await Promise.all([snapshotTree(root, options), headOf(root, options)]);
    keepBaseline(waybillHome(options.env), owner, { root, tree, head, takenAt: Date.now(), logSize: logSize() });
  } catch (error) {
    if (!isWaybillError(error)) throw error;
  }
}

async function holdsBulk(root: string, options: TreeOptions): Promise<boolean> {
  const untracked = entriesOf(
    await git(['ls-files', '-z', '--others', '--exclude-standard'], { ...options, cwd: root }),
  );
  const sizeOf = (path: string): number => lstatSync(bytesOf(join(root, path)), { throwIfNoEntry: false })?.size ?? 0;
  return (
    untracked.length > UNTRACKED_LIMITS.files ||
    untracked.reduce((sum, path) => sum + sizeOf(path), 0) > UNTRACKED_LIMITS.bytes
  );
}
