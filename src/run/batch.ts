import pMap from 'p-map';
import { mentionsItem, readsReport } from '../core/contract/shell.js';
import { count } from '../core/text.js';
import type { Judgement } from '../core/verdict/judge.js';
import type { Next } from '../core/vocabulary.js';
import { rejudgeAttempt } from '../dispatch/lifecycle.js';
import { type Made, makeAttempt } from './attempt.js';
import { type Chunk, newChunk, reopen } from './chunk.js';
import { type Crew, type Job, ladderOf, storeChunk } from './job.js';
import { lastOrder, mergeChunks } from './merge.js';
import { type Verification, verifyMerged } from './verify.js';

/** A lost login or a spent quota stops every worker alike, so the rest of a batch is not thrown at it. */
const BLOCKED_IN_A_ROW = 3;
/** With more items than this, whoever mends a failure of the whole is told only the failure. */
const MOST_REPAIR_ITEMS = 200;

/** Takes every chunk as far as it goes, and verifies the merged result. Null when no work stands, or the run was stopped. */
export async function runBatch(job: Job, crew: Crew): Promise<Verification | null> {
  let blockedInARow = 0;
  const drive = ({ number }: Chunk): Promise<Chunk> =>
    job.workshop.withBench(async (bench) => {
      const current = (): Chunk => job.chunks[number - 1] as Chunk;
      for (let made: Made | null = null; current().status === 'pending'; ) {
        made = await makeAttempt(job, crew, bench, current(), made);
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
    await inParallel(job, drive);
    if (job.signal.aborted || job.chunks.every(({ answers }) => answers.length === 0)) return null;
    const tree = await mergeChunks(job, drive);
    if (!job.halt && job.chunks.some(({ status }) => status === 'pending')) continue;
    const verification = await verifyMerged(job, tree);
    if (job.signal.aborted) return null;
    if (!job.context.ledger.transaction(() => followMerge(job, verification))) return verification;
  }
}

/** A failure of Waybill's own lets the attempts under way finish, since they are paid for, and starts no more. */
async function inParallel(job: Job, drive: (chunk: Chunk) => Promise<Chunk>): Promise<void> {
  const errors: unknown[] = [];
  const guarded = (chunk: Chunk): Promise<unknown> =>
    drive(chunk).catch((error: unknown) => {
      errors.push(error);
      job.halt ??= { reason: 'Waybill failed', needsPerson: false };
    });
  const pending = (): Chunk[] => job.chunks.filter(({ status }) => status === 'pending');
  // A chunk that splits adds one.
  while (pending().length > 0 && !job.halt && !job.signal.aborted)
    await pMap(pending(), guarded, { concurrency: job.plan.options.parallel });
  if (errors.length > 0) throw errors[0];
}

/** Settles what waited for the merge. True when that leaves more to do. */
function followMerge(job: Job, { tree, judgement, itemized }: Verification): boolean {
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
