// Merges the chunks' work into one tree, and verifies that tree.

import { posix } from 'node:path';
import { mentionsItem, readsReport } from '../core/contract/shell.js';
import { seededRandom } from '../core/statistics/random.js';
import { type CheckRun, passed } from '../core/verdict/evidence.js';
import type { Judgement } from '../core/verdict/judge.js';
import { assessWork } from '../evidence/assess.js';
import { type CheckOptions, runCheck } from '../evidence/check.js';
import { refusals } from '../evidence/freeze.js';
import type { Inspected } from '../evidence/inspect.js';
import { attempts } from '../ledger/attempts.js';
import { shownName } from '../system/file-names.js';
import { foldersOf } from '../tree/entry.js';
import { type Chunk, redoneOn } from './chunk.js';
import { checkOptions, type Job, storeChunk } from './job.js';
import type { Lease } from './tree/pool.js';
import { type Change, changesBetween, mergeTrees, undone, withChanges } from './tree/trees.js';

/**
 * One tree with every chunk's standing work. Chunks that share a file are merged line by line. One that conflicts all the
 * same is done again by `redo` on top of the others, where it can't conflict.
 */
export async function mergeChunks(job: Job, redo: (chunk: Chunk) => Promise<Chunk>): Promise<string> {
  const { store } = job.source;
  const { snapshot } = job.plan;
  const ordered = job.chunks.filter(({ base, kept }) => kept !== base).sort((a, b) => a.order - b.order);
  const [only] = ordered;
  if (only?.base === snapshot && ordered.length === 1) return only.kept;

  // Most chunks touch only files of their own, and all of those go in at once.
  const taken = new Map<string, Change>();
  const folders = new Set<string>();
  const sharing: Chunk[] = [];
  for (const chunk of ordered) {
    const changes = await changesBetween(store, chunk.base, chunk.kept);
    const meets = ({ path }: Change): boolean =>
      folders.has(path) || [path, ...foldersOf(path)].some((each) => taken.has(each));
    if (chunk.base !== snapshot || changes.some(meets)) {
      sharing.push(chunk);
      continue;
    }
    for (const change of changes) {
      taken.set(change.path, change);
      for (const folder of foldersOf(change.path)) folders.add(folder);
    }
  }

  let tree = await withChanges(store, snapshot, [...taken.values()]);
  const conflicting: Chunk[] = [];
  for (const chunk of sharing) {
    const merge = await mergeTrees(store, chunk.base, tree, chunk.kept);
    if ('tree' in merge) tree = merge.tree;
    else conflicting.push(chunk);
  }
  for (const chunk of conflicting) {
    const again = redoneOn(chunk, tree, lastOrder(job) + 1);
    storeChunk(job, again);
    tree = (await redo(again)).kept;
  }
  return tree;
}

export function lastOrder({ chunks }: Job): number {
  return chunks.reduce((last, { order }) => Math.max(last, order), 0);
}

/** What the merged result came to. */
export interface MergedResult {
  tree: string;
  judgement: Judgement;
  /** Each item passed or failed by itself, and nothing else is wrong: the items that pass can be applied. */
  itemized: boolean;
}

export interface StandingAnswer {
  text: string;
  items: string[];
}

/** The answers that stand, each with the items that it was accepted for. */
export function answersOf({ chunks, context }: Job): StandingAnswer[] {
  return chunks
    .flatMap(({ answers }) => answers)
    .map(({ attempt, items }) => ({ text: attempts.get(context.ledger, attempt)?.report ?? '', items }));
}

/**
 * Checks the merged tree on every item, in a clean worktree. Only this accepts a run: a chunk may have passed by a file
 * that no patch carries, or been broken by another chunk.
 */
