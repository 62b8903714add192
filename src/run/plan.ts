// All that comes before a worker: the contract is frozen and probed, and the rules are asked. A dry run ends here.

import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Contract } from '../core/contract/schema.js';
import { mentionsItem, readsReport } from '../core/contract/shell.js';
import { effortOf } from '../core/effort.js';
import { WaybillError } from '../core/errors.js';
import type { DispatchFacts } from '../core/policy/facts.js';
import type { GateDecision } from '../core/policy/gate.js';
import { modelOf } from '../core/policy/ladder.js';
import { RESERVE } from '../core/policy/quota.js';
import { count, listSome } from '../core/text.js';
import type { Action, WorkClass } from '../core/vocabulary.js';
import type { Context } from '../dispatch/context.js';
import { factsOfRun, foresee } from '../dispatch/facts.js';
import { earlierSendings, fingerprintOf, frozenOf, waitingRefusal } from '../dispatch/same-work.js';
import { describeSkipped, type Frozen, freezeContract, isCheckable } from '../evidence/freeze.js';
import { describeLinks, pathOutside } from '../evidence/items.js';
import type { DispatchRow } from '../ledger/dispatches.js';
import type { Ledger } from '../ledger/ledger.js';
import { newId } from '../ledger/table.js';
import { isInside, projectRoot, realPath } from '../system/project.js';
import { findDependencies } from '../tree/dependencies.js';
import { recoverTrees } from '../tree/journal.js';
import { removeExpired } from '../tree/retention.js';
import { splitEvenly } from './chunk.js';
import { type RunRequest, type Submission, submissionOf, type Work, workOf } from './request.js';
import { describeShort, HOW_TO_GO_ON, Roster } from './roster.js';
import { firstWorker, routeFrom, type Start, startOf } from './route.js';
import { splitOffSample } from './sample.js';
import { isRunning, optionsOf, RUNS_OF_PROJECT, runs } from './state.js';
import { WorktreePool } from './tree/pool.js';
import { createStore, storeAt } from './tree/store.js';
import type { Source } from './tree/worktree.js';
import { tryInWorktree } from './trial.js';

const CHUNK_SIZE = 50;

export interface Proposal {
  id: string;
  request: RunRequest;
  submission: Submission;
  work: Work;
  start: Start;
}

/** All that is known before a worker starts. */
export interface Preflight {
  frozen: Frozen;
  source: Source & { snapshot: string };
  facts: DispatchFacts;
  decision: GateDecision;
  /** The same, or a denial if a limit is reached now. */
  limited: GateDecision;
  /** The items of each chunk. */
  parts: string[][];
  /** How many of the first chunks are the sample. */
  sampled: number;
  refusal: { rule: string; message: string } | undefined;
  /** What quota does to the first attempt, for a dry run. A run says it when it happens. */
  shortage: string | null;
  notices: string[];
}

