import { faultOf } from '../core/contract/read.js';
import { isWaybillError } from '../core/errors.js';
import type { DispatchFacts } from '../core/policy/facts.js';
import { modelOf } from '../core/policy/ladder.js';
import { admit } from '../dispatch/admit.js';
import type { Context } from '../dispatch/context.js';
import { addGap, amendDispatch, openDispatch, reopenDispatch } from '../dispatch/lifecycle.js';
import { fingerprintOf } from '../dispatch/same-work.js';
import type { Frozen } from '../evidence/freeze.js';
import { briefs, type DispatchRow, dispatches } from '../ledger/dispatches.js';
import { newId } from '../ledger/table.js';
import { projectRoot } from '../system/project.js';
import { awaitsTakeover, notAwaiting, type Submission } from './request.js';
import { firstWorker, type Start } from './route.js';

export interface Applicant {
  id: string;
  submission: Submission;
  frozen: Frozen;
  facts: DispatchFacts;
  start: Start;
  refusal?: { rule: string; message: string };
}

/** Passes the gate. `onAdmitted` runs inside its transaction. Returns the id of the row that records a refusal, or null. */
export async function admitRun(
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
    holdoutWorker: start.named ? undefined : start.top,
    onAdmitted(decision) {
      const worker = firstWorker(policy, start, decision);
      const modelChosen = modelOf(policy, worker);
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
export function recordUnstarted(
  context: Context,
  { text, cwd }: Submission,
  error: unknown,
  description?: string,
): string {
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
