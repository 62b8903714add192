// The events that the plugin's mod sends, for what the host's own events don't tell. plugin/hooks/mod.ts is the other side.
import { crc32 } from 'node:zlib';
import { describeError } from '../../core/errors.js';
import { clip, oneLine } from '../../core/text.js';
import type { Context } from '../../dispatch/context.js';
import { abandon, amendAttempt } from '../../dispatch/lifecycle.js';
import { type Conversation, latestAttempt } from '../../dispatch/subagent/conversation.js';
import { workerLaunched } from '../../dispatch/subagent/starts.js';
import type { HookOutput } from '../hook.js';
import { MOD_CALL, type Payload, textField } from './hook-payload.js';
import { markStarted } from './presence.js';

const endings = () => import('./hook-endings.js');
const escalation = () => import('../../dispatch/subagent/escalate.js');

/** What the gate makes of an Agent call. */
type Gate = (payload: Payload, context: Context, conversation: Conversation) => Promise<HookOutput | null>;

interface Ruling {
  permissionDecision?: string;
  permissionDecisionReason?: string;
  updatedInput?: Record<string, unknown>;
}

export async function handleMod(
  payload: Payload,
  context: Context,
  conversation: Conversation,
  gate: Gate,
): Promise<HookOutput | null> {
  const { hook_event_name: event, tool_use_id: callId, worker: agentId, model = null } = payload;
  if (event === 'ModStart') markStarted(context.env, 'mod');
  if (event === 'ModLaunch') workerLaunched(context, conversation, { callId, agentId }, model);
  if (event === 'ModUnstarted') {
    const attempt = latestAttempt(context.ledger, conversation.session, { callId });
    const why = payload.error ? `it was not started: ${inBrief(payload.error)}` : 'it runs where no hook sees it end';
    if (attempt) abandon(context.ledger, attempt, why);
  }
  if (event === 'ModEnd' || event === 'ModReport') await (await endings()).handleEnding(payload, context, conversation);
  if (event === 'ModReport') return reported(payload, context, conversation, gate);
  if (event === 'PreToolUse')
    return isGatedAlready(payload, context, conversation) ? null : gate(payload, context, conversation);
  if (event === 'ModRefusal')
    return {
      began: !(await escalation()).returnEscalation(context, conversation, { agentId }, inBrief(payload.error)),
    };
  return null;
}

/** A worker's report is about to reach its controller. */
async function reported(
  payload: Payload,
  context: Context,
  conversation: Conversation,
  gate: Gate,
): Promise<HookOutput | null> {
  const ids = { agentId: payload.worker };
  const attempt = latestAttempt(context.ledger, conversation.session, ids);
  if (!attempt?.judgement || attempt.told) return null;
  if (attempt.next === 'escalate') return escalate(payload, context, conversation, gate);
  // The result of an Agent call brings an event that carries the verdict. That of a forked skill does not.
  if (attempt.callId !== null) return null;
  const { tellVerdicts } = await import('../../dispatch/subagent/tell.js');
  return {
    verdict: await tellVerdicts(context, conversation, { listener: null, deliveries: [ids], canWait: () => true }),
  };
}

/**
 * Gates the call that sends the work up, and gives it to the mod in its final form. In auto mode the host would have
 * the controller's model repeat a call that a hook had rewritten, which is the request that this is meant to save.
 */
async function escalate(
  payload: Payload,
  context: Context,
  conversation: Conversation,
  gate: Gate,
): Promise<HookOutput | null> {
  const { takeEscalation, returnEscalation } = await escalation();
  const ids = { agentId: payload.worker };
  const call = takeEscalation(context, conversation, ids);
  if (!call) return null;
  const { role, description, prompt, isolated, parentAgent, controllerModel, effort } = call;
  const input = { subagent_type: role, description, prompt, ...(isolated && { isolation: 'worktree' }) };
  const callId = `${MOD_CALL}after_${payload.worker}`;
  const caller = {
    agent_id: parentAgent ?? undefined,
    model: controllerModel ?? undefined,
    effort: { level: effort ?? undefined },
  };
  const asked = { ...payload, ...caller, hook_event_name: 'PreToolUse', tool_use_id: callId, tool_input: input };
  const lines: string[] = [];
  let ruling: Ruling;
  try {
    const output = await gate(asked, { ...context, tellUser: (line) => lines.push(line) }, conversation);
    ruling = output?.hookSpecificOutput ?? {};
  } catch (error) {
    ruling = { permissionDecision: 'deny', permissionDecisionReason: describeError(error) };
  }
  const { permissionDecision: decision, permissionDecisionReason: reason, updatedInput = input } = ruling;
  const attempt = latestAttempt(context.ledger, conversation.session, { callId });
  if (decision === 'deny' || !attempt) {
    returnEscalation(context, conversation, ids, inBrief(reason));
    return null;
  }
  amendAttempt(context.ledger, attempt.id, { callId: callIdFor(String(updatedInput.prompt)) });
  return { escalation: { input: updatedInput, question: decision === 'ask' ? reason : undefined, lines } };
}

/** Until the host has named the call, only its prompt can lead to its attempt. */
function callIdFor(prompt: string): string {
  return `${MOD_CALL}for_${crc32(prompt)}`;
}

/** Any other plugin's call is gated as a controller's is. */
function isGatedAlready(payload: Payload, { ledger }: Context, { session }: Conversation): boolean {
  return ledger.transaction(() => {
    const attempt = latestAttempt(ledger, session, { callId: callIdFor(textField(payload, 'prompt') ?? '') });
    if (attempt?.endedAt !== null) return false;
    amendAttempt(ledger, attempt.id, { callId: payload.tool_use_id });
    return true;
  });
}

function inBrief(error = 'no reason was given'): string {
  if (error.startsWith("The user doesn't want")) return 'the user declined';
  return clip(oneLine(error), 300).replace(/\.$/, '');
}
