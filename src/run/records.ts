import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type Ledger, runFolder } from '../ledger/ledger.js';
import { defineTable } from '../ledger/table.js';
import { isAlive } from '../system/alive.js';
import type { Chunk } from './chunk.js';
import type { Outcome } from './outcome.js';

/** What was settled when the run began, beside its frozen contract. */
export interface Plan {
  /** The git tree of the project at dispatch, and a commit of it in the run's store. */
  snapshot: string;
  commit: string;
  /** What every worker is told first. */
  task: string;
  /** False for judgment, which gets one attempt. */
  hasContract: boolean;
  /** Who makes the first attempts. */
  worker: string;
  options: RunOptions;
}

/** A resume keeps these unless it is given others. */
export interface RunOptions {
  /** Chunks at once. */
  parallel: number;
  /** False keeps even an accepted patch unapplied. */
  apply: boolean;
  /** Apply the accepted items though others are unresolved. */
  partial: boolean;
  /** For the check and the guard of one attempt. */
  checkTimeoutSeconds: number;
  /** The address of a Redis server through which other machines do the work. */
  queue: string | null;
}

const DEFAULTS: RunOptions = { parallel: 4, apply: true, partial: false, checkTimeoutSeconds: 1800, queue: null };

export function optionsOf(given: Partial<RunOptions>, before = DEFAULTS): RunOptions {
  const entries = Object.entries(before).map(([key, value]) => [key, given[key as keyof RunOptions] ?? value]);
  return Object.fromEntries(entries);
}

export interface RunRow {
  dispatchId: string;
  plan: Plan;
  /** The process that is running it, and its temporary folder. */
  pid: number | null;
  folder: string | null;
  resumable: boolean;
  outcome: Outcome | null;
}

export const runs = defineTable<RunRow>('runs', {
  key: 'dispatchId',
  json: ['plan', 'outcome'],
  boolean: ['resumable'],
});

/** The folder tells a living runner from another process that was given its id. */
export function isRunning({ pid, folder }: RunRow): boolean {
  return pid !== null && folder !== null && isAlive(pid) && existsSync(folder);
}

export function saveChunk(ledger: Ledger, dispatchId: string, chunk: Chunk): void {
  ledger.run('INSERT OR REPLACE INTO chunks VALUES (?, ?, ?)', dispatchId, chunk.number, JSON.stringify(chunk));
}

export function loadChunks(ledger: Ledger, dispatchId: string): Chunk[] {
  return ledger
    .all<{ state: string }>('SELECT state FROM chunks WHERE dispatchId = ? ORDER BY number', dispatchId)
    .map(({ state }) => JSON.parse(state));
}

export function storeFolder(ledger: Ledger, dispatchId: string): string {
  return join(runFolder(ledger, dispatchId), 'git');
}
