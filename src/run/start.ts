import { resolve } from 'node:path';
import { isWaybillError } from '../core/errors.js';
import type { Context } from '../dispatch/context.js';
import type { Frozen } from '../evidence/freeze.js';
import { itemName } from '../evidence/items.js';
import { runFolder } from '../ledger/ledger.js';
import { newId } from '../ledger/table.js';
import { readKeyedTable } from '../table/read.js';
import { recordOf } from '../table/table.js';
import { admitRun, recordUnstarted } from './admission.js';
import { newChunk } from './chunk.js';
import { execute, withQueue } from './execute.js';
import { repositoryAround } from './prepare.js';
import type { QueueClient } from './queue/submit.js';
import { optionsOf, type Plan, runs, saveChunk, storeFolder } from './records.js';
import { type RunRequest, submissionOf, type Work, workOf } from './request.js';
import { type RunResult, resultOf } from './result.js';
import { startOf } from './route.js';
import { type Proposal, type Survey, survey } from './survey.js';
import { sweepKilledRuns } from './sweep.js';
import { Workshop } from './workshop.js';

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
  repositoryAround(submission.cwd);
  const id = submission.takenOver?.id ?? newId('d');
  const proposal = { id, request, submission, work, start: startOf(context, submission, work, request.worker) };
  await sweepKilledRuns(ledger);

  return withQueue(context, optionsOf(request).queue, async (queue) => {
    const workshop = new Workshop(context.env, runFolder(ledger, id));
    try {
      const found = await survey(context, proposal, workshop, storeFolder(ledger, id)).catch(unstarted);
      return 'frozen' in found ? await launch(context, proposal, found, workshop, queue) : found;
    } finally {
      // Two runners may race to take one dispatch over, and the folder is the winner's.
      if (runs.get(ledger, id)) workshop.keep();
      await workshop.close();
    }
  });
}

async function launch(
  context: Context,
  proposal: Proposal,
  found: Survey,
  workshop: Workshop,
  queue: QueueClient | null,
): Promise<RunResult> {
  const { ledger } = context;
  const { id, request, submission, work, start } = proposal;
  const { frozen, source, facts, parts } = found;
  const refusal = found.refusal ?? (await unconfirmed(context, request, found));
  const rows = rowsOf(frozen);
  const refused = await admitRun(context, { id, submission, frozen, facts, start, refusal }, (worker) => {
    workshop.keep();
    const plan: Plan = {
      snapshot: source.snapshot,
      commit: source.commit,
      task: work.task,
      worker,
      hasContract: work.declaration.kind === 'contract',
      options: { ...optionsOf(request), queue: queue?.address ?? null },
    };
    runs.insert(ledger, { dispatchId: id, plan, pid: process.pid, folder: workshop.folder });
    parts.forEach((items, index) => {
      const own = { number: index + 1, items, rows: rows && items.map((item) => rows.get(item)) };
      saveChunk(ledger, id, newChunk({ ...own, worker, base: plan.snapshot, alone: parts.length === 1 }));
    });
  });
  if (refused) return resultOf(context, refused);
  for (const notice of found.notices) context.tellUser(notice);
  return execute(context, { id, frozen, source, workshop, queue }, request);
}

async function unconfirmed(
  context: Context,
  { confirm, author }: RunRequest,
  { decision }: Survey,
): Promise<Survey['refusal']> {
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
  const table = readKeyedTable(resolve(root, cwd, items.file), items.key);
  if (table.columns.length === 1) return null;
  return new Map(table.rows.map((row) => [itemName(row.key, resolve(root, cwd)), recordOf(table, row)]));
}
