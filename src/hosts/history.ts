import { type Dirent, readdirSync } from 'node:fs';
import type { Activity, Timeline } from '../core/activity.js';
import type { QuotaReading } from '../core/quota.js';
import type { ModelResponse, Tokens } from '../core/usage.js';
import type { Ending } from '../core/worker.js';
import type { BasePiece } from '../ledger/traces.js';
import type { Environment } from '../system/home.js';
import { type LineVisitor, parseLine, readLines } from '../system/lines.js';

/** `workflow`: started by a script, which no dispatch hook sees. `side`: a compaction, a side question or the like. */
export type ThreadKind = 'main' | 'worker' | 'workflow' | 'side';

/** A call of a host's tool for handing out work. Undefined is unknown. */
export interface LoggedCall {
  callId: string;
  at: number;
  /** The response that made it. A call in a copied response belongs to the original. */
  by?: ModelResponse;
  role?: string;
  description?: string;
  prompt?: string;
  /** The model that the call named. */
  model?: string;
  /** It wakes the worker `agentId` again. */
  resumes?: boolean;
  agentId?: string;
  /** The model that the host said it would run. */
  resolvedModel?: string;
  endedAt?: number;
  ending?: Ending;
  report?: string;
  /** What the host told the caller of the worker's usage, which covers its last turn alone. */
  lastTurn?: Tokens;
}

/** One tool call of a main agent. */
export interface LoggedTool {
  name: string;
  at: number;
  by?: ModelResponse;
  outputBytes: number;
  /** A shell command's text. */
  command?: string;
  /** The file that it read. */
  path?: string;
}

/** What entered a main agent's context, other than a tool's result. */
export interface LoggedArrival {
  /** `prompt`: only the first, and a compaction's summary. `report`: a background worker's. */
  kind: 'prompt' | 'report' | 'compaction';
  /** The last response before it. */
  after: ModelResponse | undefined;
  /** In bytes. For a compaction, the tokens that it read, or 0 if the log does not say. */
  size: number;
}

/** What one file shows of one agent's conversation. */
export interface LoggedThread {
  kind: ThreadKind;
  /** The host's id of the main conversation that it is, or is part of. */
  session: string;
  /** Empty for the main agent. */
  agentId: string;
  project?: string;
  /** 0 for the main agent. */
  depth?: number;
  /** For a worker, what may lead to its dispatch. */
  callId?: string;
  prompt?: string;
  /** Seen only through its parent's progress records, which lack its last turn. */
  mirrored?: boolean;
  /** Its log ends in mid-task, whatever the host told the parent. */
  unfinished?: boolean;
  /** How its first task ended, where only its own log says. */
  outcome?: Pick<LoggedCall, 'endedAt' | 'ending' | 'report'>;
  /** What the host itself says that the whole session cost. */
  hostCostUsd?: number;
  responses: ModelResponse[];
  calls: LoggedCall[];
  tools: LoggedTool[];
  arrivals: LoggedArrival[];
  /** What the log shows of a main agent's base context. */
  base: BasePiece[];
  /** Tools that it called and `tools` may lack, and skills as `skill:NAME`. */
  uses: string[];
  /** Its reader has forgotten the responses, tools and arrivals before this time. */
  since: number;
  /** A later line would have changed one of those. */
  reachesBack: boolean;
}

/** Counts of what could not be read: `torn`, `junk`, `tooLong`, `rewritten`, `unreadable` or `type:<record type>`. */
export type Problems = Record<string, number>;

export interface LogFile {
  /** Parents before their workers. */
  threads: LoggedThread[];
  problems: Problems;
  /** Of a host that logs it, with the folder of the account that wrote the log. */
  quota?: { account: string; readings: QuotaReading[] };
  /** Where the format allows reading on: the next byte, and the reader as data, once it has forgotten all before a time. */
  paused?: { offset: number; reader(since: number): unknown };
}

/** Where to read on from. `reader` is a structured clone of what `paused` gave, so it has no methods and no `#` fields. */
export interface Resumption {
  offset: number;
  reader: unknown;
  problems: Problems;
}

/** How to read one host's logs after the fact. */
export interface HostHistory {
  /** Where it keeps them. */
  folders(env: Environment): string[];
  /** The log files under a folder, by conversation, each with its main file first. */
  find(folder: string, list: ListFolder): string[][];
  /** The files of the conversation whose main log is `file`. */
  conversationOf(file: string, list: ListFolder): string[];
  /** `modifiedAt` dates what the log itself does not. */
  read(file: string, modifiedAt: number, from?: Resumption): LogFile;
  /** Where one of `find`'s lists holds several conversations: a way to the log of a session or a worker, by its id. */
  index?(found: readonly string[][]): (id: string) => string[];
  /** What the agents of one conversation did, for the search for silent redos. Its main file is first, and is read from the byte `from`. */
  timeline(files: readonly string[], from?: number): Timeline;
}

export type ListFolder = (folder: string) => Dirent[];

