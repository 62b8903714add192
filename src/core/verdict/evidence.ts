import type { Ending, ToolLog } from '../worker.js';
import type { TestReport } from './test-report.js';
import type { Weakened } from './weakened.js';

export interface CheckFailure {
  /** Null for a command that runs once for all. */
  item: string | null;
  exitCode: number;
  output: string;
  /** How it failed, where that says more than the exit code. */
  how?: string;
}

/** One of Waybill's own runs of a check or a guard. */
export interface CheckRun {
  command: string;
  perItem: boolean;
  /** How many items it answers for, which after an escalation is more than the worker was given. */
  items?: number;
  failures: CheckFailure[];
  /** A complaint of a missing file from a run that passed all the same, as `! grep` does. */
  missingFile?: string;
  /** What a test runner said that it ran, for a command that runs once for all. */
  tests?: TestReport;
  /** Tests that failed in one of two runs, and those that failed before the work too. Neither counts against it. */
  flaky?: string[];
  oldFailures?: string[];
  /** Why it could not run to its end. Then it has neither passed nor failed. */
  error: string | null;
}

export interface Violation {
  path: string;
  kind: 'protected' | 'scope';
}

export interface Citations {
  checked: number;
  /** Each names the citation and what is wrong with it. */
  wrong: string[];
}

/** What Waybill found for itself in the working tree. */
export interface Inspection {
  /** Null when the contract has none, or when it was not run. */
  check: CheckRun | null;
  guard: CheckRun | null;
  /** Absent unless it was run. When the set-up fails, nothing else is. */
  setup?: CheckRun;
  finalGuard?: CheckRun;
  /** Changes of the worker's own that the contract forbids. */
  violations: Violation[];
  /** What the worker's own change does to tests, checkers, files and others' work. `item` is the one that holds the path. */
  weakened?: (Weakened & { item?: string })[];
  /** File items that the work left as they were. */
  unchanged?: string[];
  /** File items that are gone. */
  vanished: string[];
  /** Why nothing can be accepted, though the worker is not at fault: a command that may not run, a tampered file. */
  doubts: string[];
  guardWasRed: boolean;
  /** Another worker is writing in the same tree, so a command over the whole tree says nothing of this one. */
  siblingWriting: boolean;
  notes: string[];
}

export interface Evidence {
  ending: Ending;
  answer: string;
  toolLog: ToolLog | null;
  /** The items that this attempt was given. Empty for a single task. */
  items: readonly string[];
  /** Null when there is no contract. */
  inspection: Inspection | null;
  citations?: Citations;
  /** What went on beside the work that the person should know of, whatever the verdict. */
  alarms?: string[];
}

/** A contract's commands, in the order in which they run. */
export const COMMAND_KEYS = ['setup', 'check', 'guard', 'finalGuard'] as const;
export type CommandKey = (typeof COMMAND_KEYS)[number];

/** Those that were run. */
export function runsOf(inspection: Inspection | null): [CommandKey, CheckRun][] {
  return COMMAND_KEYS.flatMap((key): [CommandKey, CheckRun][] => (inspection?.[key] ? [[key, inspection[key]]] : []));
}

export function passed(run: CheckRun | null): boolean {
  return run !== null && run.error === null && run.failures.length === 0;
}
