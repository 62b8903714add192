import type { HookPayload } from '../hook.js';

export interface Payload extends HookPayload {
  tool_name?: string;
  tool_input?: { agent_name?: unknown; prompt?: unknown };
  tool_response?: {
    llmContent?: string | { text?: string }[];
    returnDisplay?: { state?: string; result?: string; terminateReason?: string; recentActivity?: { id?: string }[] };
  };
}

export function callOf({ tool_input: input }: Payload): { role: string; prompt: string | null } {
  return { role: String(input?.agent_name ?? ''), prompt: typeof input?.prompt === 'string' ? input.prompt : null };
}
