// Merges the chunks' work into one tree, and verifies that tree.

import { mentionsItem, readsReport } from '../core/contract/shell.js';
import { type CheckRun, passed, runsOf } from '../core/verdict/evidence.js';
import type { Judgement } from '../core/verdict/judge.js';
import { assessWork } from '../evidence/assess.js';
import type { CheckOptions } from '../evidence/check.js';
import { refusals } from '../evidence/freeze.js';
import { runGuard } from '../evidence/guard.js';
import type { Inspected } from '../evidence/inspect.js';
import { type Moves, runFollowing } from '../evidence/moved-items.js';
import { attempts } from '../ledger/attempts.js';
import { type Change, changesBetween } from '../system/tree-diff.js';
import { foldersOf } from '../tree/entry.js';
import { type Chunk, redoneOn } from './chunk.js';
import { checkOptions, type Job, setUp, storeChunk } from './job.js';
import type { Lease } from './tree/pool.js';
import { mergeTrees, withChanges } from './tree/trees.js';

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
  inspection: Inspected;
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
      if (byAnswer && isSound(found) && !found.setup?.failures.length)
        found.check = await checkAll(job, { root, moves: found.moves }, options);
      return [];
    };
    const { judgement, inspection } = await assessWork(
      { ...frozen, contract },
      // No worker speaks here, so there is no report to hold against the items.
      { ending: { kind: 'whole' }, answer: 'merged', toolLog: null, items: [] },
      {
        root,
        base: plan.snapshot,
        tree,
        shared: false,
        checked: frozen.items,
        checkedAnswer: wholeAnswer(job),
        partial: true,
        tryBefore: (command) => tryBeforeTheWork(job, command),
        amend,
      },
      options,
    );
    const { check } = inspection;
    const sound = isSound(inspection) && runsOf(inspection).every(([key, run]) => key === 'check' || passed(run));
    return {
      tree,
      judgement,
      inspection,
      itemized: sound && check?.perItem === true && check.error === null,
    };
  });
}

/** Runs a guard on the project as it was at dispatch, in a worktree of its own. */
export function tryBeforeTheWork(job: Job, command: string): Promise<CheckRun> {
  const { frozen, source } = job;
  return job.pool.withLease(async (lease) => {
    await lease.worktree.checkOut(source, source.commit);
    const { root } = lease.worktree;
    const options = optionsFor(job, lease);
    await setUp(frozen, root, options);
    return runGuard(command, { frozen, root, items: frozen.items, report: '' }, options);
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
export async function checkAll(
  job: Job,
  { root, moves, items = job.frozen.items }: { root: string; moves: Moves; items?: string[] },
  options: CheckOptions,
): Promise<CheckRun> {
  const { check: command = '' } = job.frozen.contract;
  const { frozen } = job;
  if (!checksEachAnswer(job))
    return runFollowing(command, { frozen, root, items, report: wholeAnswer(job) }, moves, options);
  const all: CheckRun = { command, perItem: true, items: items.length, failures: [], error: null };
  const unanswered = new Set(items);
  for (const answer of answersOf(job)) {
    const own = answer.items.filter((item) => unanswered.delete(item));
    const { failures, error } = await runFollowing(
      command,
      { frozen, root, items: own, report: answer.text },
      moves,
      options,
    );
    all.failures.push(...failures);
    all.error ??= error;
  }
  for (const item of unanswered) all.failures.push({ item, exitCode: 1, output: '' });
  return all;
}

export function optionsFor({ id, context, chunks, plan, signal }: Job, lease: Lease): CheckOptions {
  const workers = context.ledger
    .all<{ worker: string }>('SELECT DISTINCT worker FROM attempts WHERE dispatchId = ?', id)
    .map(({ worker }) => worker);
  const seconds = plan.options.checkTimeoutSeconds * chunks.length;
  return checkOptions(lease, { policy: context.inForce.policy, workers, seconds, signal });
}
