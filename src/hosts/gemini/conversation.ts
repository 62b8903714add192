import { effortOf } from '../../core/effort.js';
import { isPlainWorkerOf } from '../../core/policy/ladder.js';
import type { WorkerSpec } from '../../core/worker-spec.js';
import type { Context } from '../../dispatch/context.js';
import type { Conversation } from '../../dispatch/subagent/conversation.js';
import { projectRoot } from '../../system/project.js';
import { SHELL_CHECKS_MS } from '../hook.js';
import { type Agent, ownAgentName, readAgents, restrictsGeneralist, standIn } from './agents.js';
import type { Payload } from './hook-payload.js';

export interface GeminiConversation extends Conversation {
  agents(): Map<string, Agent>;
  /** The agent that runs a worker's model in the place of `role`. */
  agentFor(spec: WorkerSpec): string | undefined;
}

/** Which rungs are open depends on the agent that the controller called. */
export function conversationOf(payload: Payload, { env, inForce }: Context, role = 'generalist'): GeminiConversation {
  const { cwd } = payload;
  let known: Map<string, Agent> | undefined;
  const agents = (): Map<string, Agent> => {
    known ??= readAgents(cwd, env);
    return known;
  };
  const agentFor = (spec: WorkerSpec): string | undefined => {
    const [worker = ''] = Object.entries(inForce.policy.workers).find(([, each]) => each === spec) ?? [];
    const name = isPlainWorkerOf('gemini', spec) ? standIn(agents(), role, worker, spec) : undefined;
    const escapesRule =
      role === 'generalist' && name === ownAgentName(spec.model, effortOf(spec)) && restrictsGeneralist(cwd, env);
    return escapesRule ? undefined : name;
  };
  return {
    host: 'gemini',
    session: payload.session_id,
    cwd,
    root: projectRoot(cwd),
    hostPid: Number(env.WAYBILL_HOST_PID) || null,
    planMode: false,
    canStart: (spec) => agentFor(spec) !== undefined,
    mustEndBy: Date.now() + SHELL_CHECKS_MS,
    toolLogsSince: async (time) => (await import('./subagents.js')).toolLogsSince(payload, time),
    runTool: 'mcp_waybill_run',
    agents,
    agentFor,
  };
}
