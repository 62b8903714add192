// Judges a run's kept work again, under a corrected contract and on the project as it is now. No worker starts.
import { appendFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { WaybillError } from '../../core/errors.js';
import { listSome } from '../../core/text.js';
import type { Context } from '../../dispatch/context.js';
import { amendDispatch, finishDispatch } from '../../dispatch/lifecycle.js';
import { fingerprintOf } from '../../dispatch/same-work.js';
import { type Frozen, isCheckable } from '../../evidence/freeze.js';
import { type AttemptRow, attemptsOf } from '../../ledger/attempts.js';
import { briefs, dispatches } from '../../ledger/dispatches.js';
import { type Ledger, runFolder } from '../../ledger/ledger.js';
import { shownName } from '../../system/file-names.js';
import { projectRoot } from '../../system/project.js';
import { findDependencies } from '../../tree/dependencies.js';
import { type Chunk, newChunk } from '../chunk.js';
import { keepUnresolved } from '../finish.js';
import type { Job } from '../job.js';
import { type MergedResult, verifyMerged } from '../merge.js';
import { freezeWork } from '../plan.js';
import { unlessBlind, unnoticedRevert } from '../proofs.js';
import { type RunRequest, submissionOf, workOf } from '../request.js';
import { findRun, isRunning, optionsOf, type RunOutcome, type RunRow, runs, sweepKilledRuns } from '../state.js';
import { keepOriginals, objectsOfRun } from '../tree/patch.js';
import { WorktreePool } from '../tree/pool.js';
import { createStore, storeAt } from '../tree/store.js';
import { type Repository, sizeOfChange, withChanges, writePatch } from '../tree/trees.js';
import { tryInWorktree } from '../trial.js';
import { failureOf, unresolvedOf } from '../verdict.js';
import { type Kept, usablePatch } from './kept.js';
import { entriesIn, mergePatch } from './merge-patch.js';

export interface RejudgeRequest extends Pick<RunRequest, 'cwd' | 'author' | 'signal' | 'checkTimeoutSeconds'> {
  contract: { file: string } | { text: string };
  /** Counts from 1, as `log` shows them. */
  attempt?: number;
  /** Added to the contract's own. */
  permit?: readonly string[];
}

export interface Rejudged extends Pick<MergedResult, 'judgement' | 'inspection'> {
  dispatchId: string;
  /** The tree that the work was laid on. */
  base: string;
  /** The verdict that the dispatch had. */
  earlier: string;
  /** The dispatch now has this verdict, and this work as its result. */
  recorded: boolean;
  weakCheck: string | null;
}

type Finished = RunRow & { outcome: RunOutcome };

/** Touches no file of the user's. A fault in the contract is thrown, as at the start of a run. */
export async function rejudgeKept(context: Context, id: string, request: RejudgeRequest): Promise<Rejudged> {
  const { ledger, inForce } = context;
  const { signal = new AbortController().signal } = request;
  await sweepKilledRuns(ledger);
  const run = finishedRun(ledger, id, projectRoot(request.cwd));
  const { dispatchId } = run;
  const listed = await freezeCorrected(context, request);
  const kept = workToJudge(ledger, run, listed, request.attempt);
  const rows = attemptsOf(ledger, dispatchId);
  const pool = new WorktreePool(context.env);
  try {
    const store = storeAt(join(pool.folder, 'git'), pool.env);
    const dependencies = await findDependencies(listed.root, pool.env);
    const { snapshot, commit } = await createStore(store, dependencies);
    const source = { store, dependencies, commit };
    const tree = await withKept(store, snapshot, kept, runFolder(ledger, dispatchId));

    const seconds = optionsOf(request, run.plan.options).checkTimeoutSeconds * (run.outcome.counts.chunks || 1);
    const workers = rows.flatMap(({ worker }) => worker ?? []);
    const trial = await tryInWorktree(listed, source, pool, { policy: inForce.policy, workers, seconds, signal });
    for (const notice of trial.notices) context.tellUser(`${notice}.`);
    const frozen = { ...trial.frozen, snapshot };
    const plan = { ...run.plan, snapshot, commit, options: { ...run.plan.options, checkTimeoutSeconds: seconds } };
    const answering = request.attempt ? rows.slice(0, request.attempt) : rows;
    const chunks = [chunkOf(frozen, snapshot, answering)];
    const idle = { halt: null, sampling: false, rungs: new Map(), onChange() {} };
    const job: Job = { id: dispatchId, context, frozen, plan, source, pool, chunks, signal, ...idle };

    const merged = await unlessBlind(job, await verifyMerged(job, tree));
    const { judgement, inspection } = merged;
    const accepted = judgement.verdict === 'accepted';
    const weakCheck = accepted ? await unnoticedRevert(job, merged) : null;
    signal.throwIfAborted();
    const earlier = dispatches.get(ledger, dispatchId)?.verdict ?? 'unknown';
    // Work that fails takes the place of no result, but a result that fails loses its verdict.
    const recorded = accepted || (judgement.verdict !== 'blocked' && kept.every(({ row }) => !row));
    if (recorded) await record(job, merged, { earlier, weakCheck });
    return { dispatchId, base: snapshot, earlier, recorded, judgement, inspection, weakCheck };
  } finally {
    await pool.close();
  }
}

function finishedRun(ledger: Ledger, named: string, root: string): Finished {
  const run = findRun(ledger, named);
  const { dispatchId: id, outcome } = run;
  const project = dispatches.get(ledger, id)?.project;
  if (project !== root)
    throw new WaybillError(`dispatch ${id} belongs to another project`, { hint: `Verify it from ${project}.` });
  if (isRunning(run)) throw new WaybillError(`dispatch ${id} is still running`, { code: 'blocked' });
  if (run.resumable || !outcome)
    throw new WaybillError(`dispatch ${id} has not ended`, { hint: `\`waybill run --resume ${id}\` finishes it.` });
  return { ...run, outcome };
}

async function freezeCorrected(context: Context, request: RejudgeRequest): Promise<Frozen> {
  const submission = submissionOf(context, { ...request, work: request.contract });
  const work = workOf(submission);
  if (work.declaration.kind !== 'contract')
    throw new WaybillError('only a contract can be verified', { hint: 'Give `step`, `output` and `check`.' });
  const permit = request.permit && { permit: [...(work.contract.permit ?? []), ...request.permit] };
  return freezeWork(context, submission, { ...work, contract: { ...work.contract, ...permit } });
}

/** A run's result lacks the chunks that failed, perhaps only by the contract's fault, so their last patches join it. */
function workToJudge(ledger: Ledger, { dispatchId, outcome }: Finished, { items }: Frozen, attempt?: number): Kept[] {
  const open = new Set(outcome.unresolved.map(({ item }) => item));
  const isWhole = outcome.rejudged || (outcome.patch && !items.some((item) => open.has(item)));
  if (attempt !== undefined || isWhole) return [usablePatch(ledger, dispatchId, { attempt })];
  const rows = attemptsOf(ledger, dispatchId);
  // A later number is the chunk that was to mend the merged result.
  const failed = rows.filter(({ next, chunk }) => next === 'person' && (chunk ?? 1) <= outcome.counts.chunks);
  const attempts = failed
    .map((last) => rows.findLastIndex(({ chunk, patch }) => patch && (chunk ?? 1) === (last.chunk ?? 1)) + 1)
    .filter(Boolean);
  const named = outcome.patch || attempts.length === 0 ? [...attempts, undefined] : attempts;
  return named.map((each) => usablePatch(ledger, dispatchId, { attempt: each }));
}

/** The snapshot with the patches merged in. Where two of them disagree the first stands, and the checks have the last word. */
async function withKept(store: Repository, snapshot: string, kept: readonly Kept[], folder: string): Promise<string> {
  for (const each of objectsOfRun(folder))
    appendFileSync(join(store.cwd, 'objects/info/alternates'), `${join(each, 'objects')}\n`);
  const taken = new Set<string>();
  let tree = snapshot;
  for (const { files, dispatchId, run } of kept) {
    const { changes, collisions } = await mergePatch(store, files, await entriesIn(store, tree));
    const edited = collisions.filter((path) => !taken.has(path)).map(shownName);
    const isHeld = tree === snapshot && changes.length + edited.length === 0;
    if (isHeld || run.outcome?.applied || run.outcome?.left)
      throw new WaybillError(`the working tree holds work of dispatch ${dispatchId} already`, {
        hint: `Take it back with \`waybill undo ${dispatchId}\`, or leave out --dispatch to judge the tree itself.`,
      });
    if (edited.length > 0)
      throw new WaybillError(`the patch conflicts with newer edits in ${listSome(edited, 5)}`, {
        hint: 'Set those edits aside, and try again.',
      });
    for (const { path } of changes) taken.add(path);
    tree = await withChanges(store, tree, changes);
  }
  return tree;
}

/** All of the work as one chunk that owes nothing. A check that reads the answer gets each item's latest. */
function chunkOf({ items }: Frozen, base: string, rows: readonly AttemptRow[]): Chunk {
  const answered = new Set<string>();
  const answers: Chunk['answers'] = [];
  for (const row of rows.filter(({ report }) => report).reverse()) {
    const own = (row.items ?? items).filter((item) => !answered.has(item));
    for (const item of own) answered.add(item);
    if (own.length > 0 || answers.length === 0) answers.unshift({ attempt: row.id, items: own });
  }
  return { ...newChunk({ number: 1, items, rows: null, worker: '', base, alone: true }), owed: [], answers };
}

/** The attempts keep their verdicts and their patches: those were true under the contract that the workers had. */
async function record(
  job: Job,
  merged: MergedResult,
  { earlier, weakCheck }: Pick<Rejudged, 'earlier' | 'weakCheck'>,
): Promise<void> {
  const { id, context, frozen, plan, source } = job;
  const { ledger } = context;
  const { verdict, reason, notes } = merged.judgement;
  const folder = runFolder(ledger, id);
  const patch = join(folder, `judged-${merged.tree.slice(0, 12)}.patch`);
  await writePatch(source.store, plan.snapshot, merged.tree, `${patch}.part`);
  renameSync(`${patch}.part`, patch);
  await keepOriginals(source.store, folder);
  const { files: changedFiles, ...lines } = await sizeOfChange(source.store, plan.snapshot, merged.tree);
  const unresolved = unresolvedOf(job, merged);
  const items = frozen.items.length;
  const counts = {
    items,
    alreadyDone: frozen.alreadyDone.length,
    accepted: items - unresolved.length,
    unresolved: unresolved.length,
  };
  const unresolvedFile = keepUnresolved(job, unresolved);
  ledger.transaction(() => {
    const { branch: _earlierEvidence, ...before } = findRun(ledger, id).outcome as RunOutcome;
    const outcome: RunOutcome = {
      ...before,
      patch,
      changedFiles,
      lines,
      unresolved,
      unresolvedFile,
      weakCheck,
      failure: failureOf(job, merged, unresolved),
      notes,
      conflict: null,
      blocked: false,
      counts: { ...before.counts, ...counts },
      rejudged: { first: before.rejudged?.first ?? earlier, snapshot: plan.snapshot },
    };
    runs.update(ledger, id, { outcome });
    briefs.update(ledger, id, { frozen });
    amendDispatch(ledger, id, { fingerprint: fingerprintOf(frozen.contract), checkable: isCheckable(frozen), items });
    const next = verdict === 'refuted' ? 'person' : 'none';
    finishDispatch(ledger, id, { verdict, next, reason: `under a corrected contract, ${reason}` });
  });
}
