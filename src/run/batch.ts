// Drives every chunk, merges them, and goes round again for as long as the merge leaves work.

import { setMaxListeners } from 'node:events';
import pMap from 'p-map';
import { faultOf } from '../core/contract/read.js';
import { mentionsItem, readsReport } from '../core/contract/shell.js';
import { isWaybillError } from '../core/errors.js';
import { count } from '../core/text.js';
import type { Judgement } from '../core/verdict/judge.js';
import type { Next } from '../core/vocabulary.js';
import type { Context } from '../dispatch/context.js';
import { rejudgeAttempt } from '../dispatch/lifecycle.js';
import type { Frozen } from '../evidence/freeze.js';
import { dispatchCost } from '../ledger/costs.js';
import { loadPrices } from '../ledger/prices/prices.js';
import { localWorkers, type Made, makeAttempt } from './attempt.js';
import { type Chunk, newChunk, onOpenRung, reopen } from './chunk.js';
import { type RunResult, resultOf } from './digest.js';
import { finishRun } from './finish.js';
import { type Job, ladderOf, storeChunk, type WorkerRunner } from './job.js';
import { lastOrder, type MergedResult, mergeChunks, verifyMerged } from './merge.js';
import { unlessBlind } from './proofs.js';
import type { QueueClient } from './queue/submit.js';
import type { RunProgress, Watching } from './request.js';
import { dueIn } from './sample.js';
import { Staffing } from './staffing.js';
import { loadChunks, type RunRow, runs } from './state.js';
import type { WorktreePool } from './tree/pool.js';
import type { Source } from './tree/worktree.js';

const COST_REFRESH_MS = 1000;

/** A lost login or a spent quota stops every worker alike, so the rest of a batch is not thrown at it. */
const BLOCKED_IN_A_ROW = 3;
/** With more items than this, whoever mends a failure of the whole is told only the failure. */
const MOST_REPAIR_ITEMS = 200;

export interface Prepared {
  id: string;
  frozen: Frozen;
  source: Source;
  pool: WorktreePool;
  queue: QueueClient | null;
  sampling?: boolean;
}

/** The queue's libraries load only for a run that names one. */
export async function withQueue<T>(
  context: Context,
  url: string | null,
  use: (queue: QueueClient | null) => Promise<T>,
): Promise<T> {
  const queue = url === null ? null : await (await import('./queue/submit.js')).openQueue(url, context);
  try {
    return await use(queue);
  } finally {
    await queue?.close();
  }
}

/** Runs what the ledger holds of a run to its end. A new run and a resumed one are the same from here on. */
export async function execute(
  context: Context,
  { queue, ...prepared }: Prepared,
  watching: Watching,
): Promise<RunResult> {
  const { ledger } = context;
  const { id, frozen } = prepared;
  const { plan } = runs.get(ledger, id) as RunRow;
  const signal = watching.signal ?? new AbortController().signal;
  // Every process in flight listens to it.
  setMaxListeners(0, signal);
  const chunks = loadChunks(ledger, id);
  const job: Job = {
    sampling: false,
    ...prepared,
    context,
    plan,
    chunks,
    signal,
    halt: null,
    rungs: new Map(),
    onChange: () => {},
  };
  const { onProgress } = watching;
  if (onProgress) job.onChange = progressReporter(job, onProgress);
  const due = dueIn(job);
  const items = job.sampling ? due.flatMap((chunk) => chunk.items).length : frozen.items.length;
  watching.onStart?.({ dispatchId: id, worker: plan.worker, items, chunks: due.length });
  job.onChange();
  try {
    await finishRun(job, await runBatch(job, queue?.workersFor(job) ?? localWorkers(job)));
  } catch (error) {
    // What the chunks have done is on the ledger, whatever failed.
    job.halt = { reason: faultOf(error), needsPerson: false };
    await finishRun(job, null);
    if (!isWaybillError(error)) throw error;
  }
  return resultOf(context, id);
}

/** Takes every chunk as far as it goes, and verifies the merged result. A sample is only merged. Null when no work stands, or the run was stopped. */
async function runBatch(job: Job, workers: WorkerRunner): Promise<MergedResult | { tree: string } | null> {
  const staffing = new Staffing(job);
  let blockedInARow = 0;
  const drive = ({ number }: Chunk): Promise<Chunk> =>
    job.pool.withLease(async (lease) => {
      const current = (): Chunk => job.chunks[number - 1] as Chunk;
      for (let made: Made | null = null; current().status === 'pending'; ) {
        made = await makeAttempt(job, { workers, staffing }, lease, onOpenRung(current(), ladderOf(job)), made);
        if (!made) break;
        const { ending } = made.result;
        blockedInARow = ending.kind === 'blocked' && current().status === 'blocked' ? blockedInARow + 1 : 0;
        if (ending.kind === 'blocked' && blockedInARow >= BLOCKED_IN_A_ROW)
          job.halt ??= {
            reason: `${count(blockedInARow, 'worker')} in a row could not run: ${ending.why}`,
            needsPerson: false,
          };
        job.onChange();
      }
      return current();
    });

  for (;;) {
    await inParallel(job, staffing, drive);
    if (job.signal.aborted || job.chunks.every(({ answers }) => answers.length === 0)) return null;
    // Removing a worktree is mostly waiting for the disk, and with every chunk accepted more attempts are unlikely.
    if (job.chunks.every(({ status }) => status === 'accepted')) job.pool.shrink();
    const tree = await mergeChunks(job, (chunk) => drive(chunk).finally(() => staffing.haltIfHeld()));
    if (!job.halt && pendingIn(job).length > 0) continue;
    if (job.sampling) return { tree };
    const verification = await verifyMerged(job, tree);
    if (job.signal.aborted) return null;
    if (job.context.ledger.transaction(() => followMerge(job, verification))) continue;
    job.pool.shrink();
    return unlessBlind(job, verification);
  }
}

