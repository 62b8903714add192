import type { Context } from '../dispatch/context.js';
import type { Ledger } from '../ledger/ledger.js';
import type { Environment } from '../system/home.js';

/** What every host sends its hooks. */
export interface HookPayload {
  hook_event_name: string;
  session_id: string;
  cwd: string;
  transcript_path?: string | null;
}

export const ASIDE = 'aside';

/** The timeout of the hooks in Codex and Gemini CLI, which let everything through when it passes. */
export const SHELL_HOOK_SECONDS = 600;
/** What checks may take of that. */
export const SHELL_CHECKS_MS = SHELL_HOOK_SECONDS * 900;

export type HookOutput = Record<string, unknown>;

/** One host's hook: it turns the host's events into the steps in `dispatch/subagent`, and their answers back. */
export interface HostHook<Payload extends HookPayload = HookPayload> {
  /** The event that comes before a dispatch. Only there can `onError: deny` stop anything. */
  gateEvent: string;
  /** Whether an occurrence of that event is a dispatch, where some are not. */
  gates?(payload: Payload): boolean;
  /** After this event the conversation's log is read into the ledger. */
  endEvent: string;
  /** Where the search for the project's policy starts. */
  projectFolder(payload: Payload, env: Environment): string;
  handle(payload: Payload, context: Context): Promise<HookOutput | null>;
  deny(reason: string): HookOutput;
  /** For an entry that is installed with `ASIDE` as its event, which the host runs and does not wait for. */
  aside?(payload: Payload, context: Context): Promise<void>;
  /** For a host that shows the person a hook's message on some events only. */
  screen?: {
    /** `later`: this event shows nothing. `own`: only its own lines, which may never be shown. `all`: those that waited too. */
    shows(payload: Payload): 'later' | 'own' | 'all';
    /** The host's process has just begun. */
    isFresh(payload: Payload): boolean;
    /** Whether a later event has a verdict to carry or a call to close. */
    hasUnfinished(payload: Payload, ledger: Ledger): boolean;
  };
}
