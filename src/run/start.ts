// A new run passes the gate, and is put on the ledger with its chunks.

import { resolve } from 'node:path';
import { faultOf } from '../core/contract/read.js';
import { effortOf } from '../core/effort.js';
import { isWaybillError } from '../core/errors.js';
import type { DispatchFacts } from '../core/policy/facts.js';
import { modelOf } from '../core/policy/ladder.js';
import { admit } from '../dispatch/admit.js';
import type { Context } from '../dispatch/context.js';
import { addGap, amendDispatch, openDispatch, reopenDispatch } from '../dispatch/lifecycle.js';
import { fingerprintOf } from '../dispatch/same-work.js';
import type { Frozen } from '../evidence/freeze.js';
import { itemName } from '../evidence/items.js';
import { briefs, type DispatchRow, dispatches } from '../ledger/dispatches.js';
import { runFolder } from '../ledger/ledger.js';
import { newId } from '../ledger/table.js';
import { projectRoot } from '../system/project.js';
import { readKeyedTable } from '../table/read.js';
import { recordOf } from '../table/table.js';
import { execute, withQueue } from './batch.js';
import { newChunk } from './chunk.js';
import { type RunResult, resultOf } from './digest.js';
import { type Preflight, type Proposal, preflight, repositoryAround } from './plan.js';
import type { QueueClient } from './queue/submit.js';
import {
  awaitsTakeover,
  notAwaiting,
  type RunRequest,
  type Submission,
  submissionOf,
  type Work,
  workOf,
} from './request.js';
import { vetBranch } from './review/commit.js';
import { firstWorker, type Start, startOf } from './route.js';
import { optionsOf, type Plan, runs, saveChunk, storeFolder, sweepKilledRuns } from './state.js';
import { WorktreePool } from './tree/pool.js';

/**
 * One dispatch, from its contract to its verdict. A fault in the contract is recorded, and thrown as `bad-input`.
 * A denial, a stop and a worker that can't run are results.
 */
export async function runContract(context: Context, request: RunRequest): Promise<RunResult> {
  const { ledger } = context;
  const submission = submissionOf(context, request);
  let work: Work | undefined;
  const unstarted = (error: unknown): RunResult => {
    if (!isWaybillError(error) || request.signal?.aborted) throw error;
    const id = recordUnstarted(context, submission, error, work?.description);
    if (error.code === 'bad-input') throw error;
    return resultOf(context, id);
  };
  try {
    work = workOf(submission);
  } catch (error) {
    return unstarted(error);
  }
  const root = repositoryAround(submission.cwd);
  await vetBranch(root, context.env, request.branch);
  const id = submission.takenOver?.id ?? newId('d');
  const proposal = { id, request, submission, work, start: startOf(context, submission, work, request.worker) };
  await sweepKilledRuns(ledger);

  return withQueue(context, optionsOf(request).queue, async (queue) => {
    const pool = new WorktreePool(context.env, runFolder(ledger, id));
    try {
      const found = await preflight(context, proposal, pool, storeFolder(ledger, id)).catch(unstarted);
      return 'frozen' in found ? await launch(context, proposal, found, pool, queue) : found;
    } finally {
      // Two runners may race to take one dispatch over, and the folder is the winner's.
      if (runs.get(ledger, id)) pool.keep();
      await pool.close();
    }
  });
}

async function launch(
  context: Context,
  proposal: Proposal,
  found: Preflight,
  pool: WorktreePool,
  queue: QueueClient | null,
): Promise<RunResult> {
  const { ledger } = context;
  const { id, request, submission, work, start } = proposal;
  const { frozen, source, facts, parts } = found;
  const refusal = found.refusal ?? (await unconfirmed(context, request, found));
  const rows = rowsOf(frozen);
  const refused = await admitRun(context, { id, submission, frozen, facts, start, refusal }, (worker) => {
    pool.keep();
    const plan: Plan = {
      snapshot: source.snapshot,
      commit: source.commit,
      task: work.task,
      worker,
      hasContract: work.declaration.kind === 'contract',
      options: { ...optionsOf(request), queue: queue?.address ?? null },
    };
    runs.insert(ledger, { dispatchId: id, plan, pid: process.pid, folder: pool.folder });
    parts.forEach((items, index) => {
      const own = {
        number: index + 1,
        items,
        rows: rows && items.map((item) => rows.get(item)),
        sample: index < found.sampled || undefined,
      };
      saveChunk(ledger, id, newChunk({ ...own, worker, base: plan.snapshot, alone: parts.length === 1 }));
    });
  });
  if (refused) return resultOf(context, refused);
  for (const notice of found.notices) context.tellUser(notice);
  return execute(context, { id, frozen, source, pool, queue, sampling: found.sampled > 0 }, request);
}

