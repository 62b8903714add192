// The host starts a worker that the gate has passed, or wakes one again.
import type { AttemptRow } from '../../ledger/attempts.js';
import { dispatches } from '../../ledger/dispatches.js';
import type { Context } from '../context.js';
import { beginNextTurn, markStarted } from '../lifecycle.js';
import { attemptsIn, type Conversation, latestAttempt, type WorkerIds } from './conversation.js';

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

/** Whether a worker that has just begun may be one whose edits no contract covers. */
export function needsBaseline(
  { ledger, inForce: { policy } }: Context,
  { session }: Conversation,
  agentId: string,
): boolean {
  if (policy.inspect === 'off' && policy.guard.length === 0) return false;
  const known = latestAttempt(ledger, session, { agentId });
  const candidates = known ? [known] : attemptsIn(ledger, session, 'endedAt IS NULL AND agentId IS NULL');
  const hasSnapshot = ({ dispatchId }: AttemptRow): boolean =>
    ledger.get('SELECT 1 FROM briefs WHERE dispatchId = ? AND frozen IS NOT NULL', dispatchId) !== undefined;
  return candidates.length === 0 || !candidates.every(hasSnapshot);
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
