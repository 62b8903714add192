// A long log is read on from where it ended. Its reader is kept with the latest turns, which later lines may still
// change, and all before them is kept as sums. New lines that reach further back have the log read whole.
import { closeSync, openSync, readSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import type { ModelResponse } from '../../core/usage.js';
import { HISTORY } from '../../hosts/histories.js';
import { type LogFile, type LoggedCall, type LoggedThread, note, type Problems } from '../../hosts/history.js';
import { bookmarkOf, dropBookmark, isRecent, recordBookmark } from '../../ledger/bookmarks.js';
import type { Ledger } from '../../ledger/ledger.js';
import { SLOT_MS } from '../../ledger/schema/usage-tables.js';
import { turnsInTrace } from '../../ledger/traces.js';
import type { PendingFile } from './plan.js';
import type { Store } from './store-calls.js';
import { type Earlier, sumUp } from './store-thread.js';

/** A shorter log is read whole in a few milliseconds. */
const LONG_LOG_BYTES = 2e6;
/** Most logs never grow again, so below this one gets its bookmark when it first has. */
const VERY_LONG_LOG_BYTES = 32e6;
/** Claude Code logs again the turns that a compaction keeps. */
const OPEN_TURNS = 64;
const MOST_TRIES = 8;
const ENDING = Buffer.alloc(256);

interface State {
  reader: unknown;
  /** Undefined until something has been summed up. */
  earlier: Earlier | undefined;
  /** Of the responses that the reader still holds. */
  keys: string[];
  /** How each call, and each worker inside the log, stood when it was stored. */
  stored: Set<string>;
  problems: Problems;
}

interface ReadOn extends Pick<State, 'earlier'> {
  offset: number;
  /** The log's own thread, and the others that changed, each with only the calls that changed. */
  changed: LoggedThread[];
}

export interface ReadLog {
  file: PendingFile;
  log: LogFile;
  /** Undefined if it was read whole. */
  on?: ReadOn;
  /** Checksums at the size that was planned for, and where a bookmark would stand. */
  ending: number;
  pausedEnding: number | undefined;
}

/** A checksum of the bytes just before `size`. Appending to a log leaves it alone, and rewriting the log does not. */
function endingAt(path: string, size: number): number {
  const descriptor = openSync(path, 'r');
  try {
    const length = Math.min(size, ENDING.length);
    const read = readSync(descriptor, ENDING, 0, length, size - length);
    return crc32(ENDING.subarray(0, read));
  } finally {
    closeSync(descriptor);
  }
}

const stateOfCall = ({ callId, agentId, resolvedModel, endedAt, lastTurn }: LoggedCall): string =>
  [callId, agentId, resolvedModel, endedAt, Boolean(lastTurn)].join();

function stateOfWorker({ agentId, unfinished, uses, responses, calls }: LoggedThread): string {
  return `${agentId} ${crc32(JSON.stringify([unfinished, uses, responses, calls.map(stateOfCall)]))}`;
}

/** Whether what came before that time can be summed up with no regard to the rest. */
function partsAt({ responses, tools }: LoggedThread, since: number): boolean {
  const isLate = ({ at }: { at: number }): boolean => at >= since;
  const inOrder = (list: readonly { at: number }[]): boolean => {
    const first = list.findIndex(isLate);
    return first < 0 || list.slice(first).every(isLate);
  };
  const [turn, tool] = [responses.find(isLate), tools.find(isLate)];
  const lateKeys = new Set(responses.filter(isLate).map(({ key }) => key));
  return (
    inOrder(responses) &&
    inOrder(tools) &&
    // A call inside a response belongs with it, and a tool is placed by its response.
    turn?.context !== null &&
    (!tool || tool.by !== undefined) &&
    tools.every((each) => !each.by || isLate(each.by) === isLate(each)) &&
    responses.every((each) => isLate(each) || !lateKeys.has(each.key))
  );
}

/** The time from which a thread stays open. It begins a slot, since tools are summed by slots. */
function openFrom(thread: LoggedThread): number {
  const { responses } = thread;
  let turn = responses.at(-OPEN_TURNS);
  for (let tries = 0; turn && tries < MOST_TRIES; tries++) {
    const since = Math.floor(turn.at / SLOT_MS) * SLOT_MS;
    turn = responses.findLast(({ at }) => at < since);
    if (turn && partsAt(thread, since)) return since;
  }
  return thread.since;
}

function reachesBack(ledger: Ledger, thread: LoggedThread, keys: ReadonlySet<string>): boolean {
  const { since, responses, tools } = thread;
  if (since === -Infinity) return false;
  const isHeld = ({ key }: ModelResponse): boolean =>
    !keys.has(key) && ledger.get('SELECT 1 FROM responses WHERE key = ? AND threadId != 0', key) !== undefined;
  return (
    thread.reachesBack ||
    [...responses, ...tools].some(({ at }) => at < since) ||
    !partsAt(thread, since) ||
    responses.some(isHeld)
  );
}

/** Undefined where the log must be read whole. */
function readOn(ledger: Ledger, file: PendingFile): Pick<ReadLog, 'log' | 'on'> | undefined {
  const { host, path, size, modifiedAt, before } = file;
  const bookmark = before && size > before.size ? bookmarkOf<State>(ledger, path) : undefined;
  if (!bookmark || size < bookmark.offset || bookmark.ending !== endingAt(path, bookmark.offset)) return undefined;
  const { offset } = bookmark;
  const { reader, earlier, keys, stored, problems } = bookmark.state;
  const log = HISTORY[host].read(path, Math.round(modifiedAt), { offset, reader, problems });
  const [own, ...workers] = log.threads;
  if (!own || reachesBack(ledger, own, new Set(keys))) return undefined;
  // Another file of the same conversation may have written its trace since.
  if (own.kind === 'main' && earlier && turnsInTrace(ledger, host, own.session) !== earlier.trace.turns + keys.length)
    return undefined;
  const changed = [own, ...workers.filter((worker) => !stored.has(stateOfWorker(worker)))].map((thread) => ({
    ...thread,
    calls: thread.calls.filter((call) => !stored.has(stateOfCall(call))),
  }));
  return { log, on: { offset, earlier, changed } };
}

export function readLog(ledger: Ledger, file: PendingFile): ReadLog {
  const { host, path, size, modifiedAt, before } = file;
  const { log, on } = readOn(ledger, file) ?? { log: HISTORY[host].read(path, Math.round(modifiedAt)) };
  // Gemini CLI's older format is one JSON document, written afresh at each turn.
  if (before && path.endsWith('.jsonl') && before.ending !== endingAt(path, before.size))
    note(log.problems, 'rewritten');
  const isLong = size >= (before && size > before.size ? LONG_LOG_BYTES : VERY_LONG_LOG_BYTES);
  const paused = isLong && isRecent(modifiedAt) ? log.paused : undefined;
  return { file, log, on, ending: endingAt(path, size), pausedEnding: paused && endingAt(path, paused.offset) };
}

/** Call it once the log is stored, as it takes the older turns out of `log`. `copies` are those of its own thread. */
export function leaveBookmark(
  { ledger, prunedUntil }: Store,
  { file, log, on, pausedEnding: ending }: ReadLog,
  copies: Set<ModelResponse>,
): void {
  const { path, modifiedAt, before } = file;
  const { threads, paused } = log;
  const [own, ...workers] = threads;
  const former = on?.earlier;
  // A bookmark holds text, so it would bring back what was pruned.
  const isPruned = (own?.responses[0]?.at ?? Infinity) < prunedUntil;
  if (!own || !paused || ending === undefined || isPruned) {
    if (before) dropBookmark(ledger, path);
    return;
  }
  const since = openFrom(own);
  const earlier = since > own.since ? sumUp(own, since, copies, former) : former;
  const keys = own.responses.filter(({ at }) => at >= since).map(({ key }) => key);
  const stored = new Set([
    ...[own, ...workers].flatMap(({ calls }) => calls.map(stateOfCall)),
    ...workers.filter(({ responses }) => responses.some(({ at }) => at >= since)).map(stateOfWorker),
  ]);
  // A torn line is read again.
  const { torn: _torn, rewritten: _rewritten, ...problems } = log.problems;
  const state: State = { reader: paused.reader(since), earlier, keys, stored, problems };
  recordBookmark(ledger, path, modifiedAt, { offset: paused.offset, ending, state });
}