async function unconfirmed(
  context: Context,
  { confirm, author }: RunRequest,
  { decision }: Preflight,
): Promise<Preflight['refusal']> {
  const { action, rule, message } = decision;
  if (action !== 'ask' || context.inForce.policy.mode === 'observe' || (await confirm?.(message ?? '')))
    return undefined;
  const way =
    author === 'model' ? 'tell the user, who can run it in a terminal' : 'run it in a terminal, or with --yes';
  const how = confirm ? 'The answer was no.' : `A person must agree: ${way}.`;
  return { rule: rule ?? 'ask', message: `The policy asks: ${message?.trim().replace(/[^.?!]$/, '$&.')} ${how}` };
}

/** A key alone tells a worker little, so each item from a table travels with its row. */
function rowsOf({ contract: { items }, root, cwd }: Frozen): Map<string, unknown> | null {
  if (typeof items !== 'object' || Array.isArray(items)) return null;
  const table = readKeyedTable(resolve(root, cwd, items.file), items.key, items.columns);
  if (table.columns.length === 1) return null;
  return new Map(table.rows.map((row) => [itemName(row.key, resolve(root, cwd)), recordOf(table, row)]));
}

export interface Applicant {
  id: string;
  submission: Submission;
  frozen: Frozen;
  facts: DispatchFacts;
  start: Start;
  refusal?: { rule: string; message: string };
}

/** Passes the gate. `onAdmitted` runs inside its transaction. Returns the id of the row that records a refusal, or null. */
async function admitRun(
  context: Context,
  { id, submission, frozen, facts, start, refusal }: Applicant,
  onAdmitted: (worker: string) => void,
): Promise<string | null> {
  const { ledger } = context;
  const { policy } = context.inForce;
  const { takenOver } = submission;
  const row = {
    source: 'run',
    route: 'offsite',
    project: frozen.root,
    fingerprint: fingerprintOf(frozen.contract),
  } as const;
  // A refused takeover gets a row of its own, so that the hook's dispatch can still be taken over later.
  const recordAs = takenOver ? newId('d') : id;
  const { refused } = await admit(context, {
    id: recordAs,
    row,
    prompt: submission.text,
    facts,
    refusal,
    needsSlot: false,
    continues: takenOver?.id,
    worker: start.worker,
    canStart: start.canStart,
    payer: start.payer,
    holdoutWorker: start.named ? undefined : start.top,
    onAdmitted(decision) {
      const worker = firstWorker(policy, start, decision);
      const modelChosen = modelOf(policy, worker);
      amendDispatch(ledger, id, { effortChosen: effortOf(policy.workers[worker]) });
      if (takenOver) {
        const current = dispatches.get(ledger, id) ?? takenOver;
        if (!awaitsTakeover(current)) throw notAwaiting(current);
        const { checkable, items } = facts;
        reopenDispatch(ledger, id);
        amendDispatch(ledger, id, { ...row, checkable, items, modelChosen });
      } else if (policy.mode === 'enforce' && (start.pinned || worker !== (decision.worker ?? worker))) {
        amendDispatch(ledger, id, { modelChosen, arm: null, holdoutShare: null });
        if (decision.worker && decision.worker !== worker)
          addGap(ledger, id, `rule ${decision.rule} points to ${decision.worker}, and ${worker} was kept`);
      }
      briefs.update(ledger, id, { frozen });
      onAdmitted(worker);
    },
  });
  return refused ? recordAs : null;
}

/** Records work that never reached the gate: its contract has a fault, or its probe could not run. */
function recordUnstarted(context: Context, { text, cwd }: Submission, error: unknown, description?: string): string {
  const reason = faultOf(error);
  const outcome: Partial<DispatchRow> =
    isWaybillError(error) && error.code === 'bad-input'
      ? { verdict: 'denied', action: 'deny', rule: 'broken-contract', fault: reason }
      : { verdict: 'blocked' };
  const { mode } = context.inForce.policy;
  const row = {
    source: 'run',
    route: 'offsite',
    project: projectRoot(cwd),
    description,
    gated: true,
    mode,
    next: 'none',
    reason,
  } as const;
  return openDispatch(context.ledger, { ...row, ...outcome, endedAt: Date.now() }, text);
}
