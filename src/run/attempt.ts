// One attempt at a chunk: take a slot, have the worker work, judge the work, and record it.

import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { mentionsItem, readsReport } from '../core/contract/shell.js';
import { effortOf } from '../core/effort.js';
import { modelOf } from '../core/policy/ladder.js';
import { COMMAND_KEYS } from '../core/verdict/evidence.js';
import type { WorkResult } from '../core/worker.js';
import { amendDispatch, endAttempt, enforcedLimits } from '../dispatch/lifecycle.js';
import { type Slot, takeSlot } from '../dispatch/take-slot.js';
import { dispatchCost, dispatchSpendToday } from '../ledger/costs.js';
import { runFolder } from '../ledger/ledger.js';
import { loadPrices } from '../ledger/prices/prices.js';
import { workerNamed } from '../policy/load.js';
import { changesBetween } from '../system/tree-diff.js';
import { isQuotaSpent } from '../workers/quota.js';
import { runWorker } from '../workers/run-worker.js';
import { assessAttempt } from './assess-attempt.js';
import { followUp, freshBrief } from './brief.js';
import { advance, type Chunk, halve, handedOver, openRungAbove } from './chunk.js';
import {
  type Assignment,
  attemptOptions,
  isReadOnly,
  type Job,
  ladderOf,
  setUp,
  storeChunk,
  type WorkerRunner,
} from './job.js';
import { withNoticeIfSlow } from './slow-checks.js';
import type { Staffing } from './staffing.js';
import { saveChunk } from './state.js';
import type { Lease } from './tree/pool.js';
import { writePatch } from './tree/trees.js';
import { CONTEXT_FULL, unfitEnding } from './unfit.js';

/** The deadline of a worker that has no `timeoutSeconds`. */
export const WORKER_TIMEOUT_MS = 30 * 60_000;

/** An attempt that was made, for the one after it in the same worktree. */
export interface Made {
  worker: string;
  result: WorkResult;
  given: string[];
}

/** Makes the chunk's next attempt, judges it and records both. Null when it never started, or was stopped. */
export async function makeAttempt(
  job: Job,
  { workers, staffing }: { workers: WorkerRunner; staffing: Staffing },
  lease: Lease,
  due: Chunk,
  before: Made | null,
): Promise<Made | null> {
  const { ledger } = job.context;
  const worker = await staffing.workerFor(due, due.reason === 'send-back' ? before?.worker : undefined);
  if (!worker) return null;
  const chunk = takenUpBy(worker, due, before);
  const talk = chunk.reason === 'send-back' ? before : null;
  // A report that overran once would overrun again, and an answer that a check reads is kept in parts.
  const remainder = talk?.result.ending.kind === 'cut-off' || readsReport(job.frozen.contract.check);
  const given = talk && !remainder ? talk.given : chunk.left;
  const slot = await slotFor(job, chunk, worker, given);
  if (!slot) return null;

  const brief = talk ? followUp(job, chunk, remainder) : freshBrief(job, chunk);
  // The chunk stays on its rung, whoever does the work.
  const staffed = { ...chunk, worker };
  const assignment = assignmentOf(job, staffed, slot, {
    brief,
    items: given,
    resume: talk?.result.conversation ?? undefined,
  });
  const worked = await workers.work(assignment, lease);
  const isShort =
    isQuotaSpent(worked.ending) &&
    'why' in worked.ending &&
    staffing.roster.refused(chunk.worker, worker, worked.ending.why);
  const result = worker === chunk.worker && !isShort ? weighFit(job, chunk, talk !== null, worked) : worked;
  lease.worktree.reclaim();
  const { ending, responses, place, fixedContext, conversation } = result;
  const seen = {
    ending,
    place,
    fixedContext,
    report: result.answer,
    modelRan: result.model,
    effortRan: result.effort,
    agentId: conversation,
  };
  const assessment = await withNoticeIfSlow(job, worker, assessAttempt(job, staffed, lease, result, given));
  if (job.signal.aborted) {
    // It may have been cut off anywhere, so its work is kept for the user and not built on.
    const tree = assessment.tree === chunk.start ? await lease.worktree.snapshot() : assessment.tree;
    const patch = await keepPatch(job, slot, chunk.base, tree);
    endAttempt(ledger, slot.attempt, { ...seen, verdict: 'abandoned', next: 'none', responses, patch });
    return null;
  }

  const patch = await keepPatch(job, slot, chunk.base, assessment.tree);
  const overflowed = ending.kind === 'cut-off' && CONTEXT_FULL.test(ending.why);
  const resumable = conversation !== null && !overflowed;
  const unfit = ending.kind === 'blocked' && ending.unfit !== undefined;
  const [advanced, next] = advance(chunk, { ...assessment, attempt: slot.attempt, resumable, unfit }, ladderOf(job));
  const failedOn = next === 'escalate' ? { failedOn: [...(chunk.failedOn ?? []), worker] } : {};
  const after =
    isShort && advanced.status === 'blocked' ? handedOver(advanced, 'fallback') : { ...advanced, ...failedOn };
  const judgement = { ...assessment.recorded, notes: [...assessment.recorded.notes, ...(result.notes ?? [])] };
  ledger.transaction(() => {
    endAttempt(ledger, slot.attempt, { ...seen, judgement, next, responses, patch });
    // With nothing done, the remainder is the same input and would overflow again.
    const splits =
      overflowed && next === 'send-back' && !assessment.proven && mentionsItem(job.frozen.contract.check ?? '');
    for (const part of splits ? halve(after, job.chunks.length + 1) : [after]) storeChunk(job, part);
  });
  await workers.release?.(assignment);
  return { worker, result, given };
}

