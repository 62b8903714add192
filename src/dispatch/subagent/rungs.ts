// Which rungs of the ladder are open to a host's own workers.
import { compare, isUnderCeiling, standingOf, startableRungs } from '../../core/policy/ladder.js';
import type { WorkerSpec } from '../../core/worker-spec.js';
import type { AttemptRow } from '../../ledger/attempts.js';
import { dispatches } from '../../ledger/dispatches.js';
import type { Context } from '../context.js';
import type { Conversation } from './conversation.js';

/** A refusal can pass, and each dispatch that skips a rung costs more, so the rung is tried again after this. */
const REFUSAL_HOLDS_MS = 3_600_000;

const PROMPT_OF = 'SELECT prompt FROM briefs WHERE briefs.dispatchId';
const LAST_REFUSAL = `SELECT ending ->> 'why' AS why FROM attempts INDEXED BY attemptsUnfit
  WHERE ending ->> 'unfit' IS NOT NULL AND endedAt > ? AND worker = ?
    AND (SELECT ? IN (session, heir) FROM dispatches WHERE id = dispatchId)
    AND (ending ->> 'unfit' = 'model' OR (${PROMPT_OF} = attempts.dispatchId) = (${PROMPT_OF} = ?))
  ORDER BY endedAt DESC`;

/** Why a dispatch is not to go to a worker, as a clause that follows the worker's name. */
export function whyPassedOver(
  { ledger, inForce: { policy } }: Context,
  { session, forbids }: Conversation,
  dispatchId: string,
  worker: string,
): string | undefined {
  const refusal = ledger.get<{ why: string }>(LAST_REFUSAL, Date.now() - REFUSAL_HOLDS_MS, worker, session, dispatchId);
  return refusal ? `could not take earlier work (${refusal.why})` : forbids?.(policy.workers[worker] as WorkerSpec);
}

/** The rung to escalate an attempt to, or why there is none. */
export function nextRung(
  context: Context,
  conversation: Conversation,
  attempt: AttemptRow,
): { worker: string } | { worker: null; why: string } {
  const { policy } = context.inForce;
  const controller = dispatches.get(context.ledger, attempt.dispatchId)?.controllerModel;
  let why: string | undefined;
  for (const worker of startableRungs(policy, conversation.canStart)) {
    if ((compare(policy, standingOf(policy, attempt), worker) ?? 0) >= 0) continue;
    const obstacle = isUnderCeiling(policy, controller, worker)
      ? whyPassedOver(context, conversation, attempt.dispatchId, worker)
      : "is above the controller's model";
    if (!obstacle) return { worker };
    why ??= `${worker} ${obstacle}`;
  }
  return { worker: null, why: why ?? 'no dearer worker is left' };
}
