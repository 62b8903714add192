// History in the form that is replayed: for each agent's conversation, what each turn added and how long it waited.
import type { HostName } from '../../core/vocabulary.js';
import { HOST } from '../../hosts/index.js';
import type { Side } from '../../hosts/tuning.js';
import { type Bounds, inScope, originTest, type Period } from '../../ledger/bounds.js';
import type { Ledger } from '../../ledger/ledger.js';
import { DAY_MS } from '../../ledger/tariffs.js';
import type { ThreadRow } from '../../ledger/threads.js';
import {
  Arrival,
  type BasePiece,
  Inner,
  Source,
  type StoredTrace,
  Turn,
  timeOf,
  tracesDuring,
} from '../../ledger/traces.js';
import { baseTokensOf, IMAGE_BYTES, resultTokens } from '../bill/causes.js';
import { compactionsOf } from '../bill/compactions.js';

/** One request, as it was logged. */
export interface Step {
  tariff: number;
  /** It is in the period, and was paid for by this conversation. */
  counts: boolean;
  /** Milliseconds since the turn before. */
  gap: number;
  context: number;
  output: number;
  searches: number;
  /** Prompt tokens that were read from the cache, and those that were neither read nor written. */
  read: number;
  plain: number;
  /** The cache that the turn before left, and the one that this turn left, last an hour. */
  foundLong: boolean;
  leftLong: boolean;
  /** It could not read the last turn's cache: it is the first, or follows a compaction or a change of model. */
  isAfresh: boolean;
  /** Of a compaction just before it: whether the log has that request's cost. */
  compaction: 'logged' | 'unlogged' | null;
  followsResults: boolean;
  /** The tokens of each large result just before it that a cap would reach. */
  results: number[] | null;
}

export interface Conversation {
  host: HostName;
  /** Null for what no setting of the project reaches: side requests, and workers that Waybill started. */
  side: Side | null;
  dispatchId: string | null;
  startedAt: number;
  baseTokens: number;
  /** Its largest prompt. */
  peak: number;
  base: BasePiece[];
  /** It wrote to a cache that has a lifetime and a price. */
  writesCache: boolean;
  steps: Step[];
  turns: Int32Array;
  /** Places in `turns`: all that count, and those of them that are calls inside a response. */
  counted: number[];
  inner: number[];
}

/** No cap is lower. */
const LARGE_RESULT = 2000;

type Recorded = Pick<StoredTrace, 'host' | 'turns' | 'arrivals' | 'tools' | 'base' | 'loggedCompactions'>;

function conversationOf(
  trace: Recorded,
  who: Pick<Conversation, 'side' | 'dispatchId'>,
  period: Period,
  models: readonly string[],
): Conversation {
  const { host, turns, arrivals, base } = trace;
  const compactions = compactionsOf(trace);
  const isCapped = trace.tools.map((tool) => HOST[host].controls.output.capped.test(tool));
  const conversation: Conversation = {
    host,
    ...who,
    startedAt: timeOf(turns, 0),
    baseTokens: baseTokensOf(trace),
    base,
    peak: 0,
    writesCache: false,
    steps: [],
    turns,
    counted: [],
    inner: [],
  };
  let last: Step | undefined;
  let lastAt = 0;
  let next = 0;
  let compaction: Step['compaction'] = null;
  for (let place = 0, turn = 0; place < turns.length; place += Turn.Length, turn++) {
    const at = timeOf(turns, place);
    const context = turns[place + Turn.Context] as number;
    const counts = turns[place + Turn.Copy] === 0 && at >= period.since && at < period.until;
    if (counts) conversation.counted.push(place);
    if (compactions.has(turn)) compaction = compactions.get(turn)?.unlogged ? 'unlogged' : 'logged';
    if (context <= 0) {
      if (counts) conversation.inner.push(place);
      if (context === Inner.Compaction) compaction = 'logged';
      continue;
    }

    const first = next;
    let bytes = 0;
    for (; (arrivals[next] ?? Infinity) <= turn; next += Arrival.Length)
      if ((arrivals[next + Arrival.Source] as number) >= 0 || arrivals[next + Arrival.Source] === Source.Report)
        bytes += arrivals[next + Arrival.Size] || IMAGE_BYTES;
    const added = last && !compaction ? resultTokens(bytes, context - last.context, last.output) : 0;
    let results: Step['results'] = null;
    for (let index = first; index < next && added > LARGE_RESULT; index += Arrival.Length) {
      if (!isCapped[arrivals[index + Arrival.Source] as number]) continue;
      results ??= [];
      results.push((added * (arrivals[index + Arrival.Size] as number)) / bytes);
    }

    const tariff = turns[place + Turn.Tariff] as number;
    const short = turns[place + Turn.CacheWrite5m] as number;
    const long = turns[place + Turn.CacheWrite1h] as number;
    conversation.peak = Math.max(conversation.peak, context);
    conversation.writesCache ||= short + long > 0;
    last = {
      tariff,
      counts,
      gap: last ? at - lastAt : 0,
      context,
      output: turns[place + Turn.Output] as number,
      searches: turns[place + Turn.WebSearches] as number,
      read: turns[place + Turn.CacheRead] as number,
      plain: turns[place + Turn.Input] as number,
      foundLong: last?.leftLong ?? false,
      leftLong: short + long > 0 ? long > short : (last?.leftLong ?? false),
      isAfresh: !last || compaction !== null || models[last.tariff] !== models[tariff],
      compaction,
      followsResults: bytes > 0,
      results,
    };
    conversation.steps.push(last);
    lastAt = at;
    compaction = null;
  }
  return conversation;
}

