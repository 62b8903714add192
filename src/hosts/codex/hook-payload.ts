import type { HookPayload } from '../hook.js';

export interface Payload extends HookPayload {
  model?: string;
  permission_mode?: string;
  source?: string;
  stop_hook_active?: boolean;
  /** The child that the event is about, or in which it happens. */
  agent_id?: string;
  agent_type?: string;
  agent_transcript_path?: string | null;
  last_assistant_message?: string | null;
  tool_name?: string;
  tool_use_id?: string;
  tool_input?: Record<string, unknown>;
  tool_response?: unknown;
}

export function inputText({ tool_input }: Payload, key: string): string | undefined {
  const value = tool_input?.[key];
  return typeof value === 'string' && value !== '' ? value : undefined;
}

/** The folder that Codex runs from, by where it keeps this conversation's log. */
export function homeOf({ transcript_path: file }: Payload): string | undefined {
  return /^(.*)\/sessions\/\d{4}\//.exec(file ?? '')?.[1];
}
