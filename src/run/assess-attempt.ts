// Judges what a worker left in its worktree, and works out what of that stands.

import { join, posix } from 'node:path';
import { readsReport } from '../core/contract/shell.js';
import { isWaybillError } from '../core/errors.js';
import type { CheckRun } from '../core/verdict/evidence.js';
import type { Judgement } from '../core/verdict/judge.js';
import type { WorkResult } from '../core/worker.js';
import { assessWork } from '../evidence/assess.js';
import type { Inspected } from '../evidence/inspect.js';
import { shownName } from '../system/file-names.js';
import { type Change, changesBetween, isAdded } from '../system/tree-diff.js';
import type { Chunk, Judged } from './chunk.js';
import { attemptOptions, type Job } from './job.js';
import { tryBeforeTheWork } from './merge.js';
import { straysAmong } from './strays.js';
import type { Lease } from './tree/pool.js';
import { undone, withChanges } from './tree/trees.js';

export interface AssessedAttempt extends Pick<Judged, 'judgement' | 'deferred' | 'tree' | 'proven' | 'strays'> {
  /** The judgement that goes on the ledger, which excuses what may be waiting for other chunks. */
  recorded: Judgement;
}

/** `given` are the items that the worker was to report on. What `setup` made, and stray files, are no part of its work. */
export async function assessAttempt(
  job: Job,
  chunk: Chunk,
  lease: Lease,
  result: WorkResult,
  given: string[],
): Promise<AssessedAttempt> {
  const { frozen, source, plan } = job;
  const { worktree } = lease;
  // The assessment says why, if the tree can't be read.
  const left = await worktree.snapshot().catch((error: unknown) => {
    if (!isWaybillError(error)) throw error;
  });
  if (!left) return assess(job, chunk, lease, result, { given });
  const changes = await changesBetween(source.store, chunk.start, left);
  const fromSetup = new Map(worktree.setupChanges.map(({ path, after }) => [path, after]));
  const isFromSetup = ({ path, after }: Change): boolean => fromSetup.get(path) === after;
  const strays = straysAmong(
    changes.filter((change) => !isFromSetup(change)),
    frozen,
    plan.task,
    worktree.root,
  );

  const without = async (dropped: Change[]): Promise<AssessedAttempt> => {
    const tree = await withChanges(source.store, left, [...changes.filter(isFromSetup), ...dropped].map(undone));
    // A `setup` runs again on the work, and may count on a fresh tree.
    if (frozen.contract.setup || strays.length > 0) await worktree.checkOut(source, tree, !frozen.contract.setup);
    return assess(job, chunk, lease, result, { given, tree });
  };
  const tidy = { ...(await without(strays)), strays: strays.map(({ path }) => shownName(path)) };
  const failures = ({ judgement }: AssessedAttempt): number =>
    judgement.ran.reduce((sum, { failed }) => sum + failed, 0);
  if (strays.length === 0 || failures(tidy) === 0) return tidy;
  // A file that the checks need is no stray, whatever its name.
  const whole = await without([]);
  return failures(whole) < failures(tidy) ? whole : tidy;
}

async function assess(
  job: Job,
  chunk: Chunk,
  lease: Lease,
  { ending, answer, toolLog }: WorkResult,
  { given, tree: taken }: { given: string[]; tree?: string },
): Promise<AssessedAttempt> {
  const { frozen, plan } = job;
  const { root } = lease.worktree;
  const own = new Set(chunk.items);
  const fileItems = frozen.fileItems.filter((item) => own.has(item));
  // A worker can break an item that was done before it. An answer, though, speaks only for the items that it was given.
  const checked = readsReport(frozen.contract.check) ? given : chunk.items;
  // The slow guard waits for the merge, unless this chunk is there to mend the merged result.
  const contract = chunk.repair ? frozen.contract : { ...frozen.contract, finalGuard: undefined };
  const tryBefore = (command: string): Promise<CheckRun> => tryBeforeTheWork(job, command);
  const citedFrom = plan.hasContract ? undefined : join(root, frozen.cwd);
  const {
    judgement: found,
    inspection,
    withSiblings,
  } = await assessWork(
    { ...frozen, contract, fileItems },
    { ending, answer, toolLog, items: given },
    { root, base: chunk.base, tree: taken, shared: false, checked, citedFrom, tryBefore },
    attemptOptions(job, lease, chunk.worker),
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
  { check, tree, moves }: Inspected,
  files: ReadonlySet<string>,
): Promise<Judged['proven']> {
  if (verdict === 'accepted' || !tree || !check?.perItem || check.error || violations.length > 0) return null;
  const failed = new Set(failing);
  const items = chunk.owed.filter((item) => !failed.has(item));
  if (items.length === 0) return null;
  const paths = failing
    .filter((item) => files.has(item))
    .flatMap((item) => [item, moves.get(item) ?? item])
    .map((name) => posix.join(frozen.cwd, name, '/'));
  const names = new Set(failing.filter((item) => !files.has(item)));
  const isOfFailing = (path: string): boolean =>
    paths.some((own) => `${path}/`.startsWith(own)) ||
    names.has(posix.relative(frozen.cwd, path)) ||
    names.has(posix.parse(path).name);
  // A file that was made for a failing item could pass its check for the next worker.
  const subjects = new Set(failing.map(subjectOf));
  for (const item of chunk.items) if (!failed.has(item)) subjects.delete(subjectOf(item));
  const isMadeForFailing = (change: Change): boolean => isAdded(change) && subjects.has(subjectOf(change.path));
  const theirs = (await changesBetween(source.store, chunk.base, tree)).filter(
    (change) => isOfFailing(change.path) || isMadeForFailing(change),
  );
  return { items, tree: await withChanges(source.store, tree, theirs.map(undone)) };
}

/** `cart` for `cart.js`, `cart.spec.ts`, `cart_test.go` and `test_cart.py`. */
function subjectOf(path: string): string {
  return posix.basename(path).replace(/^test_|(_test|_spec|Test)?(?<!^)\..*$/g, '');
}
