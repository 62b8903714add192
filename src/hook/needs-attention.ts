import { existsSync } from 'node:fs';
import type { Environment } from '../system/home.js';
import { inboxOf } from './inbox.js';

/** A prompt waits for its hook, and most prompts are nothing to Waybill. */
export function needsAttention(event: string | undefined, input: string, env: Environment): boolean {
  if (event !== 'UserPromptSubmit' || /task-notification|agent-message/.test(input)) return true;
  return existsSync(inboxOf(env, /"session_id":\s*"([^"]*)"/.exec(input)?.[1] ?? ''));
}
