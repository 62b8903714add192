// What happens between the gate and a worker's work: the host starts it, wakes it again, or never starts it.
import type { AttemptRow } from '../../ledger/attempts.js';
import { dispatches } from '../../ledger/dispatches.js';
import type { Context } from '../context.js';
import { beginNextTurn, enforcedLimits, limitOnStart, markStarted } from '../lifecycle.js';
import { spendOf } from '../spend.js';
import { attemptsIn, type Conversation, latestAttempt, type WorkerIds } from './conversation.js';
import { show } from './screen.js';

/** The host has said which worker a call started, and perhaps on which model. */
export function workerLaunched(
  { ledger }: Context,
  { session, hostPid }: Conversation,
  { callId, agentId }: WorkerIds,
  modelRan: string | null,
): void {
  ledger.transaction(() => {
    const attempt = latestAttempt(ledger, session, { callId });
    if (attempt) markStarted(ledger, attempt.id, { hostPid, agentId, modelRan });
  });
}

/** A worker has begun, and the event does not say for which call. */
export function workerStarted(
  { ledger }: Context,
  { session, hostPid }: Conversation,
  agentId: string,
  role: string,
): void {
  ledger.transaction(() => {
    const known = latestAttempt(ledger, session, { agentId });
    if (known) {
      const id = known.endedAt === null ? known.id : beginNextTurn(ledger, known, { reason: 'resume', callId: null });
      return markStarted(ledger, id, { hostPid });
    }
    // Slots are alike, so any waiting call of this role will do. The newest is least likely one that the host refused.
    const waiting = attemptsIn(ledger, session, 'endedAt IS NULL AND agentId IS NULL AND NOT workerStarted');
    const attempt = waiting.findLast(({ dispatchId }) => dispatches.get(ledger, dispatchId)?.role === role);
    if (attempt) markStarted(ledger, attempt.id, { hostPid });
  });
}

/** Gates a message that would wake a finished worker. Returns the denial, or null. */
export async function gateResume(context: Context, conversation: Conversation, ids: WorkerIds): Promise<string | null> {
  const { ledger } = context;
  const lastOf = (): AttemptRow | undefined => latestAttempt(ledger, conversation.session, { agentId: ids.agentId });
  const dispatchId = lastOf()?.dispatchId;
  if (!dispatchId) return null;
  const spend = await spendOf(context, dispatchId);
  return ledger.transaction(() => {
    const last = lastOf();
    if (!last || last.endedAt === null) return null;
    const limit = limitOnStart(ledger, { limits: enforcedLimits(context.inForce.policy), spend, needsSlot: true });
    if (limit) return denied(context, 'waking this worker', limit);
    beginNextTurn(ledger, last, { reason: 'resume', callId: ids.callId ?? null });
    return null;
  });
}

/** Gates a script that starts workers which no hook sees before they run. Only the limits can apply. Returns the denial, or null. */
export async function gateSwarm(context: Context, depth: number | undefined): Promise<string | null> {
  const spend = { dayUsd: (await spendOf(context, '')).dayUsd };
  const limits = enforcedLimits(context.inForce.policy);
  const limit = limitOnStart(context.ledger, { limits, spend, depth, needsSlot: false });
  return limit && denied(context, 'this', limit);
}

function denied(context: Context, what: string, { rule, message }: { rule: string; message: string }): string {
  show(context, 'problem', `denied ${what} (rule ${rule}).`);
  return `Waybill denied ${what} (rule ${rule}): ${message}`;
}
