import { join } from 'node:path';
import { mentionsItem, readsReport } from '../core/contract/shell.js';
import type { WorkResult } from '../core/worker.js';
import { endAttempt } from '../dispatch/lifecycle.js';
import type { Slot } from '../dispatch/take-slot.js';
import { COMMAND_KEYS } from '../evidence/freeze.js';
import { snapshotTree } from '../evidence/snapshot.js';
import { runFolder } from '../ledger/ledger.js';
import { assess } from './assess.js';
import { followUp, freshBrief } from './brief.js';
import { advance, type Chunk, halve } from './chunk.js';
import { type Assignment, type Crew, isReadOnly, type Job, ladderOf, storeChunk } from './job.js';
import { slotFor } from './slot.js';
import { writePatch } from './tree/trees.js';
import type { Bench } from './workshop.js';

/** The deadline of a worker that has no `timeoutSeconds`. */
export const WORKER_TIMEOUT_MS = 30 * 60_000;
/** A conversation that has filled its context can take no other turn. */
const CONTEXT_FULL = /context window|too long/i;

/** An attempt that was made, for the one after it in the same worktree. */
export interface Made {
  result: WorkResult;
  given: string[];
}

/** Makes the chunk's next attempt, judges it and records both. Null when it never started, or was stopped. */
export async function makeAttempt(
  job: Job,
  crew: Crew,
  bench: Bench,
  chunk: Chunk,
  before: Made | null,
): Promise<Made | null> {
  const { ledger } = job.context;
  const talk = chunk.reason === 'send-back' ? before : null;
  // A report that overran once would overrun again, and an answer that a check reads is kept in parts.
  const remainder = talk?.result.ending.kind === 'cut-off' || readsReport(job.frozen.contract.check);
  const given = talk && !remainder ? talk.given : chunk.left;
  const slot = await slotFor(job, chunk, given);
  if (!slot) return null;

  const brief = talk ? followUp(job, chunk, remainder) : freshBrief(job, chunk);
  const assignment = assignmentOf(job, chunk, slot, {
    brief,
    items: given,
    resume: talk?.result.conversation ?? undefined,
  });
  const result = await crew.work(assignment, bench);
  bench.worktree.reclaim();
  const { ending, responses, place, fixedContext, conversation } = result;
  const seen = { ending, place, fixedContext, report: result.answer, modelRan: result.model, agentId: conversation };
  const assessment = await assess(job, chunk, bench, result, given);
  if (job.signal.aborted) {
    // It may have been cut off anywhere, so its work is kept for the user and not built on.
    const tree = await snapshotTree(bench.worktree.root, job.workshop);
    const patch = await keepPatch(job, slot, chunk.base, tree);
    endAttempt(ledger, slot.attempt, { ...seen, verdict: 'abandoned', next: 'none', responses, patch });
    return null;
  }

  const patch = await keepPatch(job, slot, chunk.base, assessment.tree);
  const overflowed = ending.kind === 'cut-off' && CONTEXT_FULL.test(ending.why);
  const resumable = conversation !== null && !overflowed;
  const [after, next] = advance(chunk, { ...assessment, attempt: slot.attempt, resumable }, ladderOf(job));
  const judgement = { ...assessment.recorded, notes: [...assessment.recorded.notes, ...(result.notes ?? [])] };
  ledger.transaction(() => {
    endAttempt(ledger, slot.attempt, { ...seen, judgement, next, responses, patch });
    // With nothing done, the remainder is the same input and would overflow again.
    const splits =
      overflowed && next === 'send-back' && !assessment.proven && mentionsItem(job.frozen.contract.check ?? '');
    for (const part of splits ? halve(after, job.chunks.length + 1) : [after]) storeChunk(job, part);
  });
  await crew.release?.(assignment);
  return { result, given };
}

function assignmentOf(
  { id, frozen }: Job,
  { number, turns, worker, start }: Chunk,
  { budgetUsd }: Slot,
  turn: Pick<Assignment['order'], 'brief' | 'items' | 'resume'>,
): Assignment {
  const { contract, skipped } = frozen;
  // What Waybill may not run, it may not let a worker run either.
  const commands = COMMAND_KEYS.flatMap((key) => (skipped[key] ? [] : (contract[key] ?? [])));
  const access = isReadOnly(contract) ? 'read' : 'edit';
  const order = { ...turn, stage: 'work', access, commands, budgetUsd, timeoutMs: WORKER_TIMEOUT_MS } as const;
  return { key: `${id}-${number}-${turns}`, worker, start, order };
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