export function verifyMerged(job: Job, tree: string): Promise<MergedResult> {
  const { frozen, plan } = job;
  return job.pool.withLease(async (lease) => {
    await lease.worktree.checkOut(job.source, tree);
    const { root } = lease.worktree;
    const options = optionsFor(job, lease);
    const byAnswer = checksEachAnswer(job) && !frozen.skipped.check && !refusals(frozen, root).check;
    const contract = byAnswer ? { ...frozen.contract, check: undefined } : frozen.contract;
    const amend = async (found: Inspected): Promise<string[]> => {
      if (byAnswer && isSound(found)) found.check = await checkAll(job, root, options);
      return [];
    };
    const { judgement, inspection } = await assessWork(
      { ...frozen, contract },
      // No worker speaks here, so there is no report to hold against the items.
      { ending: { kind: 'whole' }, answer: 'merged', toolLog: null, items: [] },
      { root, base: plan.snapshot, shared: false, checked: frozen.items, checkedAnswer: wholeAnswer(job), amend },
      options,
    );
    const { check, guard } = inspection;
    const sound = isSound(inspection);
    return {
      tree,
      judgement,
      itemized: sound && check?.perItem === true && check.error === null && (guard === null || passed(guard)),
    };
  });
}

/** Reverts one changed file of accepted work, drawn at random. Returns its path if the check does not notice. */
export async function unnoticedRevert(job: Job, tree: string): Promise<string | null> {
  const { frozen, source } = job;
  const [change] = seededRandom(job.id).sample(await changesBetween(source.store, job.plan.snapshot, tree), 1);
  if (!change) return null;
  return job.pool.withLease(async (lease) => {
    await lease.worktree.checkOut(source, await withChanges(source.store, tree, [undone(change)]));
    const { root } = lease.worktree;
    const options = optionsFor(job, lease);
    // The file's own item is the likeliest to notice, and spares a pass over all the others.
    const own = frozen.items.filter((item) => posix.join(frozen.cwd, item) === change.path);
    const quick = own.length > 0 && mentionsItem(frozen.contract.check ?? '');
    if (quick && !passed(await checkAll(job, root, options, own))) return null;
    return passed(await checkAll(job, root, options)) ? shownName(change.path) : null;
  });
}

function isSound({ violations, doubts, weakened }: Inspected): boolean {
  return (
    violations.length === 0 &&
    doubts.length === 0 &&
    weakened.every(({ refutes, item }) => !refutes || item !== undefined)
  );
}

function checksEachAnswer({ frozen: { contract } }: Job): boolean {
  return readsReport(contract.check) && mentionsItem(contract.check ?? '');
}

function wholeAnswer(job: Job): string {
  const { check, guard } = job.frozen.contract;
  const answers = readsReport(`${check} ${guard}`) ? answersOf(job) : [];
  return answers.map(({ text }) => text).join('\n\n');
}

/** Where the check reads the answer, each item is held to the one that it was accepted from. */
async function checkAll(job: Job, root: string, options: CheckOptions, items = job.frozen.items): Promise<CheckRun> {
  const { check: command = '' } = job.frozen.contract;
  const { frozen } = job;
  if (!checksEachAnswer(job)) return runCheck(command, { frozen, root, items, report: wholeAnswer(job) }, options);
  const all: CheckRun = { command, perItem: true, items: items.length, failures: [], error: null };
  const unanswered = new Set(items);
  for (const answer of answersOf(job)) {
    const own = answer.items.filter((item) => unanswered.delete(item));
    const { failures, error } = await runCheck(command, { frozen, root, items: own, report: answer.text }, options);
    all.failures.push(...failures);
    all.error ??= error;
  }
  for (const item of unanswered) all.failures.push({ item, exitCode: 1, output: '' });
  return all;
}

function optionsFor({ id, pool, context, chunks, plan, signal }: Job, lease: Lease): CheckOptions {
  const workers = context.ledger
    .all<{ worker: string }>('SELECT DISTINCT worker FROM attempts WHERE dispatchId = ?', id)
    .map(({ worker }) => worker);
  const seconds = plan.options.checkTimeoutSeconds * chunks.length;
  return checkOptions(pool, lease, { policy: context.inForce.policy, workers, seconds, signal });
}
