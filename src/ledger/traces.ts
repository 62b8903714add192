// A trace is a main agent's conversation as numbers: each turn's usage, and what entered the context before it.
// It is one row, since a row for each turn or result would double the time of an import.
import type { HostName } from '../core/vocabulary.js';
import type { Period } from './bounds.js';
import type { Ledger } from './ledger.js';
import { DAY_MS } from './tariffs.js';

/** Places in a turn's numbers. */
export enum Turn {
  /** Since the epoch. */
  Day,
  /** In milliseconds. */
  TimeOfDay,
  Tariff,
  /** 1 where another conversation paid for it, and this one holds a copy. */
  Copy,
  /** The size of its prompt, or an `Inner`. */
  Context,
  Input,
  Output,
  CacheWrite5m,
  CacheWrite1h,
  CacheRead,
  WebSearches,
  Length,
}

/** A call made inside a response, which is no turn of its own. */
export enum Inner {
  Adviser = 0,
  Compaction = -1,
}

/** Places in an arrival's numbers. */
export enum Arrival {
  /** How many turns came before it. */
  Turn,
  /** A `Source`, or the place of a tool's name in `tools`. */
  Source,
  /** In bytes. For a compaction, the tokens that it read. */
  Size,
  Length,
}

export enum Source {
  /** The first prompt, or a compaction's summary. */
  Prompt = -1,
  Report = -2,
  Compaction = -3,
}

/** `system`: the host's own prompt. `agents`: its list of subagents. `mcp-notes`: a server's instructions. */
export type BaseKind = 'system' | 'instructions' | 'tool' | 'mcp' | 'mcp-notes' | 'skill' | 'agents';
export type BasePiece = [kind: BaseKind, name: string, bytes: number];

export interface Trace {
  turns: Int32Array;
  /** In the order of their turns. */
  arrivals: Int32Array;
  tools: string[];
  /** What the log shows of the base context. */
  base: BasePiece[];
  /** The command or path of the few largest calls, by their place among the arrivals. */
  subjects: Record<number, string>;
}

export interface StoredTrace extends Trace {
  threadId: number;
  host: HostName;
  session: string;
  project: string | null;
  /** When each compaction that has a log of its own began. Its cost is in that log. */
  loggedCompactions: number[];
}

/** SQL that holds for the thread of a compaction, which some versions of Claude Code log as a worker. */
export const IS_COMPACTION = "(agentId >= 'acompact-' AND agentId < 'acompact.')";

/** `place` is where the turn's numbers begin. */
export function timeOf(turns: Int32Array, place: number): number {
  return (turns[place + Turn.Day] as number) * DAY_MS + (turns[place + Turn.TimeOfDay] as number);
}

const bytesOf = ({ buffer, byteOffset, byteLength }: Int32Array): Uint8Array =>
  new Uint8Array(buffer, byteOffset, byteLength);
const numbersOf = (bytes: Uint8Array | null): Int32Array => new Int32Array(Uint8Array.from(bytes ?? []).buffer);

function spanOf(turns: Int32Array): [firstAt: number, lastAt: number] {
  let [firstAt, lastAt] = [Infinity, -Infinity];
  for (let place = 0; place < turns.length; place += Turn.Length) {
    firstAt = Math.min(firstAt, timeOf(turns, place));
    lastAt = Math.max(lastAt, timeOf(turns, place));
  }
  return [firstAt, lastAt];
}

export function recordTrace(ledger: Ledger, threadId: number, trace: Trace): void {
  const { turns, arrivals, tools, base, subjects } = trace;
  const [firstAt, lastAt] = spanOf(turns);
  const columns = 'firstAt, lastAt, tools, base, subjects, turns, arrivals';
  ledger.run(
    `INSERT INTO traces (threadId, ${columns}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)
     ON CONFLICT DO UPDATE SET ${columns.replace(/\w+/g, '$& = excluded.$&')}`,
    threadId,
    firstAt,
    lastAt,
    JSON.stringify(tools),
    JSON.stringify(base),
    JSON.stringify(subjects),
    bytesOf(turns),
    arrivals.length > 0 ? bytesOf(arrivals) : null,
  );
}

const TURN_BYTES = Turn.Length * Int32Array.BYTES_PER_ELEMENT;
const ARRIVAL_BYTES = Arrival.Length * Int32Array.BYTES_PER_ELEMENT;

/** Keeps so many of the stored turns and arrivals, and puts those of `trace` after them. */
export function extendTrace(
  ledger: Ledger,
  threadId: number,
  kept: { turns: number; arrivals: number },
  trace: Trace,
): void {
  const { turns, arrivals, tools, base, subjects } = trace;
  const joined = (column: string): string =>
    `${column} = nullif(CAST(coalesce(substr(${column}, 1, ?), '') || coalesce(?, '') AS BLOB), x'')`;
  ledger.run(
    `UPDATE traces SET lastAt = ?, tools = ?, base = ?, subjects = ?, ${joined('turns')}, ${joined('arrivals')} WHERE threadId = ?`,
    spanOf(turns)[1],
    JSON.stringify(tools),
    JSON.stringify(base),
    JSON.stringify(subjects),
    kept.turns * TURN_BYTES,
    bytesOf(turns),
    kept.arrivals * ARRIVAL_BYTES,
    arrivals.length > 0 ? bytesOf(arrivals) : null,
    threadId,
  );
}

export function turnsInTrace(ledger: Ledger, host: HostName, session: string): number {
  const sql = `SELECT length(turns) AS bytes FROM threads JOIN traces ON threadId = id WHERE (session, agentId, host) = (?, '', ?)`;
  return (ledger.get<{ bytes: number | null }>(sql, session, host)?.bytes ?? 0) / TURN_BYTES;
}

type Row = Pick<StoredTrace, 'threadId' | 'host' | 'session' | 'project'> &
  Record<'tools' | 'base' | 'loggedCompactions', string> & {
    subjects: string | null;
    turns: Uint8Array;
    arrivals: Uint8Array | null;
  };

function tracesWhere(ledger: Ledger, clause: string, ...values: (string | number)[]): StoredTrace[] {
  const rows = ledger.all<Row>(
    `SELECT threadId, host, session, project, tools, base, subjects, turns, arrivals, (
       SELECT json_group_array(startedAt) FROM threads WHERE session = own.session AND ${IS_COMPACTION}
     ) AS loggedCompactions
     FROM traces JOIN threads AS own ON id = threadId WHERE kind = 'main' AND ${clause}`,
    ...values,
  );
  return rows.map((row) => ({
    threadId: row.threadId,
    host: row.host,
    session: row.session,
    project: row.project,
    turns: numbersOf(row.turns),
    arrivals: numbersOf(row.arrivals),
    tools: JSON.parse(row.tools),
    base: JSON.parse(row.base),
    subjects: JSON.parse(row.subjects ?? '{}'),
    loggedCompactions: JSON.parse(row.loggedCompactions),
  }));
}

/** The conversations that were under way at some time in the period. */
export function tracesDuring(ledger: Ledger, { since, until }: Period): StoredTrace[] {
  return tracesWhere(ledger, 'lastAt >= ? AND firstAt < ?', since, until);
}

export function tracesOfSession(ledger: Ledger, session: string): StoredTrace[] {
  return tracesWhere(ledger, 'session = ? AND lastAt IS NOT NULL', session);
}