/** A failure of Waybill's own lets the attempts under way finish, since they are paid for, and starts no more. */
async function inParallel(job: Job, staffing: Staffing, drive: (chunk: Chunk) => Promise<Chunk>): Promise<void> {
  const errors: unknown[] = [];
  const guarded = (chunk: Chunk): Promise<unknown> =>
    drive(chunk).catch((error: unknown) => {
      errors.push(error);
      job.halt ??= { reason: 'Waybill failed', needsPerson: false };
    });
  const due = (): Chunk[] => pendingIn(job).filter(({ number }) => !staffing.held.has(number));
  // A chunk that splits adds one.
  while (due().length > 0 && !job.halt && !job.signal.aborted)
    await pMap(due(), guarded, { concurrency: job.plan.options.parallel });
  if (errors.length > 0) throw errors[0];
  staffing.haltIfHeld();
}

function pendingIn(job: Job): Chunk[] {
  return dueIn(job).filter(({ status }) => status === 'pending');
}

/** Settles what waited for the merge. True when that leaves more to do. */
function followMerge(job: Job, { tree, judgement, itemized }: MergedResult): boolean {
  const { chunks, frozen } = job;
  const { check } = frozen.contract;
  const deferred = chunks.filter(({ status }) => status === 'deferred');
  if (judgement.verdict === 'accepted' || itemized) for (const chunk of deferred) promote(job, chunk);
  if (judgement.verdict !== 'refuted' || judgement.violations.length > 0) return false;

  const wholeFails = judgement.problems.some(({ item }) => item === null);
  // If some chunk passes the guard alone, the chunks do not depend on each other, and one that fails it broke it.
  const passesAlone = chunks.some(({ status }) => status === (check ? 'accepted' : 'unverified'));
  if (wholeFails && passesAlone && deferred.length > 0 && (!check || mentionsItem(check))) {
    for (const chunk of deferred) blame(job, chunk);
    return true;
  }

  const owed = new Set(chunks.flatMap(({ owed }) => owed));
  const broken = judgement.failing.filter((item) => !owed.has(item));
  const explained = wholeFails ? owed.size > 0 : broken.length === 0;
  const last = chunks.findLast((chunk) => chunk.last)?.last;
  if (explained || !last || readsReport(check) || chunks.some(({ repair }) => repair)) return false;
  const items = wholeFails ? frozen.items : broken;
  const left = wholeFails && items.length > MOST_REPAIR_ITEMS ? [] : items;
  const reason = `in a clean copy of the merged work, without the files that git ignores, ${judgement.reason}`;
  storeChunk(job, {
    ...newChunk({ number: chunks.length + 1, items, rows: null, worker: job.plan.worker, base: tree, alone: true }),
    reason: 'retry',
    sentBack: true,
    left,
    owed: left,
    repair: true,
    order: lastOrder(job) + 1,
    last: { attempt: last.attempt, judgement: { ...judgement, reason } },
  });
  return true;
}

function promote(job: Job, chunk: Chunk): void {
  if (!chunk.last) return;
  const judgement: Judgement = {
    ...chunk.last.judgement,
    verdict: 'accepted',
    reason: "Waybill's own runs pass once the chunks are merged",
    failing: [],
    problems: [],
    falseDone: false,
    ran: chunk.last.judgement.ran.map((run) => ({ ...run, failed: 0 })),
  };
  rejudge(job, { ...chunk, status: 'accepted', last: { ...chunk.last, judgement } }, 'none');
}

function blame(job: Job, chunk: Chunk): void {
  if (chunk.last) rejudge(job, ...reopen(chunk, chunk.last.judgement, ladderOf(job)));
}

function rejudge(job: Job, chunk: Chunk, next: Next): void {
  if (!chunk.last) return;
  const { attempt, judgement } = chunk.last;
  rejudgeAttempt(job.context.ledger, attempt, judgement, next);
  storeChunk(job, chunk);
}

function progressReporter(job: Job, report: (progress: RunProgress) => void): () => void {
  const { id, context } = job;
  const { ledger } = context;
  const prices = loadPrices(ledger.home);
  const total = dueIn(job).reduce((sum, { items, repair }) => sum + (repair ? 0 : items.length), 0) || 1;
  const cost = { at: 0, usd: null as number | null };
  const escalated = "SELECT count(*) AS made FROM attempts WHERE dispatchId = ? AND reason = 'escalation'";
  return () => {
    if (Date.now() - cost.at > COST_REFRESH_MS)
      Object.assign(cost, { at: Date.now(), usd: dispatchCost(ledger, prices, id).costUsd });
    const escalations = ledger.get<{ made: number }>(escalated, id)?.made ?? 0;
    const open = dueIn(job).filter(({ status, repair }) => (status === 'pending' || status === 'blocked') && !repair);
    const done = total - open.reduce((sum, { owed }) => sum + (owed.length || 1), 0);
    report({ dispatchId: id, done, total, escalations, costUsd: cost.usd });
  };
}
