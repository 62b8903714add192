import type { ControllerAnswer, ControllerEvent, HostTraits } from '../dispatch/controller/gate.js';
import type { Environment } from '../system/home.js';
import type { HookOutput, HookPayload } from './hook.js';

/** In place of an event's name, on the command line of the hook for `controller.rules`. */
export const CONTROLLER = 'controller';

export interface ToolPayload extends HookPayload {
  agent_id?: string;
  tool_name?: string;
  tool_use_id?: string;
  tool_input?: Record<string, unknown>;
  prompt_id?: string;
  turn_id?: string;
}

/** How one host's events and logs show the controller's own tool calls. */
export interface ControllerHost extends HostTraits {
  /** The event before a tool call, and the tools that it is to fire for. */
  event: string;
  matcher: string;
  /** Where that event can't add to the controller's context, the one after the call carries a `tell`. */
  tellEvent?: string;
  projectFolder?(env: Environment): string | undefined;
  /** Null for a worker's call, and for one that no rule may catch. */
  read(payload: ToolPayload): Omit<ControllerEvent, 'session' | 'cwd' | 'log'> | null;
  answer(answer: ControllerAnswer): HookOutput | null;
  /** The id of the conversation that a log is named for, or its first characters. */
  sessionOf(file: string): string;
}

export function textIn(input: unknown, key: string): string {
  const value = (input as Record<string, unknown> | null | undefined)?.[key];
  return typeof value === 'string' ? value : '';
}

/** The answer of a host whose event is `PreToolUse`. */
export function preToolUse({ deny, ask, tell }: ControllerAnswer): HookOutput | null {
  const reason = deny ?? ask;
  if (!reason && !tell) return null;
  const decision = reason && { permissionDecision: deny ? 'deny' : 'ask', permissionDecisionReason: reason };
  return { hookSpecificOutput: { hookEventName: 'PreToolUse', ...decision, additionalContext: tell } };
}
