import type { HookOutput } from './hook.js';

export function deny(reason: string): HookOutput {
  return {
    hookSpecificOutput: { hookEventName: 'PreToolUse', permissionDecision: 'deny', permissionDecisionReason: reason },
  };
}

/** Text for the model that the event is about. */
export function addContext(event: string, text: string | null): HookOutput | null {
  return text === null ? null : { hookSpecificOutput: { hookEventName: event, additionalContext: text } };
}
