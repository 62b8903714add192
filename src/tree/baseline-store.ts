// One small file for each baseline, named for its owner: a worker or a conversation. It keeps its snapshot alive.
import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { listFolder } from '../system/list-folder.js';
import { readIfPresent } from '../system/read-text.js';

export interface Baseline {
  root: string;
  /** The snapshot, and the commit that was checked out. */
  tree: string;
  head: string | null;
  /** When the snapshot was whole, and how long its owner's log was by then. */
  takenAt: number;
  logSize: number;
}

/** One whose owner's end was never seen goes after this. */
const KEPT_MS = 86_400_000;

const folderOf = (home: string): string => join(home, 'baselines');
const prefixOf = (owner: string): string => `${encodeURIComponent(owner)}@`;
const timeOf = (file: string): number => Number(/@(\d+)/.exec(basename(file))?.[1]);

export function keepBaseline(home: string, owner: string, baseline: Baseline): void {
  mkdirSync(folderOf(home), { recursive: true, mode: 0o700 });
  const file = join(folderOf(home), `${prefixOf(owner)}${baseline.takenAt}`);
  writeFileSync(`${file}.${process.pid}`, JSON.stringify(baseline));
  renameSync(`${file}.${process.pid}`, `${file}.json`);
}

/** Oldest first. */
export function baselinesOf(home: string, owner: string): Baseline[] {
  return read(filesOf(home, owner));
}

/** Drops those of an owner that were taken before `time`. */
export function dropBaselines(home: string, owner: string, time = Number.POSITIVE_INFINITY): void {
  for (const file of filesOf(home, owner)) if (timeOf(file) < time) rmSync(file, { force: true });
}

/** The snapshots that baselines still need, once those whose time is up have gone. */
export function baselineTrees(home: string, now: number): string[] {
  const files = listFolder(folderOf(home));
  for (const file of files) if (timeOf(file) < now - KEPT_MS) rmSync(file, { force: true });
  return read(files).map(({ tree }) => tree);
}

function filesOf(home: string, owner: string): string[] {
  return listFolder(folderOf(home)).filter((file) => basename(file).startsWith(prefixOf(owner)));
}

function read(files: readonly string[]): Baseline[] {
  return files.filter((file) => file.endsWith('.json')).flatMap((file) => JSON.parse(readIfPresent(file) || '[]'));
}
