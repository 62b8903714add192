import type { Ending } from '../../core/worker.js';
import type { Context } from '../../dispatch/context.js';
import { concludeWorker } from '../../dispatch/subagent/conclude.js';
import { attemptsIn, type Conversation, latestAttempt } from '../../dispatch/subagent/conversation.js';
import { tellVerdicts } from '../../dispatch/subagent/tell.js';
import { endingOf } from '../headless.js';
import type { Payload } from './hook-payload.js';
import { readWorkerLog, rolloutOf, type WorkerLog } from './worker-log.js';

/** A child has ended its turn with an answer. */
export async function concludeStopped(payload: Payload, context: Context, conversation: Conversation): Promise<void> {
  const { agent_id: agentId, agent_type: role = null, agent_transcript_path: file } = payload;
  const { ledger } = context;
  // A quick child can stop before its spawn has returned its id. Its log is read once that has.
  const awaitsId = attemptsIn(ledger, conversation.session, 'agentId IS NULL AND slotUntil > ?', Date.now()).length > 0;
  if (awaitsId && !latestAttempt(ledger, conversation.session, { agentId })) return;
  const answer = payload.last_assistant_message ?? '';
  const end = { ...fromLog(file ? readWorkerLog(file) : null, endingOf(answer)), answer, agentId, role };
  await concludeWorker(context, conversation, { ...end, model: payload.model ?? end.model });
}

/** A child that fails or is cut off fires no event, so the logs of those still running are read at every chance. */
export async function concludeSilent(payload: Payload, context: Context, conversation: Conversation): Promise<void> {
  const home = /^(.*)\/sessions\/\d{4}\//.exec(payload.transcript_path ?? '')?.[1];
  if (!home) return;
  for (const { agentId, startedAt } of attemptsIn(
    context.ledger,
    conversation.session,
    'endedAt IS NULL AND agentId IS NOT NULL',
  )) {
    const log = readWorkerLog(rolloutOf(home, agentId as string) ?? '');
    // Until a woken child begins, its log still ends with its turn before.
    if (!log?.ending || log.turnAt < startedAt) continue;
    await concludeWorker(context, conversation, { ...fromLog(log, log.ending), agentId, role: null });
  }
}

/** What the calling agent has yet to hear of its own children. */
export function untoldVerdicts(
  { agent_id: caller }: Payload,
  context: Context,
  conversation: Conversation,
): Promise<string | null> {
  return tellVerdicts(context, conversation, { listener: caller ?? null });
}

function fromLog(log: WorkerLog | null, ending: Ending) {
  const { answer = '', toolLog = null, responses = null } = log ?? {};
  return {
    ending,
    answer,
    toolLog,
    responses,
    model: responses?.at(-1)?.model ?? null,
    prompt: null,
    reachable: false,
  };
}