/** Freezes the contract, probes it and asks the rules. Records nothing. A fault is thrown as `bad-input`. */
export async function preflight(
  context: Context,
  proposal: Proposal,
  pool: WorktreePool,
  store: string,
): Promise<Preflight> {
  const { id, request, submission, work, start } = proposal;
  const { policy } = context.inForce;
  const listed = await freezeWork(context, submission, work);
  const source = await openSource(listed.root, store, pool);
  const decide = async (frozen: Frozen): Promise<Pick<Preflight, 'facts' | 'decision' | 'limited'>> => {
    const own = {
      checkable: isCheckable(frozen),
      items: frozen.items.length,
      description: work.description,
      prompt: submission.text,
      model: modelOf(policy, start.worker) ?? undefined,
      modelNamed: start.named,
      effort: effortOf(policy.workers[start.worker]) ?? undefined,
    };
    const facts = factsOfRun(work.declaration, own, submission.takenOver);
    return { facts, ...(await foresee(context, id, facts, start)) };
  };

  const workers = [firstWorker(policy, start, (await decide(listed)).decision)];
  const seconds = optionsOf(request).checkTimeoutSeconds * Math.ceil(listed.items.length / CHUNK_SIZE || 1);
  if (request.sample && listed.items.length === 0)
    throw new WaybillError('a sample is taken from `items`, and this contract has none', {
      hint: 'For a single task, use --no-apply.',
    });
  const trial = await tryInWorktree(listed, source, pool, { policy, workers, seconds, signal: request.signal });
  const frozen = { ...trial.frozen, snapshot: source.snapshot };

  const earlier = work.declaration.kind === 'contract' ? earlierSendings(context.ledger, frozen) : [];
  const waiting = earlier.find(({ next }) => next === 'person');
  const latest = runs.get(context.ledger, latestRunOf(context.ledger, frozen.root, frozen.contract));
  const stopped = latest?.resumable && !isRunning(latest) && latest.dispatchId;
  const refusal = waiting && refusalOfSameWork(context.ledger, waiting, frozen, submission);
  if (refusal && runs.get(context.ledger, waiting.id)?.resumable)
    refusal.message += ` \`waybill run --resume ${waiting.id}\` goes on with it.`;

  const { check } = frozen.contract;
  // One answer to one check can't be put together from parts.
  const indivisible = readsReport(check) && !mentionsItem(check ?? '');
  const size = request.chunkSize ?? (indivisible ? Number.POSITIVE_INFINITY : CHUNK_SIZE);
  const groups = request.sample ? splitOffSample(frozen.items, request.sample) : [frozen.items];
  const [first = [], rest = []] = groups.map((items) => splitEvenly(items, size));
  const notices = [
    ...describeSkipped(frozen.skipped),
    start.skipped.length > 0 &&
      `${count(start.skipped.length, 'rung')} skipped, since an \`api\` worker can't edit: ${start.skipped.join(', ')}`,
    ...trial.notices,
    frozen.linksLeftOut && describeLinks(frozen.linksLeftOut),
    waiting &&
      !refusal &&
      `dispatch ${waiting.id} was an earlier try at this work. To close it: waybill resolve ${waiting.id}`,
    stopped &&
      `this starts afresh. Dispatch ${stopped} was the same work, and \`waybill run --resume ${stopped}\` would finish it`,
    doubtAboutDone(frozen),
  ].flatMap((notice) => (notice ? [`${notice}.`] : []));
  const decided = await decide(frozen);
  const quota = weighQuota(context, proposal, decided.decision);
  return {
    frozen,
    source,
    ...decided,
    parts: [...first, ...rest],
    sampled: request.sample ? first.length : 0,
    refusal: refusal ?? quota.refusal,
    shortage: quota.shortage,
    notices,
  };
}

/** A run that has no worker with quota, and is not to wait for one, is denied. */
function weighQuota(
  context: Context,
  { request, start }: Proposal,
  decision: GateDecision,
): Pick<Preflight, 'refusal' | 'shortage'> {
  const options = optionsOf(request);
  const rung = firstWorker(context.inForce.policy, start, decision);
  const { worker, short } = new Roster(context, options, start.canStart).pick(rung);
  if (short.length === 0 || decision.action === 'deny') return { refusal: undefined, shortage: null };
  const why = describeShort(short);
  if (!worker && !options.wait)
    return { refusal: { rule: RESERVE, message: `${why}. ${HOW_TO_GO_ON}.` }, shortage: null };
  return {
    refusal: undefined,
    shortage: `${why}, so ${worker ? `${worker} would take its place` : 'the run would wait'}.`,
  };
}

/** A person who has corrected the contract or the project may try again. A model may not. */
function refusalOfSameWork(
  ledger: Ledger,
  waiting: DispatchRow,
  frozen: Frozen,
  { byModel }: Submission,
): Preflight['refusal'] {
  const refusal = waitingRefusal(waiting);
  if (byModel) return refusal;
  const { id, reason } = waiting;
  const { contract, snapshot } = frozenOf(ledger, id) ?? {};
  if (!isDeepStrictEqual(contract, frozen.contract) || snapshot !== frozen.snapshot) return undefined;
  const message = `This work is dispatch ${id}, which waits for you: ${reason}. Neither the contract nor the project has changed since. Read \`waybill log ${id}\` and correct one of them, or close it with \`waybill resolve ${id}\` to try again as it is.`;
  return { ...refusal, message };
}

export function repositoryAround(cwd: string): string {
  const root = projectRoot(cwd);
  if (existsSync(join(root, '.git'))) return root;
  throw new WaybillError(`${root} is not in a git repository, and workers need a worktree`, {
    hint: 'Run `git init` in the project. No commit is needed.',
  });
}

