import { setTimeout as sleep } from 'node:timers/promises';
import { modelOf } from '../core/policy/ladder.js';
import { limitReached } from '../core/policy/limits.js';
import { LEASE_MS, slotsTaken } from '../dispatch/slots.js';
import { spendOf } from '../dispatch/spend.js';
import { attempts } from '../ledger/attempts.js';
import type { Chunk } from './chunk.js';
import type { Job } from './job.js';
import { saveChunk } from './records.js';

const POLL_MS = 200;

export interface Slot {
  attempt: number;
  /** What is left of the nearest budget. */
  budgetUsd: number | undefined;
}

/** Records an attempt once a `limits.parallel` slot is free. Null when the run stops first, or a budget is spent. */
export async function beginAttempt(job: Job, chunk: Chunk, items: string[]): Promise<Slot | null> {
  const { ledger, inForce } = job.context;
  const limits = inForce.policy.mode === 'enforce' ? inForce.policy.limits : {};
  while (!job.signal.aborted && !job.halt) {
    const spend = await spendOf(job.context, job.id);
    const spent = limitReached(limits, spend);
    if (spent) {
      job.halt = { reason: spent.message.replace(/\.$/, ''), needsPerson: true };
      break;
    }
    const attempt = ledger.transaction(() =>
      limits.parallel && slotsTaken(ledger) >= limits.parallel ? null : record(job, chunk, items),
    );
    if (attempt !== null) {
      const left = (['dispatchUsd', 'dayUsd'] as const).flatMap((key) => {
        const limit = limits[key];
        return limit === undefined ? [] : [limit - (spend[key] ?? 0)];
      });
      return { attempt, budgetUsd: left.length > 0 ? Math.min(...left) : undefined };
    }
    await sleep(POLL_MS);
  }
  return null;
}

function record({ context, id, plan, chunks, frozen }: Job, chunk: Chunk, items: string[]): number {
  const { ledger, inForce } = context;
  // If this attempt is lost to a kill, the one that takes its place is no second `first` or `escalation`.
  saveChunk(ledger, id, { ...chunk, reason: 'retry' });
  return attempts.insert(ledger, {
    dispatchId: id,
    chunk: chunks.length > 1 ? chunk.number : null,
    worker: chunk.worker,
    reason: chunk.reason,
    modelChosen: modelOf(inForce.policy, chunk.worker),
    startedAt: Date.now(),
    slotUntil: Date.now() + LEASE_MS,
    hostPid: process.pid,
    // A queued attempt outlives its runner, and its usage comes back with the one that takes its place.
    workerStarted: plan.options.queue === null,
    items: items.length === frozen.items.length ? null : items,
  });
}
