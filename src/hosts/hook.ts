import type { Context } from '../dispatch/context.js';
import type { Environment } from '../system/home.js';

/** What every host sends its hooks. */
export interface HookPayload {
  hook_event_name: string;
  session_id: string;
  cwd: string;
  transcript_path?: string | null;
}

export type HookOutput = Record<string, unknown>;

/** One host's hook: it turns the host's events into the steps in `dispatch/subagent`, and their answers back. */
export interface HostHook<Payload extends HookPayload = HookPayload> {
  /** The event that comes before a dispatch. Only there can `onError: deny` stop anything. */
  gateEvent: string;
  /** After this event the conversation's log is read into the ledger. */
  endEvent: string;
  /** Where the search for the project's policy starts. */
  projectFolder(payload: Payload, env: Environment): string;
  handle(payload: Payload, context: Context): Promise<HookOutput | null>;
  deny(reason: string): HookOutput;
}
