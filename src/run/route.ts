// Which worker starts a run, and which can follow it.

import { WaybillError } from '../core/errors.js';
import type { GateDecision } from '../core/policy/gate.js';
import { type CanStart, FAMILIES, rungAbove, startableRungs, workerFor } from '../core/policy/ladder.js';
import type { Policy } from '../core/policy/policy.js';
import { RESERVE } from '../core/policy/quota.js';
import type { Context } from '../dispatch/context.js';
import type { Payer } from '../dispatch/facts.js';
import type { DispatchRow } from '../ledger/dispatches.js';
import { workerNamed } from '../policy/load.js';
import { payerOf } from '../workers/quota.js';
import { canDo } from './job.js';
import type { Submission, Work } from './request.js';

/** Where a run would start with no gate, and what the gate may do about it. */
export interface Start {
  worker: string;
  named: boolean;
  /** Only a denial changes it. */
  pinned: boolean;
  canStart: CanStart;
  payer: Payer;
  /** The dearest rung that can do the work. */
  top: string | undefined;
  /** Rungs that can't do it. */
  skipped: string[];
}

export function startOf(
  { inForce, ledger, env }: Context,
  submission: Submission,
  { contract }: Work,
  asked?: string,
): Start {
  const { policy } = inForce;
  const canStart = canDo(contract);
  const rungs = startableRungs(policy, canStart);
  const sentTo = submission.takenOver ? workerSentTo(policy, submission.takenOver) : undefined;
  if (sentTo && asked && asked !== sentTo)
    throw new WaybillError(`the policy sent this dispatch to ${sentTo}`, { hint: 'Leave the worker out.' });
  const worker = sentTo ?? asked ?? rungs[0];
  if (!worker || !canStart(workerNamed(inForce, worker).spec)) {
    throw new WaybillError(
      `${worker ? `\`${worker}\` is` : 'every rung is'} an \`api\` worker, which can't edit files`,
      {
        hint: 'Use an agent or a `command` worker, or say `scope: []` if the work only reads.',
      },
    );
  }
  const named = sentTo !== undefined || asked !== undefined;
  // A built-in worker off the ladder can still be ranked, so naming it is no way for a model round `atMost`.
  const isRanked = policy.ladder.includes(worker) || FAMILIES.includes(worker);
  const pinned = sentTo !== undefined || (named && (!submission.byModel || !isRanked));
  const skipped = policy.ladder.filter((rung) => !rungs.includes(rung));
  const payer = () => payerOf(ledger, workerNamed(inForce, worker), env);
  return { worker, named, pinned, canStart, payer, top: rungs.at(-1), skipped };
}

/** Work that the reserve sent here starts on the rung that the hook chose, and falls back from there. */
function workerSentTo(
  policy: Policy,
  { rule, modelChosen, effortChosen, effortAsked }: DispatchRow,
): string | undefined {
  if (rule === RESERVE) return workerFor(policy, modelChosen, effortChosen ?? effortAsked) ?? undefined;
  return policy.rules.find(({ id, action }) => id === rule && action === 'offsite')?.value;
}

/** Who makes the first attempt. */
export function firstWorker(policy: Policy, start: Start, { action, worker }: GateDecision): string {
  const stays = policy.mode === 'observe' || start.pinned || (action === 'offsite' && start.named);
  const spec = worker === null ? undefined : policy.workers[worker];
  return !stays && worker !== null && spec && start.canStart(spec) ? worker : start.worker;
}

/** A worker and the rungs that it can escalate to. */
export function routeFrom(policy: Policy, worker: string, canStart: CanStart): string[] {
  const above = rungAbove(policy, { worker }, canStart);
  return above ? [worker, ...routeFrom(policy, above, canStart)] : [worker];
}
