// A run under way, as each later step sees it.

import type { Contract } from '../core/contract/schema.js';
import { rungAbove } from '../core/policy/ladder.js';
import type { Policy } from '../core/policy/policy.js';
import { passed } from '../core/verdict/evidence.js';
import type { WorkOrder, WorkResult } from '../core/worker.js';
import type { WorkerSpec } from '../core/worker-spec.js';
import type { Context } from '../dispatch/context.js';
import { type CheckOptions, runCheck } from '../evidence/check.js';
import type { Frozen } from '../evidence/freeze.js';
import { checkWrapper } from '../workers/sandbox.js';
import type { Chunk, Ladder } from './chunk.js';
import { type Plan, saveChunk } from './state.js';
import type { Lease, WorktreePool } from './tree/pool.js';
import type { Source } from './tree/worktree.js';

/** One attempt's work, for this machine or another. */
export interface Assignment {
  /** The same if the attempt is made again after a kill. */
  key: string;
  worker: string;
  order: Omit<WorkOrder, 'cwd' | 'root' | 'project' | 'signal'>;
  /** The git tree that the worker starts from. */
  start: string;
}

/** Whoever does the work leaves it in the leased worktree, where it is verified. */
export interface WorkerRunner {
  work(assignment: Assignment, lease: Lease): Promise<WorkResult>;
  /** The attempt is on the ledger, so nothing more need be held for it. */
  release?(assignment: Assignment): Promise<void>;
}

/** A run under way. */
export interface Job {
  id: string;
  context: Context;
  frozen: Frozen;
  plan: Plan;
  source: Source;
  pool: WorktreePool;
  /** By number, from 1. */
  chunks: Chunk[];
  signal: AbortSignal;
  /** Why no more attempts may start. Those under way finish. */
  halt: { reason: string; needsPerson: boolean } | null;
  /** Only the chunks of the sample are to run. */
  sampling: boolean;
  /** Rungs that have answered, or have only turned work down. A resume tries each again. */
  rungs: Map<string, 'open' | 'closed'>;
  onChange(): void;
}

export function storeChunk(job: Job, chunk: Chunk): void {
  saveChunk(job.context.ledger, job.id, chunk);
  job.chunks[chunk.number - 1] = chunk;
}

export function isReadOnly({ scope }: Contract): boolean {
  return scope?.length === 0;
}

/** An `api` worker has no tools. */
export function canDo(contract: Contract): (spec: WorkerSpec) => boolean {
  return ({ kind }) => kind !== 'api' || isReadOnly(contract);
}

export function ladderOf({ context, frozen, plan, rungs }: Job): Ladder {
  const { policy } = context.inForce;
  return {
    hasContract: plan.hasContract,
    above: (worker) => rungAbove(policy, { worker }, canDo(frozen.contract)),
    isClosed: (worker) => rungs.get(worker) === 'closed',
  };
}

interface Checking {
  policy: Policy;
  /** Whose work is checked. If any of them is sandboxed, so are the checks. */
  workers: readonly string[];
  seconds: number;
  signal?: AbortSignal;
}

export function checkOptions({ worktree }: Lease, checking: Checking): CheckOptions {
  const { policy, workers, seconds, signal } = checking;
  const confined = workers.map((name) => policy.workers[name]).find((spec) => spec?.kind !== 'api' && spec?.sandbox);
  const wrap = confined && checkWrapper(confined, worktree.root);
  return { env: worktree.env, signal, wrap, deadline: Date.now() + seconds * 1000 };
}

export function attemptOptions({ context, plan, signal }: Job, lease: Lease, worker: string): CheckOptions {
  const seconds = plan.options.checkTimeoutSeconds;
  return checkOptions(lease, { policy: context.inForce.policy, workers: [worker], seconds, signal });
}

/** Runs the contract's `setup` in a fresh worktree. False if it fails. */
export async function setUp(frozen: Frozen, root: string, options: CheckOptions): Promise<boolean> {
  const { setup } = frozen.contract;
  if (!setup || frozen.skipped.setup) return true;
  return passed(await runCheck(setup, { frozen, root, items: [], report: '' }, options));
}
