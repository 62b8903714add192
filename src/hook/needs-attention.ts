import { existsSync } from 'node:fs';
import type { Environment } from '../system/home.js';
import { inboxOf } from './inbox.js';

/** Every turn of a conversation opens and closes with an event, and most of those are nothing to Waybill. */
export function needsAttention(host: string, event: string | undefined, input: string, env: Environment): boolean {
  if (host !== 'claude-code' || (event !== 'UserPromptSubmit' && event !== 'Stop')) return true;
  if (event === 'UserPromptSubmit' && /task-notification|agent-message/.test(input)) return true;
  return existsSync(inboxOf(env, /"session_id":\s*"([^"]*)"/.exec(input)?.[1] ?? ''));
}
