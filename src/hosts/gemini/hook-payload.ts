import type { HookOutput, HookPayload } from '../hook.js';

export interface Payload extends HookPayload {
  tool_name?: string;
  /** Set on a call that a hook has made in the place of one that returned. */
  original_request_name?: string;
  source?: string;
  tool_input?: Record<string, unknown>;
  tool_response?: {
    llmContent?: string | { text?: string }[];
    returnDisplay?: { state?: string; result?: string; terminateReason?: string; recentActivity?: { id?: string }[] };
  };
}

export const deny = (reason: string): HookOutput => ({ decision: 'deny', reason });

export function callOf({ tool_input: input }: Payload): { role: string; prompt: string | null } {
  return { role: String(input?.agent_name ?? ''), prompt: typeof input?.prompt === 'string' ? input.prompt : null };
}