export async function freezeWork(context: Context, submission: Submission, { contract }: Work): Promise<Frozen> {
  const { policy, file } = context.inForce;
  const { cwd, byModel } = submission;
  const root = projectRoot(cwd);
  const refuseStray = (path: string | undefined): void => {
    if (byModel && path !== undefined)
      throw new WaybillError(`\`${path}\` lies outside the project`, { hint: `Name only paths under ${root}.` });
  };
  // The hook lets such work go on unchecked, under the host's permissions. Here there are none to fall back on.
  const folder = realPath(resolve(cwd, contract.cwd ?? '.'));
  refuseStray(isInside(root, root, folder) ? undefined : folder);
  if (byModel && contract.items) refuseStray(pathOutside(contract.items, folder, root));
  await recoverTrees(context.ledger.home, context.env, context.tellUser);
  removeExpired(context.ledger);
  const ownFiles = [file, submission.file].flatMap((path) => path ?? []);
  const allow = byModel ? policy.checks.allow : null;
  const inspects = policy.inspect !== 'off';
  const frozen = await freezeContract(contract, {
    from: cwd,
    root,
    allow,
    allowEnv: policy.checks.env,
    inspects,
    ownFiles,
    env: context.env,
  });
  if (byModel) refuseStray(frozen.items.find((item) => !isInside(root, folder, item)));
  return frozen;
}

/** Takes the snapshot, and sets up the store in `folder` that worktrees are made from. */
async function openSource(root: string, folder: string, { env }: WorktreePool): Promise<Source & { snapshot: string }> {
  const store = storeAt(folder, env);
  const dependencies = await findDependencies(root, env);
  return { store, dependencies, ...(await createStore(store, dependencies)) };
}

/** A check such as `! grep old "$ITEM"` passes on a misspelt path, which would then count as done without a word. */
export function doubtAboutDone({ items, alreadyDone, fileItems }: Frozen): string | null {
  const files = new Set(fileItems);
  const absent = alreadyDone.filter((item) => !files.has(item));
  const mostAreFiles = files.size * 2 >= items.length + alreadyDone.length;
  if (absent.length === 0 || !mostAreFiles) return null;
  return `no such file, yet left out as done because the check passes: ${listSome(absent, 5)}`;
}

/** The latest run of this very contract. It takes the place of any earlier one that was left unfinished. */
export function latestRunOf(ledger: Ledger, project: string, contract: Contract): string | null {
  const sql = `SELECT id ${RUNS_OF_PROJECT} AND fingerprint = ? ORDER BY startedAt DESC LIMIT 20`;
  const alike = ledger.all<{ id: string }>(sql, project, fingerprintOf(contract));
  return alike.find(({ id }) => isDeepStrictEqual(frozenOf(ledger, id)?.contract, contract))?.id ?? null;
}

/** What a run would do. */
export interface Preview {
  class: WorkClass;
  checkable: boolean;
  action: Action;
  rule: string | null;
  /** The text of a denial or a question. */
  message: string | null;
  /** The first worker, then those that it can escalate to. Empty when the dispatch would be denied. */
  route: string[];
  items: string[];
  alreadyDone: string[];
  /** How many items each chunk has. */
  chunks: number[];
  notices: string[];
}

/** Probes the contract and asks the gate, as a run would. No worker starts, and nothing is recorded. */
export async function previewRun(context: Context, request: RunRequest): Promise<Preview> {
  const { policy } = context.inForce;
  const submission = submissionOf(context, request);
  const work = workOf(submission);
  repositoryAround(submission.cwd);
  const start = startOf(context, submission, work, request.worker);
  const proposal = { id: newId('d'), request, submission, work, start };
  const pool = new WorktreePool(context.env);
  const found = await preflight(context, proposal, pool, join(pool.folder, 'git')).finally(() => pool.close());

  const { frozen, facts, decision, limited, notices } = found;
  const denial = found.refusal ?? (limited.action === 'deny' ? limited : null);
  const { rule, message } = denial ?? decision;
  const route = routeFrom(policy, firstWorker(policy, start, decision), start.canStart);
  const enforced = policy.mode === 'enforce';
  return {
    class: facts.class ?? 'unstated',
    checkable: facts.checkable ?? false,
    action: denial ? 'deny' : decision.action,
    rule,
    message,
    route: denial && enforced ? [] : route.slice(0, work.declaration.kind === 'contract' ? undefined : 1),
    items: frozen.items,
    alreadyDone: frozen.alreadyDone,
    chunks: found.parts.map(({ length }) => length),
    notices: [
      ...notices,
      ...(found.shortage ? [found.shortage] : []),
      ...(enforced ? [] : ['the policy only observes, so no rule or limit changes the run.']),
    ],
  };
}
