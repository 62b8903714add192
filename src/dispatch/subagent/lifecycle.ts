import { limitReached } from '../../core/policy/limits.js';
import type { AttemptRow } from '../../ledger/attempts.js';
import type { Ledger } from '../../ledger/ledger.js';
import { attempts, dispatches } from '../../ledger/writable.js';
import type { Context } from '../context.js';
import { abandon, LEASE_MS, limitOnStart, START_WINDOW_MS } from '../lifecycle.js';
import { spendOf } from '../spend.js';
import { attemptsIn, type Conversation, latestAttempt, type WorkerIds } from './conversation.js';

function started({ hostPid }: Conversation): Partial<AttemptRow> {
  return { workerStarted: true, slotUntil: Date.now() + LEASE_MS, hostPid };
}

/** The host has said which worker a call started, and perhaps on which model. */
export function workerLaunched(
  { ledger }: Context,
  conversation: Conversation,
  ids: WorkerIds,
  model: string | null,
): void {
  ledger.transaction(() => {
    const attempt = latestAttempt(ledger, conversation.session, { callId: ids.callId });
    if (!attempt || attempt.endedAt !== null) return;
    attempts.update(ledger, attempt.id, { ...started(conversation), agentId: ids.agentId, modelRan: model });
    if (attempt.reason === 'first') dispatches.update(ledger, attempt.dispatchId, { modelRan: model });
  });
}

/** A worker has begun, and the event does not say for which call. */
export function workerStarted({ ledger }: Context, conversation: Conversation, agentId: string, role: string): void {
  ledger.transaction(() => {
    const known = latestAttempt(ledger, conversation.session, { agentId });
    if (known) {
      const id = known.endedAt === null ? known.id : resume(ledger, known, null);
      attempts.update(ledger, id, started(conversation));
      return;
    }
    // Slots are alike, so any waiting call of this role will do. The newest is least likely one that the host refused.
    const waiting = attemptsIn(
      ledger,
      conversation.session,
      'endedAt IS NULL AND agentId IS NULL AND NOT workerStarted',
    );
    const attempt = waiting.findLast(({ dispatchId }) => dispatches.get(ledger, dispatchId)?.role === role);
    if (attempt) attempts.update(ledger, attempt.id, started(conversation));
  });
}

/** Gates a message that would wake a finished worker. Returns the denial, or null. */
export async function gateResume(context: Context, conversation: Conversation, ids: WorkerIds): Promise<string | null> {
  const { ledger } = context;
  const { limits, mode } = context.inForce.policy;
  const lastOf = (): AttemptRow | undefined => latestAttempt(ledger, conversation.session, { agentId: ids.agentId });
  const dispatchId = lastOf()?.dispatchId;
  if (!dispatchId) return null;
  const spend = await spendOf(context, dispatchId);
  return ledger.transaction(() => {
    const last = lastOf();
    if (!last || last.endedAt === null) return null;
    const limit = mode === 'enforce' && limitOnStart(ledger, { limits, spend, needsSlot: true });
    if (limit) return `Waybill denied waking this worker (rule ${limit.rule}): ${limit.message}`;
    resume(ledger, last, ids.callId ?? null);
    return null;
  });
}

function resume(
  ledger: Ledger,
  { dispatchId, worker, agentId, modelChosen, items, place }: AttemptRow,
  callId: string | null,
): number {
  dispatches.update(ledger, dispatchId, { verdict: 'running', next: null, reason: null, endedAt: null });
  const timing = { startedAt: Date.now(), slotUntil: Date.now() + START_WINDOW_MS };
  return attempts.insert(ledger, {
    dispatchId,
    worker,
    agentId,
    modelChosen,
    items,
    place,
    callId,
    reason: 'resume',
    ...timing,
  });
}

/** The conversation is over, so whatever still runs in it is abandoned. */
export function endConversation({ ledger }: Context, { session }: Conversation): void {
  const reason = 'its conversation ended first';
  ledger.transaction(() => {
    for (const attempt of attemptsIn(ledger, session, 'endedAt IS NULL')) {
      if (dispatches.get(ledger, attempt.dispatchId)?.source === 'hook') abandon(ledger, attempt, reason);
    }
    ledger.run(
      "UPDATE dispatches SET verdict = 'abandoned', next = 'none', reason = ?, endedAt = ? WHERE session = ? AND source = 'hook' AND verdict = 'running'",
      reason,
      Date.now(),
      session,
    );
  });
}

/** Gates a script that starts workers which no hook sees before they run. Only the limits can apply. Returns the denial, or null. */
export async function gateSwarm(context: Context, depth: number | undefined): Promise<string | null> {
  const { limits, mode } = context.inForce.policy;
  const limit = mode === 'enforce' && limitReached(limits, { dayUsd: (await spendOf(context, '')).dayUsd, depth });
  return limit ? `Waybill denied this (rule ${limit.rule}): ${limit.message}` : null;
}
