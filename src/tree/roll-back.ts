import { renameSync, rmSync, unlinkSync } from 'node:fs';
import type { Environment } from '../system/home.js';
import type { Step } from './change.js';
import { type Entry, foldersOf, pathIn, readEntry, sameEntry, statIn, writeEntry } from './entry.js';
import { reverted } from './revert.js';
import { displacedBy, makeFolder, type Pending, removeIfEmpty, spareOf } from './swap.js';

/**
 * Takes back a swap that stopped anywhere. It goes by what each path holds now, so it can itself be stopped and run
 * again, and the user may have worked in the tree meanwhile. Returns the steps that it left because their edits collide.
 */
export async function rollBack(change: Pending, env: Environment): Promise<Step[]> {
  const { root, steps } = change;
  const left: Step[] = [];
  const takeBack = async (isRemoval: boolean): Promise<void> => {
    for (const [index, step] of steps.entries()) {
      if ((step.after === null) === isRemoval && !(await restore(change, index, step, env))) left.push(step);
    }
  };
  await takeBack(false);
  for (const [folder] of change.made.toReversed()) removeIfEmpty(root, folder);
  for (const [folder, mode] of displacedBy(change).toReversed())
    if (hasRoom(root, folder) && !statIn(root, folder)) makeFolder(root, folder, mode);
  await takeBack(true);
  return left;
}

async function restore(change: Pending, index: number, step: Step, env: Environment): Promise<boolean> {
  const { root } = change;
  const { path, before, after } = step;
  const [old, fresh] = [spareOf(change, index, 'old'), spareOf(change, index, 'new')];
  const isSetAside = statIn(root, old) !== undefined;
  const isWaiting = statIn(root, fresh) !== undefined;
  const now = readEntry(root, path);
  const putBack = (spare: string): true => {
    renameSync(pathIn(root, spare), pathIn(root, path));
    return true;
  };
  const isFree = now !== null || (hasRoom(root, path) && !statIn(root, path));
  // The old file itself, with its owner, times and other names.
  if (isSetAside && isFree && (now === null || sameEntry(now, after))) return putBack(old);
  if (sameEntry(now, before)) return true;
  // The change never reached it. A file that was replaced once set aside may lack what the old one held.
  if (isWaiting) return !isSetAside || statIn(root, old)?.ino === statIn(root, path)?.ino;

  const goal: Entry | null | 'collides' = await reverted(step, now, env);
  if (goal === 'collides') return false;
  if (sameEntry(goal, now)) return true;
  if (!isFree) return false;
  if (goal === null) {
    unlinkSync(pathIn(root, path));
    return true;
  }
  const merged = spareOf(change, index, 'merged');
  rmSync(pathIn(root, merged), { force: true });
  writeEntry(pathIn(root, merged), goal, statIn(root, path));
  return putBack(merged);
}

function hasRoom(root: string, path: string): boolean {
  const parent = foldersOf(path).at(-1);
  return parent === undefined || (statIn(root, parent)?.isDirectory() ?? false);
}
