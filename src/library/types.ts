// The library's types, written out: each field here is a promise, and a consumer needs no other package to read them.
import type { Action, AttemptReason, DispatchVerdict, Next, Source, Verdict, WorkClass } from '../core/vocabulary.js';

export interface Options {
  /** The project, and where relative paths start. Default: the current folder. */
  cwd?: string;
  /** Default: `process.env`. `WAYBILL_HOME` in it says where the ledger is. */
  env?: Readonly<Record<string, string | undefined>>;
  /** A policy file, as `--policy` names one. */
  policy?: string;
  /** Gets what the command line would warn of, such as an untrusted policy. Default: `process.emitWarning`. */
  onNotice?: (notice: string) => void;
}

export interface WorkOptions extends Options {
  /**
   * Who wrote the contract, audit or decision. A person's runs as written. A model's commands are held to `checks.allow`,
   * its paths to the project, and its sources to files.
   */
  author: 'person' | 'model';
  signal?: AbortSignal;
}

export interface Progress {
  stage: 'work' | 'screen' | 'judge' | 'advise';
  done: number;
  total: number;
}

export interface AuditOptions extends WorkOptions {
  onProgress?: (progress: Progress) => void;
}

export interface RunOptions extends AuditOptions {
  /** A worker of the policy to start on. */
  worker?: string;
  /** False keeps even an accepted patch unapplied. */
  apply?: boolean;
  /** Commit to this new branch, and leave the working tree alone. */
  branch?: string;
  /** Try only this many items, and stop. `{ dispatch }` does the rest. */
  sample?: number;
  /** When a worker and its fallbacks are short of quota, sleep until the reset. */
  wait?: boolean;
}

export interface PatchOptions extends Options {
  /** One attempt's patch in place of the result, counted from 1. */
  attempt?: number;
  /** Only these files, folders or globs. One that starts with `!` is left out. */
  paths?: readonly string[];
}

export interface ApplyOptions extends PatchOptions {
  /** Leave the files that collide with newer edits, and apply the others. A branch takes all or none. */
  skipConflicts?: boolean;
  /** Commit to this new branch, and leave the working tree alone. */
  branch?: string;
  signal?: AbortSignal;
}

export interface RejudgeOptions extends WorkOptions {
  /** One attempt's patch in place of the result, counted from 1. */
  attempt?: number;
}

export interface DecideOptions extends WorkOptions {
  /** The time that rules see. */
  now?: Date;
}

/** A YAML or JSON file, or the text of one. */
export type Document = { file: string } | { text: string };

/** What a rule may ask of a dispatch. A fact left out is unknown, and a rule that needs it is passed over. */
export interface Facts {
  /** Its `waybill` block gives `class`, `fault` and `review`, unless they are stated here. */
  prompt?: string;
  class?: WorkClass;
  fault?: string;
  review?: boolean;
  checkable?: boolean;
  items?: number;
  role?: string;
  description?: string;
  /** What would run with no gate. */
  model?: string;
  modelNamed?: boolean;
  effort?: string;
  /** With the name of a host, rules and limits see the quota of your own account on it. */
  host?: string;
  offsite?: boolean;
  depth?: number;
}

export interface Ruling {
  action: Action;
  /** Null when no rule matched. */
  rule: string | null;
  /** The worker that the rule moves the dispatch to. Null when it stays as it is. */
  worker: string | null;
  /** The model that is to run. */
  model: string | null;
  /** The effort that the gate sets. Null when it leaves that as it is. */
  effort: string | null;
  /** The text of a `deny` or `ask`. */
  message: string | null;
  unevaluated: { rule: string; why: string }[];
  gaps: string[];
}

/** Does the work in the project, and returns the worker's answer. */
export type Worker = (task: { brief: string; items: readonly string[] }) => string | Promise<string>;

export interface Verification {
  verdict: Verdict;
  reason: string;
  /** The items that still need work. */
  failing: string[];
  problems: { item: string | null; text: string; output?: string }[];
  /** What the inspection of the change found. One that does not refute is a note. */
  weakened?: { kind: string; path: string; line: number | null; detail: string; refutes: boolean }[];
  questions: string[];
  notes: string[];
}

