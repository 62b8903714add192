import type { HookPayload } from '../hook.js';

export interface AgentResponse {
  status?: string;
  agentId?: string;
  resolvedModel?: string;
  content?: { text?: string }[];
  turnLimit?: { turns?: number };
  /** Leading blocks of `content` that are the host's own notes. */
  harnessNoteCount?: number;
  worktreePath?: string;
}

/** The fields of Claude Code's hook events that Waybill reads. */
export interface Payload extends HookPayload {
  permission_mode?: string;
  /** The model of the agent that the event is about. Before a dispatch, that is the caller. */
  model?: string;
  /** Its effort, on a model that has the setting. */
  effort?: { level?: string };
  agent_id?: string;
  agent_type?: string;
  tool_name?: string;
  tool_use_id?: string;
  tool_input?: Record<string, unknown>;
  tool_response?: AgentResponse;
  prompt?: string;
  prompt_id?: string;
  /** Of a compaction: `auto` or `manual`. */
  trigger?: string;
  error?: string;
  is_interrupt?: boolean;
  stop_hook_active?: boolean;
  agent_transcript_path?: string;
  last_assistant_message?: string;
  /** Why a conversation starts, and why it ends. */
  source?: string;
  reason?: string;
  background_tasks?: { id?: string; type?: string }[];
  /** In the mod's events: the agent that it is about, and whether that ended in an error. */
  worker?: string;
  failed?: boolean;
}

/** How the host starts the id of a call that a mod makes. */
export const MOD_CALL = 'toolu_plugin_';

/** No model reads what a hook adds to such a call, and the screen shows nothing of it. */
export function isModCall(callId: string | null | undefined): boolean {
  return callId?.startsWith(MOD_CALL) === true;
}

/** The mod names each agent of a workflow after its run. */
export function isWorkflowCall(callId: string | null | undefined): boolean {
  return callId?.startsWith('wf_') === true;
}

export function textField(payload: Payload, key: string): string | undefined {
  const value = payload.tool_input?.[key];
  return typeof value === 'string' ? value : undefined;
}
