// What the ledger holds of a run, and how a run is found again or cleared away after a kill.

import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { WaybillError } from '../core/errors.js';
import { abandonDispatch, sweep } from '../dispatch/lifecycle.js';
import { dispatchNamed } from '../ledger/find-dispatches.js';
import { type Ledger, runFolder } from '../ledger/ledger.js';
import { PRUNED_GAP } from '../ledger/prune.js';
import { defineTable } from '../ledger/table.js';
import { isAlive } from '../system/alive.js';
import type { Chunk } from './chunk.js';

export interface Sample {
  items: number;
  passed: number;
  /** Those that fail only a command over the whole tree, which may be waiting for the other items. */
  deferred: number;
  /** For all of the run's items, at the sample's cost for each. Null where that is unknown. */
  projectedCostUsd: number | null;
}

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
  /** Commit to this new branch, and leave the working tree alone. */
  branch: string | null;
  /** For the check and the guard of one attempt. */
  checkTimeoutSeconds: number;
  /** The address of a Redis server through which other machines do the work. */
  queue: string | null;
  /** When a worker and its fallbacks are short of quota, sleep until the reset. */
  wait: boolean;
}

const DEFAULTS: RunOptions = {
  parallel: 4,
  apply: true,
  partial: false,
  branch: null,
  checkTimeoutSeconds: 1800,
  queue: null,
  wait: false,
};

export function optionsOf(given: Partial<RunOptions>, before = DEFAULTS): RunOptions {
  const entries = Object.entries(before).map(([key, value]) => [key, given[key as keyof RunOptions] ?? value]);
  return Object.fromEntries(entries);
}

export interface Unresolved {
  item: string;
  why: string;
}

/** What a run came to, beside its dispatch. Files are absolute paths, and null where there is none. */
export interface RunOutcome {
  /** `accepted` and `unresolved` add up to `items`. A single task has no items. */
  counts: { items: number; alreadyDone: number; accepted: number; unresolved: number; chunks: number };
  unresolved: Unresolved[];
  /** The same as a JSON file, which a contract's `items` can name. */
  unresolvedFile: string | null;
  /** The work that stands, and how many files it changes. */
  patch: string | null;
  changedFiles: number;
  /** Absent from runs that version 0.1 stored. */
  lines?: { added: number; removed: number };
  /** Files that workers left behind, and that the patch leaves out. */
  strays?: string[];
  /** Present when the run stopped after a sample. */
  sample?: Sample;
  applied: boolean;
  /** Why a patch that was to be applied was not. */
  conflict: string | null;
  /** That reason is a failed write, and no edit of the user's. */
  blocked?: boolean;
  /** The files of the patch that are still to apply, after a part of it was. Absent otherwise. */
  left?: string[];
  /** A person has undone or dismissed its work, so it is no longer listed as not applied. */
  dismissed?: boolean;
  /** The branch for the patch. With no commit, `conflict` says why. `alone`: the commit holds just what was checked. */
  branch?: { name: string; commit: string | null; alone: boolean };
  /** `waybill verify` has judged the patch again, on this tree. `first` is the verdict that the run itself gave. */
  rejudged?: { first: string; snapshot: string };
  /** The answers that stand, or the last one if none does. */
  answerFile: string | null;
  /** A changed file that can be reverted without the check noticing. */
  weakCheck: string | null;
  /** What the failing command printed, or the finding, where the work as a whole is refuted. */
  failure?: string;
  questions: string[];
  notes: string[];
  resumable: boolean;
}

export interface RunRow {
  dispatchId: string;
  plan: Plan;
  /** The process that is running it, and its temporary folder. */
  pid: number | null;
  folder: string | null;
  resumable: boolean;
  outcome: RunOutcome | null;
}

export const runs = defineTable<RunRow>('runs', {
  key: 'dispatchId',
  json: ['plan', 'outcome'],
  boolean: ['resumable'],
});

/** The rest of a query, whose parameter is the project. */
export const RUNS_OF_PROJECT = 'FROM runs JOIN dispatches ON id = dispatchId WHERE project = ?';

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

export function findRun(ledger: Ledger, id: string): RunRow {
  const dispatch = dispatchNamed(ledger, id);
  const run = runs.get(ledger, dispatch.id);
  if (run) return run;
  const why = dispatch.gaps.includes(PRUNED_GAP)
    ? `dispatch ${dispatch.id} was pruned, so nothing is left to apply or resume`
    : `\`waybill run\` started no worker for dispatch ${dispatch.id}`;
  throw new WaybillError(why, {
    hint: `\`waybill log ${dispatch.id}\` shows what became of it.`,
  });
}

/** Abandons the runs of runners that were killed, and removes any folder that outlived one, as after a power cut. */
export async function sweepKilledRuns(ledger: Ledger): Promise<void> {
  const killed = (): RunRow[] => runs.where(ledger, 'pid IS NOT NULL').filter((run) => !isRunning(run));
  if (killed().length === 0) return;
  const swept = ledger.transaction(() =>
    killed().flatMap(({ dispatchId, folder }) => {
      abandonDispatch(ledger, dispatchId, 'its runner was killed');
      runs.update(ledger, dispatchId, { pid: null, folder: null });
      return folder ?? [];
    }),
  );
  // The killed runner's reaper may be at it too.
  await Promise.allSettled(swept.map((folder) => rm(folder, { recursive: true, force: true })));
}

/** For whatever lists dispatches, so that none reads `running` once its runner or its host is gone. */
export async function sweepKilledWork(ledger: Ledger): Promise<void> {
  await sweepKilledRuns(ledger);
  sweep(ledger);
}
