import { resolve } from 'node:path';
import { effortOf } from '../../core/effort.js';
import { isOffPlan } from '../../core/hosts.js';
import { isModel, isPlainWorkerOf } from '../../core/policy/ladder.js';
import type { Context } from '../../dispatch/context.js';
import { type Conversation, owesVerdict } from '../../dispatch/subagent/conversation.js';
import { gateCall } from '../../dispatch/subagent/gate-call.js';
import { workerLaunched, workerStarted } from '../../dispatch/subagent/starts.js';
import { claudeConfigFolder } from '../../system/claude-settings.js';
import type { Environment } from '../../system/home.js';
import { rootFor } from '../../system/project.js';
import type { HookOutput, HostHook } from '../hook.js';
import { deny } from '../hook-output.js';
import { logsOf, metaOf } from './agent-files.js';
import { askedModel, overridingModel } from './asked-model.js';
import { isModCall, isWorkflowCall, type Payload, textField } from './hook-payload.js';
import { bringsResult } from './notifications.js';
import { ownServerRuns } from './presence.js';
import { forcedEffort, ruleDenying, secondsForChecks } from './settings.js';
import { closeUnstarted, unstartedIn } from './unstarted.js';

const LAUNCHED = ['async_launched', 'teammate_spawned', 'remote_launched'];

const baselines = () => import('./hook-baselines.js');
const projectFolder = ({ cwd }: Payload, env: Environment): string => env.CLAUDE_PROJECT_DIR || cwd;

export const claudeCodeHook: HostHook<Payload> = {
  gateEvent: 'PreToolUse',
  endEvent: 'SessionEnd',
  projectFolder,
  deny,
  screen: {
    shows({ hook_event_name: event, agent_id: worker, tool_use_id: callId }) {
      if (event.startsWith('Mod')) return 'all';
      if (worker || isModCall(callId) || event === 'PostToolUseFailure' || event === 'PreCompact') return 'later';
      // The gate's lines appear only if the person lets the call go ahead.
      return ['SessionStart', 'UserPromptSubmit', 'PostToolUse', 'Stop'].includes(event) ? 'all' : 'own';
    },
    isFresh: ({ source }) => source === 'startup',
    hasUnfinished: ({ session_id: session }, ledger) =>
      owesVerdict(ledger, session) || unstartedIn(ledger, session).length > 0,
  },
  aside: async (payload, context) =>
    (await baselines()).beforeTurn(payload, context, conversationOf(payload, context.env)),
  async handle(payload, context) {
    const conversation = conversationOf(payload, context.env);
    const { hook_event_name: event, tool_name: tool, tool_use_id: callId, tool_response: response } = payload;

    const startsAgent = event === 'PreToolUse' && (tool === 'Agent' || tool === 'Task');
    if (event.startsWith('Mod') || (startsAgent && isModCall(callId)))
      return (await import('./hook-mod.js')).handleMod(payload, context, conversation, beforeAgent);
    if (startsAgent) return beforeAgent(payload, context, conversation);
    if (event === 'PreToolUse' && tool !== 'SubagentHandback') {
      const { gateResume, gateSwarm } = await import('../../dispatch/subagent/other-gates.js');
      const woken =
        tool === 'SendMessage' &&
        (await gateResume(context, conversation, { agentId: textField(payload, 'to'), callId }));
      const denial =
        woken ||
        (tool === 'Workflow' && (await gateSwarm(context, conversation, payload.agent_id ? depthOf(payload) : 1)));
      return denial ? deny(denial) : null;
    }
    if (event === 'SessionStart' || event === 'SessionEnd')
      return (await import('./hook-session.js')).handleSession(payload, context, conversation);
    if (event === 'PreCompact')
      return (await import('./hook-compaction.js')).beforeCompaction(payload, context, conversation);
    if (event === 'SubagentStart') {
      workerStarted(context, conversation, payload.agent_id ?? '', payload.agent_type ?? '');
      await (await baselines()).beforeWorker(payload, context, conversation);
      return null;
    }
    const launched = event === 'PostToolUse' && LAUNCHED.includes(response?.status ?? '');
    if (launched)
      workerLaunched(context, conversation, { callId, agentId: response?.agentId }, response?.resolvedModel ?? null);
    const betweenTurns = event === 'UserPromptSubmit' || event === 'Stop';
    if (betweenTurns) closeUnstarted(payload, context, !payload.agent_id);
    if (event === 'Stop' && context.inForce.policy.inspect === 'all')
      await (await import('./hook-own-edits.js')).inspectTurn(payload, context, conversation);
    // These end no worker's turn, and most have no verdict to carry.
    const onlyCarries = launched || (betweenTurns && !bringsResult(payload.prompt ?? ''));
    if (onlyCarries && !owesVerdict(context.ledger, payload.session_id)) return null;
    const endings = await import('./hook-endings.js');
    return (onlyCarries ? endings.tellOwed : endings.handleEnding)(payload, context, conversation);
  },
};

