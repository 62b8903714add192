import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { declarationOrBlock } from '../../core/contract/declaration.js';
import type { Context } from '../../dispatch/context.js';
import { sweep } from '../../dispatch/lifecycle.js';
import { recordBaseline } from '../../dispatch/subagent/baselines.js';
import { attemptsIn, latestAttempt, owesVerdict } from '../../dispatch/subagent/conversation.js';
import { gateCall } from '../../dispatch/subagent/gate-call.js';
import { endConversation } from '../../dispatch/subagent/session.js';
import { workerLaunched } from '../../dispatch/subagent/starts.js';
import { type AttemptRow, attemptsOf } from '../../ledger/attempts.js';
import { parseLine, readLines } from '../../system/lines.js';
import type { HookOutput, HostHook } from '../hook.js';
import { addContext } from '../hook-output.js';
import { refuseUnasked } from '../unasked.js';
import { ASK_SIGN, askRuleFile } from './ask-rule.js';
import { conversationOf } from './conversation.js';
import { callOf, deny, type Payload, withFirstId } from './hook-payload.js';
import type { Message } from './worker-log.js';

/** An escalation takes the place of the controller's call, and has its id with this added. */
const IN_ITS_PLACE = '+';

const endings = () => import('./hook-endings.js');

export const geminiHook: HostHook<Payload> = {
  gateEvent: 'BeforeTool',
  endEvent: 'SessionEnd',
  projectFolder: ({ cwd }) => cwd,
  deny,
  gates: ({ tool_name: tool }) => tool !== 'complete_task',
  async handle(given, context) {
    const payload = withFirstId(given);
    const { hook_event_name: event, tool_name: tool, session_id: session } = payload;
    const { ledger } = context;
    if (tool === 'invoke_agent')
      return event === 'BeforeTool' ? beforeAgent(payload, context) : (await endings()).afterAgent(payload, context);
    const conversation = conversationOf(payload, context);
    const [open] = attemptsIn(ledger, session, 'endedAt IS NULL');
    if (tool === 'complete_task') return open ? (await endings()).beforeReport(payload, context, open.startedAt) : null;
    if (event === 'AfterAgent' && (open || owesVerdict(ledger, session)))
      return (await endings()).afterTurn(payload, context, conversation);
    if (event === 'SessionEnd') endConversation(context, conversation);
    if (event !== 'SessionStart') return null;
    sweep(ledger);
    const { openingWords } = await import('../../dispatch/subagent/opening.js');
    return addContext(event, await openingWords(context, conversation, { source: payload.source }));
  },
};

async function beforeAgent(payload: Payload, context: Context): Promise<HookOutput | null> {
  const { ledger } = context;
  const { role, prompt } = callOf(payload);
  const conversation = conversationOf(payload, context, role);
  const { session } = conversation;
  // The event names neither the call nor the caller's model. The log has both already.
  const { model: callersModel = null, toolCalls = [] } = latestCaller(payload.transcript_path);
  const alike = toolCalls.filter(({ args }) => args?.agent_name === role && args.prompt === prompt);
  // The main agent waits for its calls, so those of its earlier messages are over.
  const over = attemptsIn(ledger, session, 'endedAt IS NULL').filter(
    ({ callId }) => alike.length > 0 && !toolCalls.some(({ id }) => id === callId?.split(IN_ITS_PLACE)[0]),
  );
  if (over.length > 0) await (await endings()).giveUp(payload, context, over);

  const replaced = replacedAttempt(payload, context);
  const { model: ownModel, effort } = conversation.agents().get(role) ?? {};
  // Identical calls are gated side by side. `gateCall` records its id before it first waits, so each claims its own here.
  const { callId, pending } = ledger.transaction(() => {
    const isFree = ({ id = '' }): boolean =>
      !ledger.get('SELECT 1 FROM dispatches WHERE session = ? AND callId = ?', session, id);
    const id = replaced ? replaced.callId + IN_ITS_PLACE : ((alike.find(isFree) ?? alike[0])?.id ?? randomUUID());
    // The other built-in agents choose a model of their own, which no file shows.
    const model = ownModel ?? (role === 'generalist' || conversation.agents().has(role) ? callersModel : null);
    const asked = {
      model,
      modelNamed: Boolean(ownModel),
      modelPinned: Boolean(ownModel),
      effort,
      effortPinned: effort !== undefined,
      controllerModel: callersModel,
    };
    const call = { callId: id, parentAgent: null, role, description: '', prompt, ...asked };
    return { callId: id, pending: gateCall(context, conversation, call) };
  });
  const answer = await pending;
  // A denial takes the place of the first result too, so it must say what became of that.
  const before =
    replaced && `Waybill: dispatch ${replaced.dispatchId} is ${replaced.verdict}: ${replaced.judgement?.reason}.`;
  if (answer.deny) return deny(before ? `${before} It could not be escalated.\n${answer.deny}` : answer.deny);
  if (answer.ask && !existsSync(askRuleFile(context.env))) {
    const obstacle = 'Gemini CLI is not sure to ask until `waybill init --host gemini` is run again';
    return deny(refuseUnasked(context, conversation, callId, answer.ask, obstacle));
  }
  // No event says that a subagent has started.
  workerLaunched(context, conversation, { callId, agentId: null }, null);
  await recordBaseline(context, conversation, { callId });

  const attempt = latestAttempt(ledger, session, { callId });
  const agent = answer.worker && conversation.agentFor(answer.worker);
  const given = answer.ask ? `${answer.prompt ?? prompt}\n\n(${ASK_SIGN}.)` : answer.prompt;
  const changes = {
    ...(agent && { agent_name: agent }),
    ...(given && attempt && { prompt: (await import('./subagents.js')).marked(given, attempt) }),
  };
  const output = {
    ...(answer.ask && { decision: 'ask', systemMessage: answer.ask }),
    // Gemini CLI's docs say that this is merged into the call. It replaces it.
    ...(Object.keys(changes).length > 0 && {
      hookSpecificOutput: { hookEventName: 'BeforeTool', tool_input: { ...payload.tool_input, ...changes } },
    }),
  };
  return Object.keys(output).length > 0 ? output : null;
}

/** For a call that Waybill itself made to escalate: the attempt whose result it replaces. */
function replacedAttempt(payload: Payload, { ledger }: Context): AttemptRow | undefined {
  const found = payload.original_request_name ? declarationOrBlock(callOf(payload).prompt ?? '') : null;
  return found?.kind === 'continue'
    ? attemptsOf(ledger, found.dispatchId).findLast(({ judgement }) => judgement)
    : undefined;
}

/** The last message of the session that called a subagent. */
function latestCaller(transcript: string | null | undefined): Message {
  let latest: Message = {};
  if (!transcript || !existsSync(transcript)) return latest;
  readLines(transcript, {
    line(bytes, start, end) {
      const message = bytes.subarray(start, end).includes('"invoke_agent"') && parseLine<Message>(bytes, start, end);
      if (message && Array.isArray(message.toolCalls)) latest = message;
    },
  });
  return latest;
}