/** The chunk with the reason that holds, now that it is known who makes the attempt. */
function takenUpBy(worker: string, chunk: Chunk, before: Made | null): Chunk {
  if (chunk.reason === 'send-back' && before && worker !== before.worker) return handedOver(chunk, 'retry');
  const waited = worker === (before?.worker ?? chunk.worker);
  return chunk.reason === 'fallback' && waited ? { ...chunk, reason: 'resume' } : chunk;
}

/** Records an attempt once a `limits.parallel` slot is free. Null when the run stops first, or a budget is spent. */
async function slotFor(job: Job, chunk: Chunk, worker: string, items: string[]): Promise<Slot | null> {
  const { context, id, plan, chunks, frozen } = job;
  const { ledger, inForce } = context;
  const chosen = {
    modelChosen: modelOf(inForce.policy, worker),
    effortChosen: effortOf(inForce.policy.workers[worker]),
  };
  const taken = await takeSlot(ledger, {
    limits: enforcedLimits(inForce.policy),
    attempt: {
      dispatchId: id,
      chunk: chunks.length > 1 ? chunk.number : null,
      worker,
      reason: chunk.reason,
      ...chosen,
      // A queued attempt outlives its runner, and its usage comes back with the one that takes its place.
      workerStarted: plan.options.queue === null,
      items: items.length === frozen.items.length ? null : items,
    },
    spend() {
      const prices = loadPrices(ledger.home);
      return { dispatchUsd: dispatchCost(ledger, prices, id).pricedUsd, dayUsd: dispatchSpendToday(ledger, prices) };
    },
    givenUp: () => job.signal.aborted || job.halt !== null,
    // If this attempt is lost to a kill, the one that takes its place is no second `first` or `escalation`.
    onTaken() {
      saveChunk(ledger, id, { ...chunk, reason: 'retry' });
      // What a fallback does is no evidence about the rung.
      if (chunk.reason === 'first' && chunk.number === 1 && worker !== chunk.worker) amendDispatch(ledger, id, chosen);
    },
  });
  if (!taken || 'attempt' in taken) return taken;
  job.halt = { reason: taken.message.replace(/\.$/, ''), needsPerson: true };
  return null;
}

function assignmentOf(
  { id, frozen }: Job,
  { number, turns, worker, start }: Chunk,
  { budgetUsd }: Slot,
  turn: Pick<Assignment['order'], 'brief' | 'items' | 'resume'>,
): Assignment {
  const { contract, skipped } = frozen;
  // What Waybill may not run, it may not let a worker run either.
  const commands = COMMAND_KEYS.flatMap((key) => (skipped[key] || key === 'finalGuard' ? [] : (contract[key] ?? [])));
  const access = isReadOnly(contract) ? 'read' : 'edit';
  const order = { ...turn, stage: 'work', access, commands, budgetUsd, timeoutMs: WORKER_TIMEOUT_MS } as const;
  return { key: `${id}-${number}-${turns}`, worker, start, order };
}

/** Workers on this machine. */
export function localWorkers(job: Job): WorkerRunner {
  const { context, frozen, source, signal } = job;
  return {
    async work({ worker, order, start }, lease) {
      const { worktree } = lease;
      const { setup } = frozen.contract;
      // A send-back starts from its own work too, without what the checks left lying about.
      await worktree.checkOut(source, start, order.resume !== undefined && !setup);
      if (setup) {
        // It passed before the work. If it fails on an earlier attempt's, that is for this one to mend.
        await setUp(frozen, worktree.root, attemptOptions(job, lease, worker));
        worktree.setupChanges = await changesBetween(source.store, start, await worktree.snapshot());
      }
      const cwd = join(worktree.root, frozen.cwd);
      mkdirSync(cwd, { recursive: true });
      const placed = { ...order, cwd, root: worktree.root, project: frozen.root, signal };
      return runWorker(workerNamed(context.inForce, worker), placed, worktree.env);
    },
  };
}

/** Marks the result of a model that can't take the work, and closes its rung to the other chunks. */
function weighFit(job: Job, { worker }: Chunk, resumed: boolean, result: WorkResult): WorkResult {
  if (result.answer || result.responses?.length) job.rungs.set(worker, 'open');
  const ending = resumed ? null : unfitEnding(result);
  if (!ending) return result;
  const goesUp = openRungAbove(worker, ladderOf(job)) !== null;
  // With nowhere to go, a prompt that is too long can still be halved.
  if (!goesUp && ending.unfit === 'task') return result;
  if (!job.rungs.has(worker)) {
    job.rungs.set(worker, 'closed');
    if (goesUp) job.context.tellUser(`${worker} is passed over: ${ending.why}`);
  }
  return { ...result, ending };
}

async function keepPatch(job: Job, { attempt }: Slot, base: string, tree: string): Promise<string | null> {
  if (tree === base) return null;
  const { ledger } = job.context;
  // Numbered as `waybill log` and `waybill apply --attempt` number it.
  const upTo = 'SELECT count(*) AS place FROM attempts WHERE dispatchId = ? AND id <= ?';
  const place = ledger.get<{ place: number }>(upTo, job.id, attempt)?.place;
  const file = join(runFolder(ledger, job.id), `attempt-${place}.patch`);
  await writePatch(job.source.store, base, tree, file);
  return file;
}