function conversationOf(payload: Payload, env: Environment): Conversation {
  const project = projectFolder(payload, env);
  return {
    host: 'claude-code',
    session: payload.session_id,
    cwd: payload.cwd,
    root: rootFor(project, payload.cwd),
    hostPid: Number(env.CLAUDE_PID) || null,
    planMode: payload.permission_mode === 'plan',
    canStart: (spec) => isPlainWorkerOf('claude-code', spec),
    forbids(spec) {
      const { model } = spec;
      if (textField(payload, 'subagent_type') === 'fork' && payload.hook_event_name === 'PreToolUse')
        return "can't be chosen for a fork, which keeps its controller's model";
      const forced = overridingModel(payload, env);
      if (forced && model && !isModel(forced.model, model)) return `is overridden by ${forced.by}`;
      if (!model && forcedEffort(env)) return 'is overridden by CLAUDE_CODE_EFFORT_LEVEL';
      const keepsModel = !model || isModel(textField(payload, 'model') ?? payload.model ?? '', model);
      if (
        keepsModel &&
        effortOf(spec) &&
        isWorkflowCall(payload.tool_use_id) &&
        payload.hook_event_name === 'PreToolUse'
      )
        return "can't be chosen for a workflow's agent, which keeps its effort";
      const rule = ruleDenying({ model, effort: effortOf(spec) }, project, env);
      return rule && `is denied by the host's rule ${rule}`;
    },
    payer: () =>
      isOffPlan('claude-code', env) ? null : { host: 'claude-code', account: resolve(claudeConfigFolder(env)) },
    mustEndBy: Date.now() + secondsForChecks(env) * 1000,
    toolLogsSince: async (time) => (await import('./worker-log.js')).toolLogsSince(logsOf(payload), time),
    isOwnCall: isModCall,
    runTool:
      env.CLAUDE_PLUGIN_ROOT && !ownServerRuns(env, Number(env.CLAUDE_PID))
        ? 'mcp__plugin_waybill_waybill__run'
        : 'mcp__waybill__run',
  };
}

function depthOf(payload: Payload): number | undefined {
  const callers = payload.agent_id && metaOf(payload, payload.agent_id).spawnDepth;
  return callers ? callers + 1 : undefined;
}

async function beforeAgent(payload: Payload, context: Context, conversation: Conversation): Promise<HookOutput | null> {
  const role = textField(payload, 'subagent_type') ?? 'general-purpose';
  closeUnstarted(payload, context, false);
  const isScripted = isWorkflowCall(payload.tool_use_id) || isModCall(payload.tool_use_id);
  const gate = isScripted ? (await import('../../dispatch/subagent/gate-in-turn.js')).gateInTurn : gateCall;
  const answer = await gate(context, conversation, {
    callId: payload.tool_use_id ?? null,
    parentAgent: payload.agent_id ?? null,
    depth: depthOf(payload),
    role,
    description: textField(payload, 'description') ?? '',
    prompt: textField(payload, 'prompt') ?? null,
    keepsEffort: isWorkflowCall(payload.tool_use_id),
    isolated: textField(payload, 'isolation') !== undefined,
    ...askedModel(payload, role, projectFolder(payload, context.env), context.env),
  });
  if (answer.deny) return deny(answer.deny);
  const changes = {
    ...(answer.worker?.model && { model: answer.worker.model }),
    ...(answer.effort && { effort: answer.effort }),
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