/** Null is unknown, and money is API-equivalent US dollars. */
export interface Dispatch {
  id: string;
  source: Source;
  startedAt: string;
  role: string | null;
  description: string | null;
  class: WorkClass;
  action: Action | null;
  rule: string | null;
  model: { asked: string | null; chosen: string | null; ran: string | null };
  effort: { asked: string | null; chosen: string | null; ran: string | null };
  verdict: DispatchVerdict | null;
  why: string | null;
  next: Next | null;
  attempts: { worker: string | null; reason: AttemptReason; verdict: DispatchVerdict | null }[];
  costUsd: number | null;
  /** It holds work that is in neither the working tree nor a branch, and that nobody has dismissed. */
  unapplied: boolean;
}

export interface Run extends Dispatch {
  /** Null when no worker was started. */
  run: {
    counts: { items: number; accepted: number; unresolved: number; alreadyDone: number };
    unresolved: { item: string; why: string }[];
    /** The files that hold the work that stands, and its answers. */
    patch: string | null;
    answerFile: string | null;
    applied: boolean;
    /** Why a patch that was to be applied or committed was not. */
    conflict: string | null;
    /** `commit` is null while the branch is not made. */
    branch?: { name: string; commit: string | null };
    /** Present when the run stopped after a sample. */
    sample?: { items: number; passed: number; projectedCostUsd: number | null };
    questions: string[];
    resumable: boolean;
  } | null;
}

export interface Diff {
  verdict: DispatchVerdict | null;
  /** `from` is where a renamed file was. Lines are null for a binary file. */
  files: {
    path: string;
    from: string | null;
    status: 'added' | 'removed' | 'changed' | 'renamed';
    added: number | null;
    removed: number | null;
  }[];
  /** For `git apply`. It is bytes, since files need not be UTF-8. */
  patch: Uint8Array;
}

export interface Application {
  /** The verdict on the whole patch. Any patch can be applied. */
  verdict: DispatchVerdict | null;
  changed: boolean;
  /** Why nothing was touched. With `blocked`, a write failed, and no edit is in the way. */
  conflict: string | null;
  blocked: boolean;
  collisions: string[];
  /** The files of the patch that are still to apply. */
  left: string[];
  /** The new branch's commit, where one was asked for and made. */
  commit: string | null;
}

export interface Undo {
  undone: boolean;
  /** Why nothing was touched. */
  why: string | null;
  restored: string[];
  collisions: string[];
}

export interface Rejudgement extends Verification {
  id: string;
  /** The verdict that the dispatch had. */
  earlier: string;
  /** The dispatch now has this verdict, and this work as its result. */
  recorded: boolean;
}

export interface Audit {
  id: string;
  /** False while the same audit, run again, has more to do. */
  finished: boolean;
  findings: { item: string; why: string | null }[];
  unsure: { item: string; why: string | null }[];
  counts: { items: number; flagged: number; sampled: number; unresolved: number };
  /** The most problems, at 95% confidence, among the items that no judge was sent. */
  missedAtMost: number;
  gaps: string[];
}

export interface Decision {
  /** Null when it could not be stored. */
  id: string | null;
  pick: string | null;
  /** The keys tied for first, or empty. */
  tie: string[];
  ranking: { key: string }[];
  excluded: { key: string; rules: string[] }[];
  gaps: { message: string; rules: string[] }[];
}

export interface LogFilter {
  /** A folder. Only the dispatches of the project around it. */
  project?: string;
  /** As `waybill report` takes it: `7d`, a date, or an ISO time. */
  since?: string;
  /** Only those that wait for a person. */
  waiting?: boolean;
  verdict?: DispatchVerdict;
  /** Text to find in the id, the role, the description or the prompt. */
  search?: string;
  limit?: number;
}

/** As `waybill report` takes them: `since: '7d'`, `project: '.'`. */
export interface ReportScope {
  since?: string;
  until?: string;
  project?: string;
  host?: string;
}

export interface Report {
  /** `usd` is what the thing that was seen cost, and `command` acts on it. */
  findings: { id: string; text: string; usd: number | null; command: string }[];
  /** The controllers' own turns, by cause. */
  bill: { totalUsd: number; parts: { cause: string; usd: number; share: number | null }[] };
  usage: {
    costUsd: number | null;
    byModel: {
      model: string;
      tokens: { input: number; output: number; cacheWrite5m: number; cacheWrite1h: number; cacheRead: number };
      costUsd: number | null;
    }[];
  };
  dispatches: { total: number };
}
