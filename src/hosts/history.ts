import { type Dirent, readdirSync } from 'node:fs';
import type { Timeline } from '../core/activity.js';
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
}

/** Counts of what could not be read: `torn`, `junk`, `tooLong`, `rewritten`, `unreadable` or `type:<record type>`. */
export type Problems = Record<string, number>;

export interface LogFile {
  /** Parents before their workers. */
  threads: LoggedThread[];
  problems: Problems;
  /** Of a host that logs it, with the folder of the account that wrote the log. */
  quota?: { account: string; readings: QuotaReading[] };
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
  read(file: string, modifiedAt: number): LogFile;
  /** Where one of `find`'s lists holds several conversations: a way to the log of a session or a worker, by its id. */
  index?(found: readonly string[][]): (id: string) => string[];
  /** What the agents of one conversation did, for the search for silent redos. Its main file is first. */
  timeline(files: readonly string[]): Timeline;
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
  };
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

/** Hands over each record of a JSON Lines log, and counts the lines that are none. */
export function readRecords<Shape>(
  file: string,
  problems: Problems,
  onRecord: (record: Shape) => void,
  skimmer?: Skimmer,
  unpack?: LineVisitor['unpack'],
): void {
  readLines(file, {
    unpack,
    buffer: skimmer?.buffer,
    tooLong: () => note(problems, 'tooLong'),
    line(bytes, start, end, ended) {
      try {
        if (ended && skimmer?.skim(bytes, start, end)) return;
        const record = parseLine<Shape>(bytes, start, end);
        if (record) onRecord(record);
        else if (bytes.toString('latin1', start, end).trim()) note(problems, ended ? 'junk' : 'torn');
      } catch (error) {
        // Valid JSON of a shape that no host writes.
        if (!(error instanceof TypeError || error instanceof RangeError)) throw error;
        note(problems, 'junk');
      }
    },
  });
}
