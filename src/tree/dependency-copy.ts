// One tree's own copy of the project's dependencies. It is made once, and after that only what changed is put back.
import { chmodSync, lstatSync, mkdirSync, readdirSync, rmSync, type Stats, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { bytesOf, nameOf } from '../system/file-names.js';
import { copyAll, findUnder } from '../system/file-walks.js';
import type { Dependencies } from './dependencies.js';
import { foldersOf } from './entry.js';
import { copiesFor, fixesFor, moved, NOT_COPIED, type Place, relocate } from './relocation.js';

/** Makes the dependencies in the tree at `target` what the project's are now, whatever was done to them there. */
export async function copyDependencies(dependencies: Dependencies, target: string): Promise<void> {
  const copies = copiesFor(dependencies, target).filter(([from]) => statOf(from));
  if (copies.length === 0) return;
  const stamp = `${target}.copied`;
  const since = statOf(stamp)?.mtimeMs;
  const present = since === undefined ? [] : copies.filter(([, to]) => statOf(to));
  // No program can set a file's status time back. Python checks its own cache against the source.
  const tests = ['-name', '__pycache__', '-prune', '-o', '-cnewer', stamp];
  const changed = await findUnder(
    present.map(([, to]) => to),
    tests,
  );
  const stale = [...copies.filter((copy) => !present.includes(copy)), ...staleAmong(changed, copies, since ?? 0)];
  if (changed.length + stale.length === 0) return;

  for (const [, to] of stale) {
    rmSync(bytesOf(to), { recursive: true, force: true });
    mkdirSync(bytesOf(dirname(to)), { recursive: true });
  }
  const [fixes] = await Promise.all([fixesFor(dependencies), copyAll(stale.filter(([from]) => isCopied(from)))]);
  const fresh = new Set(stale.map(([, to]) => to));
  relocate(dependencies, fixes, target, (path) => isUnder(path, fresh));
  await setStamp(stamp);
}

/** What to copy again, or only to remove. `changed` has each folder before what is in it. */
function staleAmong(changed: readonly string[], copies: readonly Place[], since: number): Place[] {
  const back = copies.map(([from, to]): Place => [to, from]);
  const stale = new Set<string>();
  for (const path of changed) {
    if (isUnder(path, stale)) continue;
    const from = moved(path, back) ?? path;
    const [original, copy] = [statOf(from), statOf(path)];
    // A folder whose entries have not changed was itself moved here.
    if (!original?.isDirectory() || !copy?.isDirectory() || copy.mtimeMs <= since) {
      stale.add(path);
      continue;
    }
    chmodSync(bytesOf(path), original.mode);
    const held = new Set(namesIn(path));
    for (const name of namesIn(from)) if (!held.has(name) && isCopied(join(from, name))) stale.add(join(path, name));
  }
  return [...stale].map((path) => [moved(path, back) ?? path, path]);
}

/** File times move in ticks, so it waits until a change would be seen as later than the stamp. */
async function setStamp(stamp: string): Promise<void> {
  const touch = (file: string): number => {
    writeFileSync(file, '.');
    return statSync(file).mtimeMs;
  };
  for (const time = touch(stamp); touch(`${stamp}.after`) <= time; ) await setTimeout(1);
}

function isCopied(path: string): boolean {
  return !NOT_COPIED.test(path) && statOf(path) !== undefined;
}

function isUnder(path: string, paths: ReadonlySet<string>): boolean {
  return paths.has(path) || foldersOf(path).some((folder) => paths.has(folder));
}

function statOf(path: string): Stats | undefined {
  return lstatSync(bytesOf(path), { throwIfNoEntry: false });
}

function namesIn(folder: string): string[] {
  return readdirSync(bytesOf(folder), 'buffer').map(nameOf);
}
