// A main agent's tools and its trace. Threads take turns to write, so both are worked out while the log is read.
import { groupsOf } from '../../core/groups.js';
import type { ModelResponse } from '../../core/usage.js';
import type { LoggedThread, LoggedTool } from '../../hosts/history.js';
import { SLOT_MS } from '../../ledger/schema/usage-tables.js';
import { tariffFinder } from '../../ledger/tariffs.js';
import { extendTrace, recordTrace, type Trace } from '../../ledger/traces.js';
import { type CommandRun, commandRuns } from './command-runs.js';
import type { Store } from './store-calls.js';
import { markTurns, type TraceStart, traceOf } from './trace.js';

/** What the turns that a thread no longer holds leave to the later ones. */
export interface WorkBefore {
  /** Those that may begin a run. */
  commands: LoggedTool[];
  trace: TraceStart;
}

interface ToolUse {
  sums: [at: number, name: string, calls: number, outputBytes: number][];
  runs: CommandRun[];
}

/** As it is if no response turns out to be a copy. */
export interface OwnWork {
  thread: LoggedThread;
  before: WorkBefore | undefined;
  toolUse: ToolUse;
  trace: Trace;
}

export const isOwn = ({ by }: { by?: ModelResponse }, copies: Set<ModelResponse>): boolean => !by || !copies.has(by);

function toolUseOf(tools: readonly LoggedTool[], before: WorkBefore | undefined): ToolUse {
  const sums: ToolUse['sums'] = [];
  for (const [at, ofSlot] of groupsOf(tools, (tool) => Math.floor(tool.at / SLOT_MS) * SLOT_MS)) {
    for (const [name, calls] of groupsOf(ofSlot, (tool) => tool.name))
      sums.push([at, name, calls.length, calls.reduce((sum, call) => sum + call.outputBytes, 0)]);
  }
  return { sums, runs: commandRuns(before ? [...before.commands, ...tools] : tools) };
}

export function ownWorkOf(thread: LoggedThread, before: WorkBefore | undefined): OwnWork {
  return { thread, before, toolUse: toolUseOf(thread.tools, before), trace: traceOf(thread, before?.trace) };
}

export function storeOwnWork(
  { ledger, prunedUntil, unwritten }: Store,
  threadId: number,
  { thread: { tools, responses }, before, toolUse, trace }: OwnWork,
  copies: Set<ModelResponse>,
): void {
  const ownTools = (): LoggedTool[] => tools.filter((tool) => isOwn(tool, copies));
  const { sums, runs } = copies.size > 0 ? toolUseOf(ownTools(), before) : toolUse;
  for (const sum of sums) unwritten.toolUse.push([threadId, ...sum]);
  for (const { at, example, commands } of runs) {
    if (at >= prunedUntil) ledger.run('REPLACE INTO commandRuns VALUES (?, ?, ?, ?)', threadId, at, example, commands);
  }

  if (responses.length === 0) return;
  markTurns(trace, responses, copies, tariffFinder(ledger));
  if (responses.some(({ at }) => at < prunedUntil)) trace.subjects = {};
  if (before) extendTrace(ledger, threadId, before.trace, trace);
  else recordTrace(ledger, threadId, trace);
}
