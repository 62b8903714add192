import { basename } from 'node:path';
import { visitRecords } from '../../system/json-lines.js';
import type { HookOutput, HookPayload } from '../hook.js';

export interface Payload extends HookPayload {
  tool_name?: string;
  /** Set on a call that a hook has made in the place of one that returned. */
  original_request_name?: string;
  source?: string;
  /** The id that the host now uses, where that is no longer the conversation's first. */
  laterId?: string;
  tool_input?: Record<string, unknown>;
  tool_response?: {
    llmContent?: string | { text?: string }[];
    returnDisplay?: { state?: string; result?: string; terminateReason?: string; recentActivity?: { id?: string }[] };
  };
}

export const deny = (reason: string): HookOutput => ({ decision: 'deny', reason });

/** Gemini CLI takes a new session id whenever it falls back to another model, and goes on in the same log. */
export function withFirstId(payload: Payload): Payload {
  const { session_id: id, transcript_path: file } = payload;
  if (!file || basename(file).includes(id.slice(0, 8))) return payload;
  let first: string | undefined;
  visitRecords<{ sessionId?: string }>(file, ({ sessionId }) => {
    first ??= sessionId;
  });
  return first && first !== id ? { ...payload, session_id: first, laterId: id } : payload;
}

export function callOf({ tool_input: input }: Payload): { role: string; prompt: string | null } {
  return { role: String(input?.agent_name ?? ''), prompt: typeof input?.prompt === 'string' ? input.prompt : null };
}
