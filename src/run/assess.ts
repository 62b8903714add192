import { join, posix } from 'node:path';
import { readsReport } from '../core/contract/shell.js';
import type { Judgement } from '../core/verdict/judge.js';
import type { WorkResult } from '../core/worker.js';
import { assessWork } from '../evidence/assess.js';
import type { Inspected } from '../evidence/inspect.js';
import type { Chunk, Turn } from './chunk.js';
import { checkOptions, type Job } from './job.js';
import { changesBetween, undone, withChanges } from './tree/trees.js';
import type { Bench } from './workshop.js';

export interface Assessment extends Pick<Turn, 'judgement' | 'deferred' | 'tree' | 'proven'> {
  /** The judgement that goes on the ledger, which excuses what may be waiting for other chunks. */
  recorded: Judgement;
}

/** Gathers the evidence on the work in the bench's worktree, and judges it. `given` are the items that it was to report on. */
export async function assess(
  job: Job,
  chunk: Chunk,
  bench: Bench,
  { ending, answer, toolLog }: WorkResult,
  given: string[],
): Promise<Assessment> {
  const { frozen, plan, context, signal } = job;
  const { root } = bench.worktree;
  const own = new Set(chunk.items);
  const fileItems = frozen.fileItems.filter((item) => own.has(item));
  // A worker can break an item that was done before it. An answer, though, speaks only for the items that it was given.
  const checked = readsReport(frozen.contract.check) ? given : chunk.items;
  const seconds = plan.options.checkTimeoutSeconds;
  const citedFrom = plan.hasContract ? undefined : join(root, frozen.cwd);
  const {
    judgement: found,
    inspection,
    withSiblings,
  } = await assessWork(
    { ...frozen, fileItems },
    { ending, answer, toolLog, items: given },
    { root, base: chunk.base, shared: false, checked, citedFrom },
    checkOptions(job.workshop, bench, { policy: context.inForce.policy, workers: [chunk.worker], seconds, signal }),
  );
  const tree = inspection.tree ?? chunk.start;
  const strict = judgeReadable(found, inspection);
  const excused = chunk.alone ? strict : judgeReadable(withSiblings(), inspection);
  const deferred = excused.awaitsSibling && strict.verdict === 'refuted';
  if (deferred) {
    const reason = 'it fails a command over the whole tree, which runs again once the chunks are merged';
    return { judgement: strict, recorded: { ...excused, reason }, deferred, tree, proven: null };
  }
  const judgement = excused.awaitsSibling ? strict : excused;
  const proven = await provenPart(job, chunk, judgement, inspection, new Set(fileItems));
  return { judgement, recorded: judgement, deferred, tree, proven };
}

/** With no snapshot there is no patch, so nothing of the attempt can stand. */
function judgeReadable(judgement: Judgement, { tree, doubts }: Inspected): Judgement {
  return tree ? judgement : { ...judgement, verdict: 'blocked', reason: doubts.join('; '), awaitsSibling: false };
}

/** What stands of a failed attempt: the items that pass their own check, without the files of those that don't. */
async function provenPart(
  { frozen, source }: Job,
  chunk: Chunk,
  { verdict, failing, violations }: Judgement,
  { check, tree }: Inspected,
  files: ReadonlySet<string>,
): Promise<Turn['proven']> {
  if (verdict === 'accepted' || !tree || !check?.perItem || check.error || violations.length > 0) return null;
  const failed = new Set(failing);
  const items = chunk.owed.filter((item) => !failed.has(item));
  if (items.length === 0) return null;
  const paths = failing.filter((item) => files.has(item)).map((item) => posix.join(frozen.cwd, item, '/'));
  const names = new Set(failing.filter((item) => !files.has(item)));
  const isOfFailing = (path: string): boolean =>
    paths.some((own) => `${path}/`.startsWith(own)) ||
    names.has(posix.relative(frozen.cwd, path)) ||
    names.has(posix.parse(path).name);
  const theirs = (await changesBetween(source.store, chunk.base, tree)).filter(({ path }) => isOfFailing(path));
  return { items, tree: await withChanges(source.store, tree, theirs.map(undone)) };
}
