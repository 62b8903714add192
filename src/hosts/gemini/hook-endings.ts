import { basename, dirname, join } from 'node:path';
import { clip, oneLine } from '../../core/text.js';
import type { Ending } from '../../core/worker.js';
import type { Context } from '../../dispatch/context.js';
import { concludeWorker } from '../../dispatch/subagent/conclude.js';
import { attemptsIn, type Conversation, latestAttempt } from '../../dispatch/subagent/conversation.js';
import { tellVerdicts } from '../../dispatch/subagent/tell.js';
import { type DispatchRow, dispatches } from '../../ledger/dispatches.js';
import { listFolder } from '../../system/list-folder.js';
import { endingOf } from '../headless.js';
import { callOf, type Payload } from './hook-payload.js';
import { readWorkerLog, type WorkerLog } from './worker-log.js';

/** A subagent's call has returned. Settles it, and says what the controller is to read beside its result. */
export async function concludeCall(
  payload: Payload,
  context: Context,
  conversation: Conversation,
): Promise<string | null> {
  const { role, prompt } = callOf(payload);
  const dispatch = openDispatchOf(payload, context, conversation);
  if (!dispatch) return null;
  const [agentId, log] = logOf(payload, context, conversation) ?? [];
  const answer = answerOf(payload.tool_response?.returnDisplay?.result ?? '');
  const ids = { agentId, callId: dispatch.callId };
  await concludeWorker(context, conversation, {
    ...ids,
    role,
    prompt,
    answer,
    reachable: false,
    ending: endingOfCall(payload, answer),
    toolLog: log?.toolLog ?? null,
    responses: log?.responses ?? null,
    model: log?.responses.at(-1)?.model ?? null,
  });
  // Nothing can be added to a call, so what the gate had to say waits for its result.
  const { id, rule, mode, modelChosen } = dispatch;
  const lines = [
    dispatch.role !== role &&
      `Waybill: dispatch ${id} ran as ${role} on ${modelChosen}, not as ${dispatch.role} (rule ${rule}).`,
    dispatch.class === 'mechanical' &&
      `Waybill: dispatch ${id} was not checked. On this host, verified work goes through \`waybill run\`.`,
    await tellVerdicts(context, conversation, { listener: null, deliveries: [ids], canWait: () => true }),
  ];
  return (mode === 'enforce' && lines.filter(Boolean).join('\n')) || null;
}

/** The event carries no call id, and its agent's name may be a rewritten one. */
function openDispatchOf(payload: Payload, { ledger }: Context, { session }: Conversation): DispatchRow | undefined {
  const { role, prompt } = callOf(payload);
  const samePrompt =
    'EXISTS (SELECT 1 FROM briefs WHERE briefs.dispatchId = attempts.dispatchId AND substr(prompt, 1, 100000) = substr(?, 1, 100000))';
  const open = attemptsIn(ledger, session, `endedAt IS NULL AND ${samePrompt}`, prompt ?? '').flatMap(
    ({ dispatchId }) => dispatches.get(ledger, dispatchId) ?? [],
  );
  const wasMoved = ({ mode, modelChosen, modelAsked }: DispatchRow): boolean =>
    mode === 'enforce' && modelChosen !== modelAsked;
  return open.find((row) => row.role === role && !wasMoved(row)) ?? open.find(wasMoved);
}

/** Nor does it name the subagent's log: that is the unclaimed one that holds its prompt and, better, its tool calls. */
function logOf(payload: Payload, { ledger }: Context, { session }: Conversation): [string, WorkerLog] | undefined {
  const prompt = callOf(payload).prompt?.trim() ?? '';
  const activity = payload.tool_response?.returnDisplay?.recentActivity?.map(({ id }) => id) ?? [];
  const logs = listFolder(join(dirname(payload.transcript_path ?? ''), session)).flatMap(
    (file): [string, WorkerLog][] => {
      const agentId = basename(file, '.jsonl');
      const log = latestAttempt(ledger, session, { agentId }) ? null : readWorkerLog(file, payload.cwd);
      return log?.toolLog.shown[0]?.includes(prompt) ? [[agentId, log]] : [];
    },
  );
  const byCalls = logs.find(([, log]) => log.latestCalls.some(({ id }) => activity.includes(id)));
  return byCalls ?? (logs.length === 1 ? logs[0] : undefined);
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
  return {
    kind: 'blocked',
    why: clip(oneLine(typeof response?.llmContent === 'string' ? response.llmContent : answer), 300),
  };
}
