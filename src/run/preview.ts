import { join } from 'node:path';
import type { Action, WorkClass } from '../core/vocabulary.js';
import type { Context } from '../dispatch/context.js';
import { newId } from '../ledger/table.js';
import { repositoryAround } from './prepare.js';
import { type RunRequest, submissionOf, workOf } from './request.js';
import { firstWorker, routeFrom, startOf } from './route.js';
import { survey } from './survey.js';
import { Workshop } from './workshop.js';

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
  const workshop = new Workshop(context.env);
  const found = await survey(context, proposal, workshop, join(workshop.folder, 'git')).finally(() => workshop.close());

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
    notices: [...notices, ...(enforced ? [] : ['the policy only observes, so no rule or limit changes the run.'])],
  };
}
