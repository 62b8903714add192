import { clip, oneLine } from '../../core/text.js';
import { type ModelResponse, promptTokens } from '../../core/usage.js';
import type { LoggedThread, LoggedTool } from '../../hosts/history.js';
import { DAY_MS } from '../../ledger/tariffs.js';
import { Arrival, Inner, Source, type Trace, Turn } from '../../ledger/traces.js';

/** The hosts' tools, and Waybill's, whose result is a worker's report. */
const REPORTING =
  /^(Agent|Task|TaskOutput|AgentOutputTool|wait|wait_agent|invoke_agent|delegate_to_agent|mcp_+(plugin_waybill_)?waybill_+(run|audit|consult))$/;
const SOURCES = { prompt: Source.Prompt, report: Source.Report, compaction: Source.Compaction };
const MOST_SUBJECTS = 8;
const SUBJECT_CHARACTERS = 200;
/** What passes this is junk, and is left unexplained. */
const LARGEST = 2 ** 31 - 1;

/** Tells whether a response has come before. A gateway may give two responses one key. */
function repeatFinder(): (response: ModelResponse) => boolean {
  const seen = new Map<string, ModelResponse>();
  return (response) => {
    const { key, variant } = response;
    const first = seen.get(key);
    const isNamesake = first?.variant !== undefined && variant !== undefined && first.variant !== variant;
    const ownKey = isNamesake ? `${key}#${variant}` : key;
    if (seen.has(ownKey)) return true;
    seen.set(ownKey, response);
    return false;
  };
}

function turnsOf(responses: readonly ModelResponse[]): Int32Array {
  const turns = new Int32Array(responses.length * Turn.Length);
  const isRepeat = repeatFinder();
  for (let index = 0, place = 0; index < responses.length; index++, place += Turn.Length) {
    const response = responses[index] as ModelResponse;
    const { tokens, context = promptTokens(tokens), webSearches = 0 } = response;
    const inner = response.compacts ? Inner.Compaction : Inner.Adviser;
    const at = Math.round(response.at);
    const day = Math.floor(at / DAY_MS);
    turns[place + Turn.Day] = day;
    turns[place + Turn.TimeOfDay] = at - day * DAY_MS;
    turns[place + Turn.Copy] = Number(isRepeat(response));
    turns[place + Turn.Context] = context === null ? inner : Math.min(context || 1, LARGEST);
    turns[place + Turn.Input] = Math.min(tokens.input, LARGEST);
    turns[place + Turn.Output] = Math.min(tokens.output, LARGEST);
    turns[place + Turn.CacheWrite5m] = Math.min(tokens.cacheWrite5m, LARGEST);
    turns[place + Turn.CacheWrite1h] = Math.min(tokens.cacheWrite1h, LARGEST);
    turns[place + Turn.CacheRead] = Math.min(tokens.cacheRead, LARGEST);
    turns[place + Turn.WebSearches] = Math.min(webSearches, LARGEST);
  }
  return turns;
}

/** Gives how many turns there were up to and with a response. Responses are asked for nearly in order. */
function turnCounter(responses: readonly ModelResponse[]): (response: ModelResponse | undefined) => number {
  let next = 0;
  return (response) => {
    const found = response ? responses.indexOf(response, next) : -1;
    if (found < 0) return response ? next + 1 : next;
    next = found;
    return found + 1;
  };
}

/** A call with a command or a path, which may turn out to be one of the dearest. */
interface Sized {
  arrival: number;
  turn: number;
  /** The turn at which a compaction took its output away. */
  end: number | undefined;
  tool: Pick<LoggedTool, 'outputBytes' | 'command' | 'path'>;
}

/** Where a trace goes on: how many turns and arrivals it has, its tools' names, and the calls that are still in the running. */
export interface TraceStart {
  turns: number;
  arrivals: number;
  tools: string[];
  calls: Sized[];
}

const BEGINNING: TraceStart = { turns: 0, arrivals: 0, tools: [], calls: [] };

type Offer = (arrival: number, turn: number, end: number | undefined, tool: Sized['tool']) => void;

/** Keeps the calls that are likely to be the dearest: large, and carried for long. */
class Largest {
  readonly calls: (Sized & { weight: number })[] = [];
  readonly #turns: number;
  #least = 0;

  constructor(turns: number) {
    this.#turns = turns;
  }

