import { clip, oneLine } from '../../core/text.js';
import type { Ending } from '../../core/worker.js';
import type { Context } from '../../dispatch/context.js';
import { abandon } from '../../dispatch/lifecycle.js';
import { continueBlock } from '../../dispatch/subagent/call.js';
import { concludeWorker, type WorkerEnd } from '../../dispatch/subagent/conclude.js';
import { attemptsIn, type Conversation, latestAttempt } from '../../dispatch/subagent/conversation.js';
import { tellVerdicts } from '../../dispatch/subagent/tell.js';
import type { AttemptRow } from '../../ledger/attempts.js';
import { type DispatchRow, dispatches } from '../../ledger/dispatches.js';
import { endingOf } from '../headless.js';
import type { HookOutput } from '../hook.js';
import { addContext } from '../hook-output.js';
import { conversationOf } from './conversation.js';
import { callOf, deny, type Payload } from './hook-payload.js';
import { attemptMarkedIn, promptOf, reporterOf, returnedAttempt, type Subagent, subagentOf } from './subagents.js';

const REFUSED_MODEL = /"code":\s*40[034]\b|\bnot found\b/i;

function conversationAbout(payload: Payload, context: Context, { dispatchId }: AttemptRow): Conversation {
  return {
    ...conversationOf(payload, context, dispatches.get(context.ledger, dispatchId)?.role ?? undefined),
    // The event's own tool calls say nothing of another subagent.
    toolLogOf: (other) => subagentOf({ ...payload, tool_response: undefined }, context, other)?.log.toolLog ?? null,
  };
}

function fromLog(
  { callId }: AttemptRow,
  subagent: Subagent | undefined,
): Omit<WorkerEnd, 'ending' | 'answer' | 'reachable'> {
  const { toolLog = null, responses = null } = subagent?.log ?? {};
  const model = responses?.at(-1)?.model ?? null;
  return { agentId: subagent?.agentId, callId, role: null, prompt: null, toolLog, responses, model };
}

/** A subagent hands in its report. Refusing that is the send-back. One that is not judged here is when its call returns. */
export async function beforeReport(payload: Payload, context: Context, since: number): Promise<HookOutput | null> {
  const subagent = reporterOf(payload, since);
  const attempt = subagent && attemptMarkedIn(promptOf(subagent), context, payload.session_id);
  // Calls that came with the report may not have run yet.
  if (!attempt || subagent.log.last.toolCalls?.length !== 1) return null;
  const [given] = Object.values(payload.tool_input ?? {});
  const answer = answerOf(typeof given === 'string' ? given : JSON.stringify(given ?? '', null, 2));
  const conversation = conversationAbout(payload, context, attempt);
  const { cutOff, inGraceTurn } = subagent.log;
  const end = { ...fromLog(attempt, subagent), answer, ending: cutOff ?? endingOf(answer), reachable: !inGraceTurn };
  const sendBack = await concludeWorker(context, conversation, end);
  if (sendBack === null) return null;
  // The person sees a send-back as it happens. All else waits for the result.
  await tellVerdicts(context, conversation, { listener: null, canWait: () => true });
  return deny(sendBack);
}

/** A subagent's call has returned. Settles it, and either starts the next rung in its place or adds the verdict to it. */
export async function afterAgent(payload: Payload, context: Context): Promise<HookOutput | null> {
  const { ledger } = context;
  const returned = returnedAttempt(payload, context);
  if (!returned) return null;
  const conversation = conversationAbout(payload, context, returned);
  const subagent = subagentOf(payload, context, returned);
  const answer = answerOf(payload.tool_response?.returnDisplay?.result ?? '');
  const ending = subagent?.log.cutOff ?? endingOfCall(payload, answer);
  await concludeWorker(context, conversation, { ...fromLog(returned, subagent), answer, ending, reachable: false });

  const ids = { callId: returned.callId };
  const attempt = latestAttempt(ledger, conversation.session, ids) as AttemptRow;
  const dispatch = dispatches.get(ledger, attempt.dispatchId) as DispatchRow;
  // A sibling that was judged since this one reported has its own result still to come.
  const reportedAt = Date.parse(subagent?.log.last.timestamp ?? '') || 0;
  const canWait = ({ endedAt }: AttemptRow): boolean => attempt.next === 'escalate' || (endedAt ?? 0) >= reportedAt;
  const verdicts = await tellVerdicts(context, conversation, { listener: null, deliveries: [ids], canWait });
  if (attempt.next === 'escalate' && !attempt.told) {
    const args = { agent_name: dispatch.role, prompt: continueBlock(dispatch.id) };
    return { hookSpecificOutput: { hookEventName: 'AfterTool', tailToolCallRequest: { name: 'invoke_agent', args } } };
  }
  const lines = [routeLine(dispatch, attempt, callOf(payload).role), verdicts].filter(Boolean);
  return addContext('AfterTool', lines.join('\n') || null);
}

/** Nothing can be added to a call, so what the gate had to say waits for its result. */
function routeLine(
  { id, role, rule, modelChosen, effortChosen }: DispatchRow,
  attempt: AttemptRow,
  ranAs: string,
): string | null {
  if (role === ranAs) return null;
  const why =
    attempt.modelChosen === modelChosen && attempt.effortChosen === effortChosen ? `rule ${rule}` : 'escalated';
  return `Waybill: dispatch ${id} ran as ${ranAs} on ${attempt.modelChosen}, not as ${role} (${why}).`;
}

/** A call that is cancelled, or names no agent, fires no event. The person is shown what they left. */
export async function giveUp(payload: Payload, context: Context, unreturned: readonly AttemptRow[]): Promise<void> {
  const { inspectStopped } = await import('../../dispatch/subagent/stopped.js');
  for (const attempt of unreturned) {
    abandon(context.ledger, attempt, 'the host did not start it, or it was cancelled');
    await inspectStopped(context, conversationAbout(payload, context, attempt), attempt);
  }
}

/** The controller's turn has ended. A verdict that no result carried gives it one more. */
export async function afterTurn(
  payload: Payload,
  context: Context,
  conversation: Conversation,
): Promise<HookOutput | null> {
  await giveUp(payload, context, attemptsIn(context.ledger, conversation.session, 'endedAt IS NULL'));
  const verdicts = await tellVerdicts(context, conversation, { listener: null });
  return verdicts === null ? null : deny(verdicts);
}

/** The generalist's text comes wrapped in JSON. */
function answerOf(result: string): string {
  try {
    const { response, ...rest } = JSON.parse(result);
    return typeof response === 'string' && Object.keys(rest).length === 0 ? response : result;
  } catch {
    return result;
  }
}

function endingOfCall({ tool_response: response }: Payload, answer: string): Ending {
  const { state, terminateReason: reason } = response?.returnDisplay ?? {};
  if (reason === 'GOAL') return endingOf(answer);
  if (reason && reason !== 'ERROR') return { kind: 'cut-off', why: `the worker stopped with ${reason}` };
  if (reason === undefined && state !== 'error')
    return { kind: 'unknown', why: 'the result has a shape that Waybill does not know' };
  const why = clip(oneLine(typeof response?.llmContent === 'string' ? response.llmContent : answer), 300);
  return { kind: 'blocked', why, ...(REFUSED_MODEL.test(why) && { unfit: 'model' }) };
}
