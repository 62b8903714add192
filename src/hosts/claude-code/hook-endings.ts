import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Ending } from '../../core/worker.js';
import type { Context } from '../../dispatch/context.js';
import { abandon, awaitsVerdict } from '../../dispatch/lifecycle.js';
import { concludeWorker, type WorkerEnd } from '../../dispatch/subagent/conclude.js';
import { type Conversation, latestAttempt } from '../../dispatch/subagent/conversation.js';
import { followWorker, reviveWorker } from '../../dispatch/subagent/session.js';
import { type Delivery, tellVerdicts } from '../../dispatch/subagent/tell.js';
import type { AttemptRow } from '../../ledger/attempts.js';
import { dispatches } from '../../ledger/dispatches.js';
import type { HookOutput } from '../hook.js';
import { addContext, deny } from '../hook-output.js';
import { agentOfCall, logFileOf, logPiecesOf, metaOf } from './agent-files.js';
import { endingOfError, endingOfLog, TURN_LIMIT } from './endings.js';
import { isModCall, isWorkflowCall, type Payload, textField } from './hook-payload.js';
import { hasQueuedPrompt } from './log-tail.js';
import { handbacksIn, notificationsIn } from './notifications.js';
import { readWorkerLog, type WorkerLog } from './worker-log.js';

interface Event {
  payload: Payload;
  context: Context;
  conversation: Conversation;
}

/** The host writes its logs ten times a second, and later on a busy machine. */
const [LOG_POLL_MS, MOST_POLLS] = [100, 50];

/** Every event that can end a worker's turn. They race and some never fire, so each is ready to settle it. */
export async function handleEnding(payload: Payload, context: Context, base: Conversation): Promise<HookOutput | null> {
  const toolLogOf: Conversation['toolLogOf'] = (attempt) => {
    const agentId = attempt.agentId ?? agentOfCall(payload, attempt.callId ?? '');
    return (agentId && logOf(payload, context, agentId, attempt)?.toolLog) || null;
  };
  const event = { payload, context, conversation: { ...base, toolLogOf } };
  const isWorkersOwn = ['SubagentStop', 'PreToolUse', 'StopFailure'].includes(payload.hook_event_name);
  if (isWorkersOwn && payload.agent_id) reviveWorker(context, base, payload.agent_id);
  switch (payload.hook_event_name) {
    case 'SubagentStop':
      return stopped(event);
    case 'PreToolUse':
      return handedBack(event);
    case 'StopFailure':
      if (payload.agent_id)
        await conclude(event, payload.agent_id, () => ({
          ending: endingOfError(payload.error, payload.last_assistant_message ?? ''),
        }));
      return null;
    case 'PostToolUse':
    case 'PostToolUseFailure':
      return tellOwed(payload, context, base, [await returned(event)]);
    case 'UserPromptSubmit':
      return tellOwed(payload, context, base, await notified(event));
    case 'ModEnd':
    case 'ModReport':
      await seenByMod(event);
      return null;
    default:
      return null;
  }
}

/** Gives the agent of this event the verdicts that it is owed. */
export async function tellOwed(
  payload: Payload,
  context: Context,
  conversation: Conversation,
  deliveries: Delivery[] = [],
): Promise<HookOutput | null> {
  const { hook_event_name: event, agent_id: listener = null } = payload;
  if (isModCall(payload.tool_use_id)) return null;
  const canWait = event === 'Stop' ? awaitsPrompt(payload) : goesUpByMod(context);
  const verdicts = await tellVerdicts(context, conversation, { listener, deliveries, canWait });
  return addContext(event, [verdicts, ...deliveries.map(({ note }) => note)].filter(Boolean).join('\n\n') || null);
}

/** Text added at a turn's end costs the controller another turn. So it is kept for results that no prompt brings, as a teammate's. */
function awaitsPrompt({ transcript_path, background_tasks: running = [] }: Payload): (attempt: AttemptRow) => boolean {
  const promptIsDue = hasQueuedPrompt(transcript_path);
  return ({ agentId, callId }) =>
    promptIsDue || running.some(({ id, type }) => id === agentId || (type === 'workflow' && isWorkflowCall(callId)));
}

/** The mod takes a failed worker's report as it comes, unless some other event has told the controller to send it up. */
function goesUpByMod({ env }: Context): (attempt: AttemptRow) => boolean {
  const isLive = env.WAYBILL_MOD !== undefined && env.WAYBILL_MOD === env.CLAUDE_PID;
  return ({ next, callId }) => isLive && next === 'escalate' && !isWorkflowCall(callId);
}

