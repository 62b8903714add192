import { FAMILIES, isPlainWorkerOf } from '../../core/policy/ladder.js';
import type { Context } from '../../dispatch/context.js';
import { sweep } from '../../dispatch/lifecycle.js';
import type { Conversation } from '../../dispatch/subagent/conversation.js';
import { gateCall } from '../../dispatch/subagent/gate-call.js';
import { lesson } from '../../dispatch/subagent/lesson.js';
import {
  endConversation,
  gateResume,
  gateSwarm,
  workerLaunched,
  workerStarted,
} from '../../dispatch/subagent/lifecycle.js';
import type { Environment } from '../../system/home.js';
import { rootFor } from '../../system/project.js';
import type { HookOutput, HostHook } from '../hook.js';
import { addContext, deny } from '../hook-output.js';
import { metaOf } from './agent-files.js';
import { askedModel } from './asked-model.js';
import { type Payload, textField } from './hook-payload.js';

const projectFolder = ({ cwd }: Payload, env: Environment): string => env.CLAUDE_PROJECT_DIR || cwd;

export const claudeCodeHook: HostHook<Payload> = {
  gateEvent: 'PreToolUse',
  endEvent: 'SessionEnd',
  projectFolder,
  deny,
  async handle(payload, context) {
    const conversation = conversationOf(payload, context.env);
    const { hook_event_name: event, tool_name: tool, tool_use_id: callId, tool_response: response } = payload;
    const { policy } = context.inForce;

    if (event === 'PreToolUse' && (tool === 'Agent' || tool === 'Task'))
      return beforeAgent(payload, context, conversation);
    if (event === 'PreToolUse' && tool !== 'SubagentHandback') {
      const woken =
        tool === 'SendMessage' &&
        (await gateResume(context, conversation, { agentId: textField(payload, 'to'), callId }));
      const denial =
        woken || (tool === 'Workflow' && (await gateSwarm(context, payload.agent_id ? depthOf(payload) : 1)));
      return denial ? deny(denial) : null;
    }
    if (event === 'SessionStart') {
      if (!context.env.CLAUDE_PLUGIN_ROOT) (await import('./presence.js')).markPresent(context.env);
      sweep(context.ledger);
      return policy.mode === 'enforce' ? addContext(event, lesson(policy.checks.allow)) : null;
    }
    if (event === 'SessionEnd') {
      endConversation(context, conversation);
    } else if (event === 'SubagentStart') {
      workerStarted(context, conversation, payload.agent_id ?? '', payload.agent_type ?? '');
    } else if (
      event === 'PostToolUse' &&
      ['async_launched', 'teammate_spawned', 'remote_launched'].includes(response?.status ?? '')
    ) {
      workerLaunched(context, conversation, { callId, agentId: response?.agentId }, response?.resolvedModel ?? null);
    } else {
      return (await import('./hook-endings.js')).handleEnding(payload, context, conversation);
    }
    return null;
  },
};

function conversationOf(payload: Payload, env: Environment): Conversation {
  return {
    host: 'claude-code',
    session: payload.session_id,
    cwd: payload.cwd,
    root: rootFor(projectFolder(payload, env), payload.cwd),
    hostPid: Number(env.CLAUDE_PID) || null,
    planMode: payload.permission_mode === 'plan',
    // The Agent tool takes only these aliases.
    canStart: (spec) => isPlainWorkerOf('claude-code', spec) && FAMILIES.includes(spec.model ?? ''),
    verifies: true,
    runTool: env.CLAUDE_PLUGIN_ROOT ? 'mcp__plugin_waybill_waybill__run' : 'mcp__waybill__run',
  };
}

function depthOf(payload: Payload): number | undefined {
  const callers = payload.agent_id && metaOf(payload, payload.agent_id).spawnDepth;
  return callers ? callers + 1 : undefined;
}

async function beforeAgent(payload: Payload, context: Context, conversation: Conversation): Promise<HookOutput | null> {
  const role = textField(payload, 'subagent_type') ?? 'general-purpose';
  const answer = await gateCall(context, conversation, {
    callId: payload.tool_use_id ?? null,
    parentAgent: payload.agent_id ?? null,
    depth: depthOf(payload),
    role,
    description: textField(payload, 'description') ?? '',
    prompt: textField(payload, 'prompt') ?? null,
    isolated: textField(payload, 'isolation') !== undefined,
    ...askedModel(payload, role, projectFolder(payload, context.env), context.env),
  });
  if (answer.deny) return deny(answer.deny);
  const changes = {
    ...(answer.worker && { model: answer.worker.model }),
    ...(answer.prompt && { prompt: answer.prompt }),
  };
  // A rewrite needs no permission decision, and `allow` would skip the user's own approval.
  const specific = {
    ...(Object.keys(changes).length > 0 && { updatedInput: { ...payload.tool_input, ...changes } }),
    ...(answer.ask && { permissionDecision: 'ask', permissionDecisionReason: answer.ask }),
    ...(answer.tell && { additionalContext: answer.tell }),
  };
  return Object.keys(specific).length > 0 ? { hookSpecificOutput: { hookEventName: 'PreToolUse', ...specific } } : null;
}
