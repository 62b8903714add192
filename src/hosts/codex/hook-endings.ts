import { statSync } from 'node:fs';
import type { Ending, ToolLog } from '../../core/worker.js';
import type { Context } from '../../dispatch/context.js';
import { abandon } from '../../dispatch/lifecycle.js';
import { concludeWorker } from '../../dispatch/subagent/conclude.js';
import { attemptsIn, type Conversation, latestAttempt } from '../../dispatch/subagent/conversation.js';
import { tellVerdicts } from '../../dispatch/subagent/tell.js';
import { endingOf } from '../headless.js';
import { homeOf, type Payload } from './hook-payload.js';
import { INTERRUPTED, readWorkerLog, rolloutOf, type WorkerLog } from './worker-log.js';

const REFUSED_MODEL = /\bstatus 40[034]\b|model_not_found|model is not supported/;

function logOf(payload: Payload, thread: string | null): WorkerLog | null {
  return readWorkerLog((thread && rolloutOf(homeOf(payload) ?? '', thread)) ?? '');
}

function withLogs(payload: Payload, conversation: Conversation): Conversation {
  return { ...conversation, toolLogOf: ({ agentId }) => logOf(payload, agentId)?.toolLog ?? null };
}

/** What the controller and its children have done from this time on. */
export function toolLogsSince(payload: Payload, { ledger }: Context, time: number): ToolLog[] {
  const { session_id: session } = payload;
  const children = attemptsIn(ledger, session, 'agentId IS NOT NULL AND coalesce(endedAt >= ?, 1)', time);
  return [...new Set([session, ...children.map(({ agentId }) => agentId as string)])].flatMap((thread) => {
    const file = rolloutOf(homeOf(payload) ?? '', thread);
    return (file && statSync(file).mtimeMs >= time && readWorkerLog(file, time)?.toolLog) || [];
  });
}

/** A child has ended its turn with an answer. Returns the send-back, when there is one. */
export async function concludeStopped(
  payload: Payload,
  context: Context,
  conversation: Conversation,
): Promise<string | null> {
  const { agent_id: agentId, agent_type: role = null, agent_transcript_path: file } = payload;
  const { ledger } = context;
  // A quick child can stop before its spawn has returned its id. Its log is read once that has.
  const awaitsId = attemptsIn(ledger, conversation.session, 'agentId IS NULL AND slotUntil > ?', Date.now()).length > 0;
  if (awaitsId && !latestAttempt(ledger, conversation.session, { agentId })) return null;
  const answer = payload.last_assistant_message ?? '';
  const end = fromLog(file ? readWorkerLog(file) : null, endingOf(answer));
  return concludeWorker(context, withLogs(payload, conversation), {
    ...end,
    answer,
    agentId,
    role,
    model: payload.model ?? end.model,
    reachable: true,
    firstStop: payload.stop_hook_active === false,
  });
}

/**
 * A child that fails, is cut off or is interrupted fires no event, so the logs of those still running are read at every
 * chance. Returns what the controller must hear of the edits of those that were interrupted.
 */
export async function concludeSilent(payload: Payload, context: Context, base: Conversation): Promise<string[]> {
  const conversation = withLogs(payload, base);
  const notes: string[] = [];
  for (const attempt of attemptsIn(context.ledger, conversation.session, 'endedAt IS NULL AND agentId IS NOT NULL')) {
    const { agentId, startedAt, reason } = attempt;
    const log = logOf(payload, agentId);
    // Until a woken child begins, its log still ends with its turn before. A send-back goes on in the same turn.
    if (!log?.ending || (reason === 'send-back' ? log.endedAt : log.turnAt) < startedAt) continue;
    if (log.ending === INTERRUPTED) {
      abandon(context.ledger, attempt, 'it was interrupted');
      const { inspectStopped } = await import('../../dispatch/subagent/stopped.js');
      notes.push((await inspectStopped(context, conversation, attempt)) ?? '');
      continue;
    }
    const isRefused = log.ending.kind === 'blocked' && REFUSED_MODEL.test(log.ending.why);
    const ending = { ...log.ending, ...(isRefused && { unfit: 'model' as const }) };
    await concludeWorker(context, conversation, { ...fromLog(log, ending), agentId, role: null });
  }
  return notes.filter(Boolean);
}

/** What the agent of this event has yet to hear of its own children. */
export async function news(payload: Payload, context: Context, conversation: Conversation): Promise<string | null> {
  const notes = await concludeSilent(payload, context, conversation);
  const verdicts = await tellVerdicts(context, conversation, { listener: payload.agent_id ?? null });
  return [verdicts, ...notes].filter(Boolean).join('\n\n') || null;
}

function fromLog(log: WorkerLog | null, ending: Ending) {
  const { answer = '', toolLog = null, responses = null } = log ?? {};
  return {
    ending,
    answer,
    toolLog,
    responses,
    model: responses?.at(-1)?.model ?? null,
    effort: log?.effort,
    prompt: null,
    reachable: false,
  };
}
