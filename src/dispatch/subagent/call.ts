import type { Classing } from '../../core/contract/declaration.js';
import type { WorkerSpec } from '../../core/worker-spec.js';

/** A controller's call to start a worker. */
export interface Call {
  /** Null on a host that gives none. */
  callId: string | null;
  /** The agent that makes the call, when that is not the main one. */
  parentAgent: string | null;
  depth?: number;
  role: string;
  description: string;
  /** Null when the host hides it. */
  prompt: string | null;
  /** The host hides the prompt, and `prompt` is only a block that came another way. */
  blockOnly?: boolean;
  /** What would run with no gate. Null when that is not known for sure. */
  model: string | null;
  modelNamed: boolean;
  modelPinned?: boolean;
  /** The effort that would run with no gate. Null when that is not known for sure. */
  effort?: string | null;
  effortPinned?: boolean;
  /** The host lets the gate change only its model. */
  keepsEffort?: boolean;
  /** The effort to set when the call goes to a worker that names none, where the host would not keep its own. */
  effortOn?(model: string | null, isRaised: boolean): string | null;
  controllerModel?: string | null;
  /** The host gives this worker a worktree of its own. */
  isolated?: boolean;
}

/** What the host is to do with a call. Empty means nothing: the call goes as it is. */
export interface CallAnswer {
  deny?: string;
  ask?: string;
  /** The worker to start instead. */
  worker?: WorkerSpec;
  /** The effort to set with it. */
  effort?: string | null;
  prompt?: string;
  /** For the controller, who is not otherwise told of a rewrite. */
  tell?: string;
}

/** What reading a call's brief has settled, before the gate. */
export interface BriefReading {
  /** Left out when the brief can't be read. */
  facts?: Classing & { checkable: boolean; items: number };
  gaps?: string[];
  fingerprint?: string;
  /** The worker's prompt, when it is not the controller's own. */
  prompt?: string;
  tell?: string[];
  refusal?: { rule: string; message: string };
  /** The dispatch that this call takes up again, and on which rung. */
  continues?: {
    dispatchId: string;
    root: string;
    worker: string | null;
    reason: 'escalation' | 'retry';
    items: string[];
  };
}

/** The prompt that takes a dispatch up again. */
export function continueBlock(dispatchId: string): string {
  return `\`\`\`waybill\ncontinue: ${dispatchId}\n\`\`\``;
}
