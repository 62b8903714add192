// A conversation begins and ends, and its workers can outlive it.
import { clip, count, oneLine } from '../../core/text.js';
import { attempts } from '../../ledger/attempts.js';
import { dispatches } from '../../ledger/dispatches.js';
import type { Context } from '../context.js';
import { abandonDispatch, amendDispatch, beginNextTurn, markStarted } from '../lifecycle.js';
import { type Conversation, HELD_DISPATCHES, latestAttempt, type WorkerIds } from './conversation.js';
import { show } from './screen.js';

const WAITING_SHOWN = 5;
const UNFINISHED = 'NOT told AND (endedAt IS NULL OR judgement IS NOT NULL)';
const OF_HOOK = "(SELECT source = 'hook' AND host = ? FROM dispatches WHERE id = dispatchId)";

/** The host has put this conversation in the place of another, whose running workers and untold verdicts become its own. */
export function inheritWorkers({ ledger }: Context, { host, session, hostPid }: Conversation): void {
  if (hostPid === null) return;
  ledger.transaction(() => {
    const left = attempts.where(ledger, `hostPid = ? AND ${UNFINISHED} AND ${OF_HOOK}`, hostPid, host);
    for (const { dispatchId } of left) amendDispatch(ledger, dispatchId, { heir: session });
  });
}

/** A worker reports into this conversation. If another began it, this one takes it over. */
export function followWorker({ ledger }: Context, { host, session }: Conversation, ids: WorkerIds): void {
  if (!ids.agentId || latestAttempt(ledger, session, ids)) return;
  const attempt = attempts.where(ledger, `agentId = ? AND ${UNFINISHED} AND ${OF_HOOK}`, ids.agentId, host).at(-1);
  if (attempt) amendDispatch(ledger, attempt.dispatchId, { heir: session });
}

/** A worker is at work though it was given up with its host, which has carried it on in another process. */
export function reviveWorker({ ledger }: Context, { host, session, hostPid }: Conversation, agentId: string): void {
  ledger.transaction(() => {
    const last = attempts.where(ledger, `agentId = ? AND ${OF_HOOK} ORDER BY id`, agentId, host).at(-1);
    if (last?.verdict !== 'abandoned' || last.hostPid === hostPid) return;
    amendDispatch(ledger, last.dispatchId, { heir: session });
    markStarted(ledger, beginNextTurn(ledger, last, { reason: 'resume', callId: last.callId }), { hostPid });
  });
}

/** What a controller with no memory of it must know of the work that waits for a person. The person is reminded too. */
export function waitingWork(context: Context, { root }: Conversation, toldJustNow: string): string | null {
  const waiting = dispatches
    .where(context.ledger, "next = 'person' AND resolvedAt IS NULL AND project = ? ORDER BY startedAt DESC", root)
    .filter(({ id }) => !toldJustNow.includes(id));
  if (waiting.length === 0) return null;
  const total = count(waiting.length, 'dispatch waits', 'dispatches wait');
  show(context, 'problem', `${total} for you. See \`waybill log --waiting\`.`);
  const lines = waiting
    .slice(0, WAITING_SHOWN)
    .map(({ id, description, verdict, reason }) =>
      clip(oneLine(`- ${id} (${clip(description ?? '', 60)}) is ${verdict}: ${reason}`), 200),
    );
  return [
    `Waybill: ${total} for a person in this project. The work is not done, and must not be sent again until they run \`waybill resolve\`.`,
    ...lines,
  ].join('\n');
}

/** The host is closing, so whatever still runs in the conversation is abandoned. */
export function endConversation({ ledger }: Context, { session }: Conversation): void {
  ledger.transaction(() => {
    const open = `id IN (${HELD_DISPATCHES}) AND source = 'hook'
      AND (verdict = 'running' OR EXISTS (SELECT 1 FROM attempts WHERE dispatchId = dispatches.id AND endedAt IS NULL))`;
    for (const { id } of dispatches.where(ledger, open, session))
      abandonDispatch(ledger, id, 'its conversation ended first');
  });
}
