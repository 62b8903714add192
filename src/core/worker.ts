import type { ModelResponse } from './usage.js';
import type { Stage } from './vocabulary.js';

/**
 * How an answer ended, by the host's or the API's own signal and never by what the text claims.
 * `blocked`: the worker could not run (quota, login, server, tools, budget, deadline). `unknown`: no signal was readable.
 * `unfit`: another try on this model would end the same way, since it is refused (`model`) or too small (`task`).
 */
export type Ending =
  { kind: 'whole' } | { kind: 'cut-off' | 'empty' | 'blocked' | 'unknown'; why: string; unfit?: 'model' | 'task' };

export interface RanCommand {
  command: string;
  /** Null where the log can't tell: a background command, a timeout. */
  failed: boolean | null;
}

/** What a worker's own log shows that it did. */
export interface ToolLog {
  commands: RanCommand[];
  /** Absolute paths that it wrote with an edit tool. */
  edits: string[];
  /** How many of its commands came before the last of those edits, where the log tells. */
  commandsBeforeLastEdit?: number;
  /** Its prompts, tool inputs and tool results: all that it could have cited from. */
  shown: string[];
  toolCalls: number;
}

/** One turn of work for a worker that Waybill starts. */
export interface WorkOrder {
  brief: string;
  cwd: string;
  /** The whole tree that the worker may use, where `cwd` is a folder inside it. */
  root?: string;
  /** The user's own tree, where the worker runs elsewhere. Read-only work must leave it alone too. */
  project?: string;
  stage: Stage;
  items: readonly string[];
  /** `read` and `none` can't write, whatever `tools` grants. `none`: the brief holds all that the worker needs. */
  access: 'edit' | 'read' | 'none';
  /** Shell commands that an agent with `edit` access may run: the contract's own. */
  commands: readonly string[];
  /** The `conversation` of an earlier result, to send work back to the same worker. */
  resume?: string;
  /** The deadline for a worker that has no `timeoutSeconds` of its own. */
  timeoutMs: number;
  /** Stops a worker that can count its own spend. */
  budgetUsd?: number;
  signal?: AbortSignal;
}

/** Where an attempt really ran. */
export interface Place {
  machine: string;
  folder: string | null;
  account: string | null;
  baseUrl: string | null;
  sandboxed: boolean;
}

/** A worker that fails gives a result too. Starting one never throws for the worker's own faults. */
export interface WorkResult {
  ending: Ending;
  answer: string;
  /** Null when this kind of worker keeps no log. */
  toolLog: ToolLog | null;
  /** Null when usage is unknown, which is not the same as free. */
  responses: ModelResponse[] | null;
  /** The model that really ran. */
  model: string | null;
  /** The effort that its last request asked for, where that can be seen. */
  effort?: string | null;
  /** Set when the same conversation can take another turn. */
  conversation: string | null;
  place: Place;
  /** Prompt tokens of the first request: what the worker costs before it does anything. */
  fixedContext: number | null;
  /** What Waybill noticed of the turn. */
  notes?: string[];
}