  readonly offer: Offer = (arrival, turn, end, tool) => {
    const weight = tool.outputBytes * ((end ?? this.#turns) - turn);
    if (weight <= this.#least) return;
    const { calls } = this;
    const place = calls.findIndex((call) => call.weight < weight);
    calls.splice(place < 0 ? calls.length : place, 0, { arrival, turn, end, tool, weight });
    if (calls.length > MOST_SUBJECTS) this.#least = calls.pop()?.weight ?? 0;
  };
}

/** What entered the context, in the order of its turns. Each call with a subject is offered, those of `start` first. */
function arrivalsOf(thread: LoggedThread, start: TraceStart, offer: Offer): Pick<Trace, 'arrivals' | 'tools'> {
  const { responses } = thread;
  const [turnOfEvent, turnOfTool] = [turnCounter(responses), turnCounter(responses)];
  const events = thread.arrivals.map(({ kind, after, size }) => ({
    turn: start.turns + turnOfEvent(after),
    source: SOURCES[kind],
    size,
  }));
  const ends = events.filter(({ source }) => source === Source.Compaction).map(({ turn }) => turn);
  const arrivals = new Int32Array((events.length + thread.tools.length) * Arrival.Length);
  let [count, eventsDone, endsPassed] = [0, 0, 0];
  const add = (turn: number, source: number, size: number): void => {
    arrivals[count * Arrival.Length + Arrival.Turn] = turn;
    arrivals[count * Arrival.Length + Arrival.Source] = source;
    arrivals[count++ * Arrival.Length + Arrival.Size] = Math.min(size, LARGEST);
  };
  const addEventsBefore = (turn: number): void => {
    for (let event = events[eventsDone]; event && event.turn < turn; event = events[++eventsDone])
      add(event.turn, event.source, event.size);
  };

  for (const { arrival, turn, end = ends[0], tool } of start.calls) offer(arrival, turn, end, tool);
  const tools = [...start.tools];
  const sources = new Map(tools.map((name, place) => [name, place]));
  for (const tool of thread.tools) {
    const { name, outputBytes } = tool;
    const turn = start.turns + turnOfTool(tool.by);
    addEventsBefore(turn);
    while ((ends[endsPassed] ?? Infinity) < turn) endsPassed++;
    if (!sources.has(name)) sources.set(name, REPORTING.test(name) ? Source.Report : tools.push(name) - 1);
    if ((tool.command ?? tool.path) !== undefined) offer(start.arrivals + count, turn, ends[endsPassed], tool);
    add(turn, sources.get(name) as number, outputBytes);
  }
  addEventsBefore(Infinity);
  return { arrivals, tools };
}

/** A main agent's conversation as numbers, from `start` on. It is whole after `markTurns`. */
export function traceOf(thread: LoggedThread, start = BEGINNING): Trace {
  const { responses, base } = thread;
  const largest = new Largest(start.turns + responses.length);
  const { arrivals, tools } = arrivalsOf(thread, start, largest.offer);
  const subjects: Trace['subjects'] = {};
  for (const { arrival, tool } of largest.calls)
    subjects[arrival] = clip(oneLine((tool.command ?? tool.path ?? '').slice(0, 1000)), SUBJECT_CHARACTERS);
  return { turns: turnsOf(responses), arrivals, tools, base, subjects };
}

/** Where the trace goes on after these turns. */
export function startAfter(thread: LoggedThread, start = BEGINNING): TraceStart {
  const turns = start.turns + thread.responses.length;
  const ended = new Largest(turns);
  const carried: Sized[] = [];
  const { arrivals, tools } = arrivalsOf(thread, start, (arrival, turn, end, tool) => {
    if (end !== undefined) return ended.offer(arrival, turn, end, tool);
    // However long the conversation gets, an output that is older and no smaller stays the dearer.
    const dearer = carried.filter((call) => call.turn <= turn && call.tool.outputBytes >= tool.outputBytes);
    if (dearer.length < MOST_SUBJECTS) carried.push({ arrival, turn, end, tool });
  });
  const calls = [...ended.calls, ...carried].sort((a, b) => a.arrival - b.arrival);
  return { turns, arrivals: start.arrivals + arrivals.length / Arrival.Length, tools, calls };
}

/** Adds what only the ledger knows: each turn's tariff, and whether it is counted in another conversation. */
export function markTurns(
  { turns }: Trace,
  responses: readonly ModelResponse[],
  copies: Set<ModelResponse>,
  tariffOf: (response: ModelResponse) => number,
): void {
  for (let index = 0; index < responses.length; index++) {
    const response = responses[index] as ModelResponse;
    turns[index * Turn.Length + Turn.Tariff] = tariffOf(response);
    if (copies.has(response)) turns[index * Turn.Length + Turn.Copy] = 1;
  }
}
