import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { isPlainWorkerOf } from '../../core/policy/ladder.js';
import type { WorkerSpec } from '../../core/worker-spec.js';
import type { Context } from '../../dispatch/context.js';
import { abandon, sweep } from '../../dispatch/lifecycle.js';
import { attemptsIn, type Conversation } from '../../dispatch/subagent/conversation.js';
import { gateCall } from '../../dispatch/subagent/gate-call.js';
import { RUN_LESSON, refuseUnasked } from '../../dispatch/subagent/limited-host.js';
import { endConversation } from '../../dispatch/subagent/session.js';
import { workerLaunched } from '../../dispatch/subagent/starts.js';
import { parseLine, readLines } from '../../system/lines.js';
import { projectRoot } from '../../system/project.js';
import type { HookOutput, HostHook } from '../hook.js';
import { addContext } from '../hook-output.js';
import { readAgents, standIn } from './agents.js';
import { callOf, type Payload } from './hook-payload.js';
import type { Message } from './worker-log.js';

const deny = (reason: string): HookOutput => ({ decision: 'deny', reason });

export const geminiHook: HostHook<Payload> = {
  gateEvent: 'BeforeTool',
  endEvent: 'SessionEnd',
  projectFolder: ({ cwd }) => cwd,
  deny,
  async handle(payload, context) {
    const { hook_event_name: event } = payload;
    const conversation: Conversation = {
      host: 'gemini',
      session: payload.session_id,
      cwd: payload.cwd,
      root: projectRoot(payload.cwd),
      hostPid: Number(context.env.WAYBILL_HOST_PID) || null,
      planMode: false,
      canStart: () => false,
      verifies: false,
      runTool: 'mcp_waybill_run',
    };
    if (payload.tool_name === 'invoke_agent') {
      if (event === 'BeforeTool') return beforeAgent(payload, context, conversation);
      return addContext(event, await (await import('./hook-endings.js')).concludeCall(payload, context, conversation));
    }
    if (event === 'AfterAgent') abandonUnreturned(context, conversation, []);
    if (event === 'SessionEnd') endConversation(context, conversation);
    if (event !== 'SessionStart') return null;
    sweep(context.ledger);
    return context.inForce.policy.mode === 'enforce' ? addContext(event, RUN_LESSON) : null;
  },
};

async function beforeAgent(payload: Payload, context: Context, conversation: Conversation): Promise<HookOutput | null> {
  const { ledger, env } = context;
  const { role, prompt } = callOf(payload);
  // The event names neither the call nor the caller's model. The log has both already.
  const { model: callersModel = null, toolCalls = [] } = latestCaller(payload.transcript_path);
  const alike = toolCalls.filter(({ args }) => args?.agent_name === role && args.prompt === prompt);
  if (alike.length > 0)
    abandonUnreturned(
      context,
      conversation,
      toolCalls.map(({ id }) => id),
    );

  const agents = readAgents(payload.cwd, env);
  const ownModel = agents.get(role)?.model;
  const agentFor = (spec: WorkerSpec): string | undefined => {
    const [name = ''] = Object.entries(context.inForce.policy.workers).find(([, each]) => each === spec) ?? [];
    return isPlainWorkerOf('gemini', spec) ? standIn(agents, role, name, spec.model) : undefined;
  };
  // Identical calls are gated side by side. `gateCall` records its id before it first waits, so each claims its own here.
  const { callId, pending } = ledger.transaction(() => {
    const isFree = ({ id = '' }): boolean =>
      !ledger.get('SELECT 1 FROM dispatches WHERE session = ? AND callId = ?', conversation.session, id);
    const id = (alike.find(isFree) ?? alike[0])?.id ?? randomUUID();
    // The other built-in agents choose a model of their own, which no file shows.
    const model = ownModel ?? (role === 'generalist' || agents.has(role) ? callersModel : null);
    const asked = {
      model,
      modelNamed: Boolean(ownModel),
      modelPinned: Boolean(ownModel),
      controllerModel: callersModel,
    };
    const call = { callId: id, parentAgent: null, role, description: '', prompt, ...asked };
    return {
      callId: id,
      pending: gateCall(context, { ...conversation, canStart: (spec) => Boolean(agentFor(spec)) }, call),
    };
  });
  const answer = await pending;
  if (answer.deny) return deny(answer.deny);
  if (answer.ask) return deny(refuseUnasked(context, conversation, callId, answer.ask));
  // No event says that a subagent has started.
  workerLaunched(context, conversation, { callId, agentId: null }, null);
  const agent_name = answer.worker && agentFor(answer.worker);
  // Gemini CLI's docs say that this is merged into the call. It replaces it.
  const tool_input = { ...payload.tool_input, agent_name };
  return agent_name ? { hookSpecificOutput: { hookEventName: 'BeforeTool', tool_input } } : null;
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

/** A call that is cancelled, or names no agent, fires no event. The main agent waits for its calls, so older ones are over. */
function abandonUnreturned({ ledger }: Context, { session }: Conversation, current: unknown[]): void {
  for (const attempt of attemptsIn(ledger, session, 'endedAt IS NULL')) {
    if (!current.includes(attempt.callId)) abandon(ledger, attempt, 'the host did not start it, or it was cancelled');
  }
}