/** A folder that is absent is empty. One that can't be listed is empty too, and `onUnreadable` is told. */
export function folderLister(onUnreadable: (folder: string) => void = () => {}): ListFolder {
  return (folder) => {
    try {
      return readdirSync(folder, { withFileTypes: true });
    } catch (error) {
      if (!['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '')) onUnreadable(folder);
      return [];
    }
  };
}

/** Files at any depth whose names match. Links to folders are not followed, so no loop of them can trap it. */
export function filesUnder(folder: string, name: RegExp, list: ListFolder): string[] {
  return list(folder).flatMap((entry) => {
    const path = `${folder}/${entry.name}`;
    if (entry.isDirectory()) return filesUnder(path, name, list);
    return name.test(entry.name) ? [path] : [];
  });
}

/** Every field is set here: one added later, above all to a spread copy, slows V8's reading of them all at each line. */
export function newThread(kind: ThreadKind, session: string, agentId = '', depth?: number): LoggedThread {
  return {
    kind,
    session,
    agentId,
    depth,
    project: undefined,
    callId: undefined,
    prompt: undefined,
    mirrored: false,
    unfinished: false,
    outcome: undefined,
    hostCostUsd: undefined,
    responses: [],
    calls: [],
    tools: [],
    arrivals: [],
    base: [],
    uses: [],
    since: -Infinity,
    reachesBack: false,
  };
}

/** What a thread did at the times that pass the test. */
export function partOf(
  thread: LoggedThread,
  test: (at: number) => boolean,
): Pick<LoggedThread, 'responses' | 'tools' | 'arrivals'> {
  return {
    responses: thread.responses.filter(({ at }) => test(at)),
    tools: thread.tools.filter(({ at }) => test(at)),
    arrivals: thread.arrivals.filter(({ after }) => test(after?.at ?? -Infinity)),
  };
}

export function forgetBefore(thread: LoggedThread, since: number): void {
  Object.assign(
    thread,
    partOf(thread, (at) => at >= since),
    { since },
  );
}

export function note(problems: Problems, problem: string): void {
  problems[problem] = (problems[problem] ?? 0) + 1;
}

const HOLDS_USAGE = /"(?:usage|tokens)":\{|"(?:\w+_tokens|\w+TokenCount|(?:in|out)putTokens)":\d/;

/** Hosts add types of record all the time. One that holds no usage changes no figure, so it is worth no warning. */
export function noteUnknownType(problems: Problems, type: unknown, record: object): void {
  if (typeof type !== 'string' || !/^[\w:./-]{1,60}$/.test(type)) note(problems, 'junk');
  else if (HOLDS_USAGE.test(JSON.stringify(record))) note(problems, `type:${type}`);
}

export function text(value: unknown): string | undefined {
  return typeof value === 'string' ? value : undefined;
}

/** The size of a tool's result as the log holds it. */
export function loggedBytes(result: unknown): number {
  return result === undefined ? 0 : Buffer.byteLength(JSON.stringify(result));
}

/** How a worker ended when the host says that it finished. */
export function endingOfAnswer(report: string | undefined): Ending {
  return report?.trim() ? { kind: 'whole' } : { kind: 'empty', why: 'the host said it finished, with no report' };
}

/** Deals with some lines without parsing them. */
export interface Skimmer {
  /** Where it needs the file to be read to, if that matters. */
  buffer?: Buffer;
  /** Says whether it dealt with the line, which a line feed follows. */
  skim(bytes: Buffer, start: number, end: number): boolean;
}

/**
 * Hands over each record of a JSON Lines log with the byte that it begins at, and counts the lines that are none.
 * Returns the byte to read on from, or null if there is none to give.
 */
export function readRecords<Shape>(
  file: string,
  problems: Problems,
  onRecord: (record: Shape, offset: number) => void,
  { skimmer, unpack, from = 0 }: { skimmer?: Skimmer; unpack?: LineVisitor['unpack']; from?: number } = {},
): number | null {
  let next = from;
  const visitor: LineVisitor = {
    unpack,
    buffer: skimmer?.buffer,
    tooLong() {
      note(problems, 'tooLong');
      next = -1;
    },
    line(bytes, start, end, ended, offset) {
      next = offset + end - start;
      try {
        if (ended && skimmer?.skim(bytes, start, end)) return;
        const record = parseLine<Shape>(bytes, start, end);
        if (record) onRecord(record, offset);
        else if (bytes.toString('latin1', start, end).trim()) note(problems, ended ? 'junk' : 'torn');
        if (!record && !ended) next = offset;
      } catch (error) {
        // Valid JSON of a shape that no host writes.
        if (!(error instanceof TypeError || error instanceof RangeError)) throw error;
        note(problems, 'junk');
      }
    },
  };
  readLines(file, visitor, from);
  return unpack || next < 0 ? null : next;
}

export function pausedAt(offset: number | null, reader: (since: number) => unknown): LogFile['paused'] {
  return offset === null ? undefined : { offset, reader };
}

/** Gives a function to call after each record of a main log, which keeps the timeline's `lastHuman`. */
export function humanMarker(timeline: Timeline): (offset: number | undefined) => void {
  const { activities } = timeline;
  let [seen, latest] = [0, -Infinity];
  return (offset) => {
    for (; seen < activities.length; seen++) {
      const { kind, at } = activities[seen] as Activity;
      // A prompt that waited in a queue is logged after what followed it.
      if (kind === 'human' && at > latest && offset !== undefined) timeline.lastHuman = { at, offset };
      latest = Math.max(latest, at);
    }
  };
}
