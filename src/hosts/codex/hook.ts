import { isPlainWorkerOf } from '../../core/policy/ladder.js';
import type { Context } from '../../dispatch/context.js';
import { sweep } from '../../dispatch/lifecycle.js';
import type { Conversation } from '../../dispatch/subagent/conversation.js';
import { gateCall } from '../../dispatch/subagent/gate-call.js';
import { RUN_LESSON, refuseUnasked } from '../../dispatch/subagent/limited-host.js';
import { gateResume } from '../../dispatch/subagent/other-gates.js';
import { endConversation } from '../../dispatch/subagent/session.js';
import { workerLaunched } from '../../dispatch/subagent/starts.js';
import { projectRoot } from '../../system/project.js';
import type { HookOutput, HostHook } from '../hook.js';
import { addContext, deny } from '../hook-output.js';
import { linkByResponse, linkByTaskName, targetOf } from './children.js';
import { readableBrief } from './ciphertext.js';
import { inputText, type Payload } from './hook-payload.js';

const endings = () => import('./hook-endings.js');

export const codexHook: HostHook<Payload> = {
  gateEvent: 'PreToolUse',
  endEvent: 'SessionEnd',
  projectFolder: ({ cwd }) => cwd,
  deny,
  async handle(payload, context) {
    const { hook_event_name: event, tool_name: tool = '' } = payload;
    const { policy } = context.inForce;
    const conversation: Conversation = {
      host: 'codex',
      session: payload.session_id,
      cwd: payload.cwd,
      root: projectRoot(payload.cwd),
      hostPid: Number(context.env.WAYBILL_HOST_PID) || null,
      planMode: false,
      canStart: (spec) => isPlainWorkerOf('codex', spec) && Boolean(spec.model),
      verifies: false,
      runTool: 'mcp__waybill__run',
    };
    const concludeSilent = async (): Promise<void> => (await endings()).concludeSilent(payload, context, conversation);

    switch (event) {
      case 'SessionStart':
        sweep(context.ledger);
        return policy.mode === 'enforce' ? addContext(event, RUN_LESSON) : null;
      case 'PreToolUse':
        // A child that has failed unseen must not hold a slot, or look as if it still ran.
        if (policy.limits.parallel || !tool.endsWith('spawn_agent')) await concludeSilent();
        if (tool.endsWith('spawn_agent')) return beforeSpawn(payload, context, conversation);
        return /(followup_task|send_input)$/.test(tool) ? beforeWaking(payload, context, conversation) : null;
      case 'SubagentStart':
        linkByTaskName(payload, context, conversation);
        return null;
      case 'SubagentStop':
        await (await endings()).concludeStopped(payload, context, conversation);
        return null;
      case 'PostToolUse':
        if (tool.endsWith('spawn_agent')) linkByResponse(payload, context, conversation);
        // A woken child fires no start event.
        if (/(followup_task|send_input)$/.test(tool)) {
          const ids = { callId: payload.tool_use_id, agentId: targetOf(payload, context, conversation) };
          workerLaunched(context, conversation, ids, null);
        }
        await concludeSilent();
        return addContext(event, await (await endings()).untoldVerdicts(payload, context, conversation));
      default:
        await concludeSilent();
        if (event === 'SessionEnd') endConversation(context, conversation);
        return null;
    }
  },
};

async function beforeSpawn(payload: Payload, context: Context, conversation: Conversation): Promise<HookOutput | null> {
  const { tool_use_id: callId = '' } = payload;
  const message = inputText(payload, 'message');
  const named = inputText(payload, 'model');
  const answer = await gateCall(context, conversation, {
    callId,
    parentAgent: payload.agent_id ?? null,
    role: inputText(payload, 'agent_type') ?? 'default',
    description: inputText(payload, 'task_name') ?? '',
    prompt: readableBrief(message) ?? null,
    model: named ?? payload.model ?? null,
    modelNamed: named !== undefined,
    controllerModel: payload.model,
  });
  if (answer.deny) return deny(answer.deny);
  if (answer.ask) return deny(refuseUnasked(context, conversation, callId, answer.ask));
  if (!answer.worker) return addContext('PreToolUse', answer.tell ?? null);
  // Codex takes a rewrite only with `allow`, so that is sent here and nowhere else.
  const updatedInput = { ...payload.tool_input, model: answer.worker.model };
  return {
    hookSpecificOutput: {
      hookEventName: 'PreToolUse',
      permissionDecision: 'allow',
      updatedInput,
      additionalContext: answer.tell,
    },
  };
}

async function beforeWaking(
  payload: Payload,
  context: Context,
  conversation: Conversation,
): Promise<HookOutput | null> {
  const ids = { callId: payload.tool_use_id, agentId: targetOf(payload, context, conversation) };
  const denial = await gateResume(context, conversation, ids);
  return denial ? deny(denial) : null;
}
