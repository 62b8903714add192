import { mkdirSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { refusalOf } from '../../core/contract/allow.js';
import { WaybillError } from '../../core/errors.js';
import { gate } from '../../core/policy/gate.js';
import { modelOf } from '../../core/policy/ladder.js';
import { snapshotTree } from '../../evidence/snapshot.js';
import { type PolicyInForce, workerNamed } from '../../policy/load.js';
import { isInside } from '../../system/project.js';
import { runWorker } from '../../workers/run-worker.js';
import { WORKER_TIMEOUT_MS } from '../attempt.js';
import type { WorktreePool } from '../tree/pool.js';
import type { Source } from '../tree/worktree.js';
import type { QueuedJob, Reply } from './protocol.js';
import { decodePatch, encodePatch } from './transfer.js';

export interface Machine {
  inForce: PolicyInForce;
  pool: WorktreePool;
  signal: AbortSignal;
}

/** Throws if this machine's own rules turn the job away. Nobody is here to be asked. */
export function vetJob({ policy }: PolicyInForce, worker: string, job: QueuedJob): void {
  const dispatch = {
    class: job.class,
    fault: '',
    items: job.items.length,
    prompt: job.brief,
    offsite: true,
    model: modelOf(policy, worker) ?? undefined,
    modelNamed: true,
  };
  const { action, rule, message } = gate(policy, { dispatch, spend: {} }, { worker });
  if (policy.mode === 'enforce' && (action === 'deny' || action === 'ask'))
    throw new WaybillError(`rule ${rule} of the policy on ${hostname()} refuses it: ${message}`);
}

/** Runs one job's worker, as this machine's policy defines it, in a worktree of the submitter's tree. */
export function performJob(
  { inForce, pool, signal }: Machine,
  worker: string,
  job: QueuedJob,
  source: Source,
): Promise<Omit<Reply, 'lost'>> {
  return pool.withLease(async ({ worktree }) => {
    const { root } = worktree;
    const start = await decodePatch(source.store, job.tree, job.patch);
    if (start === null) throw new WaybillError("the job's patch does not fit its tree");
    await worktree.checkOut(source, start);
    if (!isInside(root, root, job.cwd)) throw new WaybillError("the job's folder lies outside its tree");
    const cwd = join(root, job.cwd);
    mkdirSync(cwd, { recursive: true });

    const { brief, items, access, budgetUsd } = job;
    const vetting = {
      allow: inForce.policy.checks.allow,
      items,
      isInside: (path: string) => isInside(root, cwd, path),
    };
    const refusals = new Map(job.commands.map((command) => [command, refusalOf(command, vetting)]));
    const commands = job.commands.filter((command) => refusals.get(command) === null);
    const named = workerNamed(inForce, worker);
    const project = source.dependencies.root || undefined;
    const order = { brief, items, access, budgetUsd, commands, cwd, root, project, signal };
    const result = await runWorker(named, { ...order, stage: 'work', timeoutMs: WORKER_TIMEOUT_MS }, worktree.env);

    worktree.reclaim();
    const patch = await encodePatch(source.store, start, await snapshotTree(root, { env: pool.env }));
    const isGranted = access === 'edit' && named.spec.kind !== 'command';
    const notes = [...refusals].flatMap(([command, why]) =>
      why && isGranted ? [`${hostname()} did not grant the worker \`${command}\`: ${why}`] : [],
    );
    const { toolLog: trail, ...rest } = result;
    return { result: { ...rest, trail, conversation: null }, patch, notes: [...notes, ...(result.notes ?? [])] };
  });
}