/** A worker that outlives its conversation goes on in a new log, in the folder of the next. */
function logOf(payload: Payload, { ledger }: Context, agentId: string, attempt?: AttemptRow): WorkerLog | null {
  const moved = attempt && dispatches.get(ledger, attempt.dispatchId)?.heir;
  return readWorkerLog(...(moved ? logPiecesOf(payload, agentId) : [logFileOf(payload, agentId)]));
}

/** Whether a log has caught up with an event, which can come before the worker's last response and its cost are there. */
type IsCurrent = (log: WorkerLog) => boolean;

const holdsErrorOf =
  (said = ''): IsCurrent =>
  ({ end }) =>
    end.kind === 'api-error' || !said.includes('due to an API error');

/** What the event does not say is taken from the worker's own log. */
async function conclude(
  { payload, context, conversation }: Event,
  agentId: string | undefined,
  said: (log: WorkerLog | null) => Partial<WorkerEnd>,
  isCurrent: IsCurrent = () => true,
): Promise<string | null> {
  const meta = agentId ? metaOf(payload, agentId) : {};
  const ids = { agentId, callId: meta.toolUseId };
  followWorker(context, conversation, ids);
  const attempt = latestAttempt(context.ledger, conversation.session, ids);
  const readLog = (): WorkerLog | null => (agentId ? logOf(payload, context, agentId, attempt) : null);
  let log = readLog();
  for (let polls = 0; log && !isCurrent(log) && polls < MOST_POLLS; polls++) {
    await sleep(LOG_POLL_MS);
    log = readLog();
  }
  const end: WorkerEnd = {
    ...ids,
    role: meta.agentType ?? payload.agent_type ?? null,
    prompt: log?.prompt ?? null,
    ending: endingOfLog(log),
    answer: log?.handback ?? log?.lastText ?? '',
    toolLog: log?.toolLog ?? null,
    responses: log?.responses ?? null,
    model: log?.model ?? null,
    effort: log?.effort,
    worktree: meta.worktreeCleanlyRemoved
      ? join(conversation.root, `.claude/worktrees/agent-${agentId}`)
      : meta.worktreePath,
    reachable: false,
    ...said(log),
  };
  // The host's own helpers, such as the one that compacts a conversation, stop too, and leave no log.
  if (!log && !latestAttempt(context.ledger, conversation.session, end)) return null;
  return concludeWorker(context, conversation, end);
}

async function stopped(event: Event): Promise<HookOutput | null> {
  const { agent_id: agentId, last_assistant_message: last = '', stop_hook_active: again, model } = event.payload;
  const reason = await conclude(event, agentId, (log) => {
    // After a handback the last message is a stub, and a block gives no further turn.
    if (log?.handback != null) return {};
    const logged = log?.end.kind === 'answer' ? (log.lastText ?? '') : '';
    const answer =
      logged.length > last.length && logged.includes(last.trim().slice(0, 200)) && last !== '' ? logged : last;
    const faulty = log && ['api-error', 'max-tokens', 'refusal'].includes(log.end.kind);
    const ending: Ending = faulty
      ? endingOfLog(log)
      : answer.trim()
        ? { kind: 'whole' }
        : { kind: 'empty', why: 'the worker gave no answer' };
    return { ending, answer, model: log?.model ?? model ?? null, reachable: true, firstStop: again === false };
  });
  return reason === null ? null : { decision: 'block', reason };
}

async function handedBack(event: Event): Promise<HookOutput | null> {
  const answer = textField(event.payload, 'message');
  const ending: Ending =
    answer === undefined
      ? { kind: 'unknown', why: 'the handback has a shape that Waybill does not know' }
      : { kind: 'whole' };
  const { agent_id: agentId, tool_use_id: callId } = event.payload;
  const reason = await conclude(
    event,
    agentId,
    () => ({ ending, answer: answer ?? '', reachable: answer !== undefined }),
    ({ calls }) => !callId || calls.includes(callId),
  );
  return reason === null ? null : deny(reason);
}

async function giveUp({ context, conversation }: Event, attempt: AttemptRow, why: string): Promise<string | undefined> {
  if (attempt.endedAt !== null) return undefined;
  abandon(context.ledger, attempt, why);
  return (await import('../../dispatch/subagent/stopped.js')).inspectStopped(context, conversation, attempt);
}