/** A response's numbers, in the order of `Turn`. */
const AS_TURN = `at / ${DAY_MS}, at % ${DAY_MS}, tariffId, 0, coalesce(context, 0), input, output, cacheWrite5m, cacheWrite1h, cacheRead, webSearches`;

/** Workers have no trace, and nor has a controller whose log went before traces were kept. Their responses stand in. */
function untraced(ledger: Ledger, bounds: Bounds, period: Period, models: readonly string[]): Conversation[] {
  const { where, values } = inScope({ ...bounds, since: null, until: null }, '', 'project');
  const rows = ledger.all<Pick<ThreadRow, 'host' | 'kind'> & { dispatchId: string; turns: string }>(
    `SELECT host, kind, max(dispatchId) AS dispatchId, json_group_array(json_array(${AS_TURN})) AS turns
     FROM threads CROSS JOIN responseFacts ON threadId = threads.id
     WHERE ${where} AND startedAt < ? AND (kind != 'main' OR id NOT IN (SELECT threadId FROM traces WHERE lastAt IS NOT NULL))
     GROUP BY threads.id`,
    ...values,
    period.until,
  );
  return rows.map(({ host, kind, dispatchId, turns: listed }) => {
    const responses: number[][] = JSON.parse(listed);
    const timeIn = ([day = 0, time = 0]: number[]): number => day * DAY_MS + time;
    responses.sort((a, b) => timeIn(a) - timeIn(b));
    const turns = new Int32Array(responses.length * Turn.Length);
    for (const [index, numbers] of responses.entries()) turns.set(numbers, index * Turn.Length);
    const side = kind === 'main' ? 'controller' : kind === 'worker' || kind === 'workflow' ? 'worker' : null;
    const recorded = { host, turns, arrivals: new Int32Array(), tools: [], base: [], loggedCompactions: [] };
    return conversationOf(recorded, { side, dispatchId: dispatchId || null }, period, models);
  });
}

/** Those with a turn in scope, oldest first. `models` names each tariff's. */
export function conversationsIn(ledger: Ledger, bounds: Bounds, models: readonly string[]): Conversation[] {
  const period = { since: bounds.since ?? 0, until: bounds.until ?? Number.MAX_SAFE_INTEGER };
  const isWanted = originTest(ledger, bounds) ?? (() => true);
  const traced = tracesDuring(ledger, period)
    .filter(({ project, host }) => isWanted([project, host]))
    .map((trace) => conversationOf(trace, { side: 'controller', dispatchId: null }, period, models));
  return [...traced, ...untraced(ledger, bounds, period, models)]
    .filter(({ counted }) => counted.length > 0)
    .sort((a, b) => a.startedAt - b.startedAt);
}
