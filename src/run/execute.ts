import { setMaxListeners } from 'node:events';
import { faultOf } from '../core/contract/read.js';
import { isWaybillError } from '../core/errors.js';
import type { Context } from '../dispatch/context.js';
import type { Frozen } from '../evidence/freeze.js';
import { dispatchCost } from '../ledger/costs.js';
import { loadPrices } from '../ledger/prices/prices.js';
import { runBatch } from './batch.js';
import { finishRun } from './finish.js';
import type { Job } from './job.js';
import { localCrew } from './local-crew.js';
import type { QueueClient } from './queue/submit.js';
import { loadChunks, type RunRow, runs } from './records.js';
import type { RunProgress, Watching } from './request.js';
import { type RunResult, resultOf } from './result.js';
import type { Source } from './tree/worktree.js';
import type { Workshop } from './workshop.js';

const COST_REFRESH_MS = 1000;

export interface Prepared {
  id: string;
  frozen: Frozen;
  source: Source;
  workshop: Workshop;
  queue: QueueClient | null;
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
  const job: Job = { ...prepared, context, plan, chunks, signal, halt: null, onChange: () => {} };
  const { onProgress } = watching;
  if (onProgress) job.onChange = progressReporter(job, onProgress);
  watching.onStart?.({ dispatchId: id, worker: plan.worker, items: frozen.items.length, chunks: chunks.length });
  job.onChange();
  try {
    await finishRun(job, await runBatch(job, queue?.crewFor(job) ?? localCrew(job)));
  } catch (error) {
    // What the chunks have done is on the ledger, whatever failed.
    job.halt = { reason: faultOf(error), needsPerson: false };
    await finishRun(job, null);
    if (!isWaybillError(error)) throw error;
  }
  return resultOf(context, id);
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

function progressReporter(job: Job, report: (progress: RunProgress) => void): () => void {
  const { id, context, frozen } = job;
  const { ledger } = context;
  const prices = loadPrices(ledger.home);
  const total = frozen.items.length || 1;
  const cost = { at: 0, usd: null as number | null };
  const escalated = "SELECT count(*) AS made FROM attempts WHERE dispatchId = ? AND reason = 'escalation'";
  return () => {
    if (Date.now() - cost.at > COST_REFRESH_MS)
      Object.assign(cost, { at: Date.now(), usd: dispatchCost(ledger, prices, id).costUsd });
    const escalations = ledger.get<{ made: number }>(escalated, id)?.made ?? 0;
    const open = job.chunks.filter(({ status, repair }) => (status === 'pending' || status === 'blocked') && !repair);
    const done = total - open.reduce((sum, { owed }) => sum + (owed.length || 1), 0);
    report({ dispatchId: id, done, total, escalations, costUsd: cost.usd });
  };
}