/** The mod has seen a worker end, for which the host may fire no event, or none in time. */
async function seenByMod(event: Event): Promise<void> {
  const { payload, context, conversation } = event;
  const { worker: agentId = '', failed, is_interrupt: stopped } = payload;
  followWorker(context, conversation, { agentId });
  const attempt = latestAttempt(context.ledger, conversation.session, { agentId });
  if (!attempt || !awaitsVerdict(attempt)) return;
  if (stopped) {
    await giveUp(event, attempt, 'it was stopped');
    return;
  }
  // Where the log does not hold the error yet, the event that follows the report does.
  if (failed && logOf(payload, context, agentId, attempt)?.end.kind !== 'api-error') return;
  await conclude(event, agentId, () => ({}));
}

/** A foreground worker's call has returned to the controller. */
async function returned(event: Event): Promise<Delivery> {
  const { payload, context, conversation } = event;
  const { tool_use_id: callId = '', tool_response: response, error } = payload;
  const agentId = response?.agentId ?? agentOfCall(payload, callId);
  const attempt = latestAttempt(context.ledger, conversation.session, { agentId, callId });
  if (attempt && error !== undefined && (payload.is_interrupt || !agentId)) {
    if (payload.is_interrupt) return { note: await giveUp(event, attempt, 'it was interrupted') };
    abandon(context.ledger, attempt, `the host did not start it: ${endingOfError(undefined, error).why}`);
    return {};
  }
  const texts = Array.isArray(response?.content) ? response.content.map(({ text }) => text ?? '') : [];
  const failure =
    error ?? (response?.harnessNoteCount ? texts.find((text) => text.startsWith('Agent terminated early')) : undefined);
  let handedOver = false;
  const said = (log: WorkerLog | null): Partial<WorkerEnd> => {
    handedOver = log?.handback != null;
    const ending = response?.turnLimit
      ? TURN_LIMIT
      : failure === undefined
        ? endingOfLog(log)
        : endingOfError(undefined, failure);
    const fromEvent = {
      model: log?.model ?? response?.resolvedModel ?? null,
      ...(response?.worktreePath && { worktree: response.worktreePath }),
    };
    return { callId, ending, ...fromEvent, ...(!log && { answer: texts.join('\n') }) };
  };
  await conclude(event, agentId, said, holdsErrorOf(failure));
  return { agentId, callId, delivered: texts.length > 0 && !handedOver ? texts.join('\n') : undefined };
}

/** Background workers' results have reached the controller. */
async function notified(event: Event): Promise<Delivery[]> {
  const { payload, context, conversation } = event;
  const deliveries: Delivery[] = [];
  for (const agentId of handbacksIn(payload.prompt ?? '')) {
    followWorker(context, conversation, { agentId });
    const attempt = latestAttempt(context.ledger, conversation.session, { agentId });
    // A worker that is still at work sends messages of this form too.
    if (!attempt || (awaitsVerdict(attempt) && logOf(payload, context, agentId, attempt)?.handback == null)) continue;
    await conclude(event, agentId, () => ({}));
    deliveries.push({ agentId });
  }
  for (const [index, { agentId, callId, status, summary, result }] of notificationsIn(payload.prompt ?? '').entries()) {
    followWorker(context, conversation, { agentId, callId });
    const attempt = latestAttempt(context.ledger, conversation.session, { agentId, callId });
    // Later ones may be text inside the first one's result, and an old one may arrive after the worker was woken again.
    const trusted = index === 0 || metaOf(payload, agentId).finished;
    const stale = attempt?.reason === 'resume' && attempt.endedAt === null && attempt.callId !== callId;
    if (!attempt || !trusted || stale) continue;
    let handedOver = false;
    let note: string | undefined;
    if (status === 'completed' || status === 'failed') {
      const said = (log: WorkerLog | null): Partial<WorkerEnd> => {
        handedOver = log?.handback != null;
        const limited = /stopped at its \d+-turn limit/.test(summary);
        const ending =
          status === 'failed' ? endingOfError(undefined, summary) : limited ? TURN_LIMIT : endingOfLog(log);
        return { callId, ending, ...(!log && { answer: result }) };
      };
      await conclude(event, agentId, said, holdsErrorOf(status === 'failed' ? summary : ''));
    } else if (status === 'killed' || status === 'stopped') {
      note = await giveUp(event, attempt, 'it was stopped');
    }
    deliveries.push({ agentId, callId, delivered: handedOver ? undefined : result, note });
  }
  return deliveries;
}
