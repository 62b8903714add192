// Takes up a run that was stopped, killed or blocked.

import { existsSync } from 'node:fs';
import { WaybillError } from '../core/errors.js';
import type { Context } from '../dispatch/context.js';
import { reopenDispatch } from '../dispatch/lifecycle.js';
import { frozenOf } from '../dispatch/same-work.js';
import { type Frozen, withVariables } from '../evidence/freeze.js';
import { pinnedNow } from '../evidence/protection.js';
import type { Ledger } from '../ledger/ledger.js';
import { workerNamed } from '../policy/load.js';
import { projectRoot } from '../system/project.js';
import { findDependencies } from '../tree/dependencies.js';
import { execute, withQueue } from './batch.js';
import { handedOver } from './chunk.js';
import { type RunResult, resultOf } from './digest.js';
import { latestRunOf } from './plan.js';
import { type RunRequest, submissionOf, type Watching, workOf } from './request.js';
import { vetBranch } from './review/commit.js';
import {
  findRun,
  isRunning,
  loadChunks,
  optionsOf,
  RUNS_OF_PROJECT,
  type RunOptions,
  runs,
  saveChunk,
  storeFolder,
  sweepKilledRuns,
} from './state.js';
import { WorktreePool } from './tree/pool.js';
import { storeAt } from './tree/store.js';

export interface ResumeRequest extends Partial<RunOptions>, Watching {
  /** A dispatch's id, or the start of it. */
  id: string;
}

/** Finishes a run that was stopped, killed or blocked. What was accepted is not done again. A finished one is only shown. */
export async function resumeRun(context: Context, request: ResumeRequest): Promise<RunResult> {
  const { ledger, inForce } = context;
  await sweepKilledRuns(ledger);
  const { dispatchId: id, plan, resumable } = findRun(ledger, request.id);
  if (!resumable) {
    context.tellUser(`dispatch ${id} has ended, so there is nothing to resume.`);
    return resultOf(context, id);
  }
  const stored = frozenOf(ledger, id) as Frozen;
  const gone = [stored.root, storeFolder(ledger, id)].find((path) => !existsSync(path));
  if (gone) throw new WaybillError(`${gone} is gone`, { code: 'blocked', hint: 'Run the contract anew.' });
  for (const { worker } of loadChunks(ledger, id)) workerNamed(inForce, worker);
  // No worker ran in between, so whatever changed outside the tree, such as a raised budget, was the user's doing.
  const protection = pinnedNow(stored.protection);
  const { allow, env: listed } = inForce.policy.checks;
  const frozen = withVariables({ ...stored, protection, allow: stored.allow && allow }, listed);
  const options = optionsOf(request, optionsOf(plan.options));
  // Whoever now says what is to become of the working tree no longer wants the branch.
  if (request.apply !== undefined) options.branch = request.branch ?? null;
  await vetBranch(frozen.root, context.env, options.branch);

  return withQueue(context, options.queue, async (queue) => {
    const dependencies = await findDependencies(frozen.root, context.env);
    const pool = new WorktreePool(context.env);
    try {
      claim(context, id, pool, { ...options, queue: queue?.address ?? null });
      const source = { store: storeAt(storeFolder(ledger, id), pool.env), commit: plan.commit, dependencies };
      return await execute(context, { id, frozen, source, pool, queue }, request);
    } finally {
      await pool.close();
    }
  });
}

/** The run that `--resume` means when no id is given: the project's latest, of this contract if one is named. */
export function runToResume(context: Context, cwd: string, request?: RunRequest): string | null {
  if (!request) return latestRunIn(context.ledger, projectRoot(cwd));
  return latestRunOf(context.ledger, projectRoot(cwd), workOf(submissionOf(context, request)).contract);
}

function claim({ ledger }: Context, id: string, { folder }: WorktreePool, options: RunOptions): void {
  ledger.transaction(() => {
    const run = findRun(ledger, id);
    if (isRunning(run) || !run.resumable) {
      throw new WaybillError(
        `another process ${run.resumable ? `(${run.pid}) is running` : 'has finished'} dispatch ${id}`,
        {
          code: 'blocked',
          hint: `\`waybill log ${id}\` shows how far it is.`,
        },
      );
    }
    runs.update(ledger, id, { pid: process.pid, folder, plan: { ...run.plan, options } });
    reopenDispatch(ledger, id);
    for (const chunk of loadChunks(ledger, id)) {
      if (chunk.status !== 'blocked' && chunk.reason !== 'send-back') continue;
      // A conversation belongs to its worktree, which is gone.
      saveChunk(ledger, id, handedOver(chunk, 'retry'));
    }
  });
}

/** The project's latest run that can be resumed, else its latest. */
function latestRunIn(ledger: Ledger, project: string): string | null {
  const sql = `SELECT id ${RUNS_OF_PROJECT} ORDER BY resumable AND resolvedAt IS NULL DESC, startedAt DESC`;
  return ledger.get<{ id: string }>(sql, project)?.id ?? null;
}
