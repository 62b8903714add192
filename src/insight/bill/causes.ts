// Gives each dollar of one conversation a cause. A token is paid for when it enters the context and again at each turn
// that carries it, so the turns are walked from the last to the first, summing what holding one token will yet cost.
import type { Period } from '../../ledger/bounds.js';
import { Arrival, Inner, Source, type StoredTrace, Turn, timeOf } from '../../ledger/traces.js';
import { compactionsOf, compactionUsd } from './compactions.js';
import { billedUsd, type Loss, type RatesById, TurnCost, usesCache, whyLost } from './turn-costs.js';

/** Measured on a first request of Claude Code, against its own count. */
export const BASE_BYTES_PER_TOKEN = 3.1;
/** A result is given the context's growth, within what its size allows. */
const [DENSEST, SPARSEST] = [2.5, 4];
/** For a result with no text. */
export const IMAGE_BYTES = 4000;
export const DEAREST_CALLS = 5;

export interface Tariffs {
  rates: RatesById;
  models: readonly string[];
}

export interface DearCall {
  tool: string;
  /** Its command or path, where that is known. */
  subject: string | null;
  at: number;
  session: string;
  tokens: number;
  usd: number;
}

export interface SeenTurn {
  place: number;
  /** It is written over at the next turn. */
  cost: TurnCost;
  why: Loss | null;
  isCompacted: boolean;
  /** Where the numbers of what arrived just before it begin and end. */
  arrivals: [number, number];
}

/** Dollars by cause, of the turns billed in a period. Several conversations can be added to one. */
export class Causes {
  reports = 0;
  conversation = 0;
  output = 0;
  advisers = 0;
  /** By kind, a space, and name. What the log does not itemise is under `other `. */
  readonly base = new Map<string, number>();
  readonly tools = new Map<string, number>();
  readonly losses = new Map<Loss, { times: number; usd: number }>();
  readonly compactions = { times: 0, loggedUsd: 0, estimatedUsd: 0 };
  /** Dearest first. A call counts, with all that it went on to cost, in the period in which it was made. */
  readonly calls: DearCall[] = [];
}

const add = (sums: Map<string, number>, key: string, usd: number): void => {
  if (usd > 0) sums.set(key, (sums.get(key) ?? 0) + usd);
};

/** The first prompt, less what the person typed. */
export function baseTokensOf({ turns, arrivals }: Pick<StoredTrace, 'turns' | 'arrivals'>): number {
  let typed = 0;
  for (let index = 0; arrivals[index + Arrival.Turn] === 0; index += Arrival.Length)
    if (arrivals[index + Arrival.Source] !== Source.Compaction) typed += arrivals[index + Arrival.Size] as number;
  return Math.max(0, (turns[Turn.Context] as number) - Math.round(typed / SPARSEST));
}

/** How many of the tokens by which a context grew are those of results that hold `bytes`. */
export function resultTokens(bytes: number, growth: number, lastOutput: number): number {
  return Math.min(bytes / DENSEST, Math.max(growth - lastOutput, Math.min(growth, bytes / SPARSEST)));
}

function splitBase(causes: Causes, { base }: StoredTrace, tokens: number, usd: number): void {
  const listed = base.reduce((sum, piece) => sum + piece[2], 0);
  const whole = Math.max(listed, tokens * BASE_BYTES_PER_TOKEN, 1);
  for (const [kind, name, bytes] of base)
    add(causes.base, `${kind === 'mcp-notes' ? 'mcp' : kind} ${name}`, (usd * bytes) / whole);
  add(causes.base, 'other ', (usd * (whole - listed)) / whole);
}

function noteCall({ calls }: Causes, trace: StoredTrace, index: number, at: number, tokens: number, usd: number): void {
  const tool = trace.tools[trace.arrivals[index + Arrival.Source] as number] as string;
  const subject = trace.subjects[index / Arrival.Length] ?? null;
  calls.push({ tool, subject, at, session: trace.session, tokens: Math.round(tokens), usd });
  calls.sort((a, b) => b.usd - a.usd).splice(DEAREST_CALLS);
}

/** `onTurn` sees each turn that counts, the last first. */
export function addCauses(
  causes: Causes,
  trace: StoredTrace,
  { rates, models }: Tariffs,
  period: Period,
  onTurn?: (turn: SeenTurn) => void,
): void {
  const { turns, arrivals } = trace;
  const { since, until } = period;
  const counts = (place: number): boolean =>
    turns[place + Turn.Copy] === 0 && timeOf(turns, place) >= since && timeOf(turns, place) < until;
  const compactions = compactionsOf(trace);
  const base = baseTokensOf(trace);
  const caches = usesCache(turns);
  const cost = new TurnCost();
  const byTool = new Float64Array(trace.tools.length);
  let [baseUsd, searchUsd] = [0, 0];
  // What one token in this turn's prompt costs in later turns: those that count, and all of them.
  let [later, laterInAll] = [0, 0];
  let end = arrivals.length;
  while (end > 0 && (arrivals[end - Arrival.Length] as number) * Turn.Length >= turns.length) end -= Arrival.Length;

  for (let place = turns.length - Turn.Length; place >= 0; place -= Turn.Length) {
    const context = turns[place + Turn.Context] as number;
    const price = rates[turns[place + Turn.Tariff] as number];
    const isCounted = counts(place);
    if (context <= 0) {
      const usd = isCounted ? billedUsd(turns, place, price) : 0;
      if (context === Inner.Adviser) causes.advisers += usd;
      else causes.compactions.loggedUsd += usd;
      if (context === Inner.Compaction && isCounted) causes.compactions.times++;
      continue;
    }
    let before = place - Turn.Length;
    let start = end;
    let bytes = 0;
    let isCompacted = false;
    for (; before >= 0 && (turns[before + Turn.Context] as number) <= 0; before -= Turn.Length)
      isCompacted ||= turns[before + Turn.Context] === Inner.Compaction;
    for (; start > 0 && (arrivals[start - Arrival.Length] as number) * Turn.Length > before; ) {
      start -= Arrival.Length;
      const source = arrivals[start + Arrival.Source] as number;
      if (source === Source.Compaction) isCompacted = true;
      else if (source !== Source.Prompt) bytes += arrivals[start + Arrival.Size] || IMAGE_BYTES;
    }

    const last = before < 0 ? 0 : (turns[before + Turn.Context] as number);
    const baseNow = Math.min(base, context);
    const baseThen = Math.min(base, last);
    const baseCarried = Math.min(baseNow, baseThen);
    const restCarried = isCompacted ? 0 : Math.min(context - baseNow, last - baseThen);
    const growth = context - baseNow - restCarried;
    cost.read(turns, place, baseCarried + restCarried, price, caches);
    const carryUsd = isCounted ? cost.carryUsd : 0;
    const freshUsd = isCounted ? cost.freshUsd : 0;

    const results = before < 0 ? 0 : resultTokens(bytes, growth, turns[before + Turn.Output] as number);
    for (let index = start; index < end && results > 0; index += Arrival.Length) {
      const source = arrivals[index + Arrival.Source] as number;
      if (source === Source.Compaction || source === Source.Prompt) continue;
      const tokens = (results * (arrivals[index + Arrival.Size] || IMAGE_BYTES)) / bytes;
      if (source === Source.Report) {
        causes.reports += tokens * (freshUsd + later);
        continue;
      }
      byTool[source] = (byTool[source] as number) + tokens * (freshUsd + later);
      const usd = tokens * (cost.freshUsd + laterInAll);
      if (usd > (causes.calls[DEAREST_CALLS - 1]?.usd ?? 0) && counts(before))
        noteCall(causes, trace, index, timeOf(turns, before), tokens, usd);
    }
    causes.conversation += (growth - results) * (freshUsd + later);
    baseUsd += baseCarried * carryUsd + (baseNow - baseCarried) * freshUsd;

    // Where the host cut the context with no compaction, it is not known what went, so each part shrinks alike.
    const kept = restCarried > 0 ? restCarried / (last - baseThen) : 0;
    later = kept * (carryUsd + later);
    laterInAll = kept * (cost.carryUsd + laterInAll);
    const arrived = end;
    end = start;
    if (!isCounted) continue;
    causes.output += cost.outputUsd;
    searchUsd += cost.searchUsd;
    const why = cost.lostUsd > 0 && !isCompacted ? whyLost(turns, before, place, models) : null;
    if (why) {
      const { times = 0, usd = 0 } = causes.losses.get(why) ?? {};
      causes.losses.set(why, { times: times + 1, usd: usd + cost.lostUsd });
    } else {
      causes.compactions.loggedUsd += cost.lostUsd;
    }
    onTurn?.({ place, cost, why, isCompacted, arrivals: [start, arrived] });
  }

  splitBase(causes, trace, base, baseUsd);
  for (const [index, tool] of trace.tools.entries()) add(causes.tools, tool, byTool[index] as number);
  add(causes.tools, 'WebSearch', searchUsd);
  for (const compaction of compactions.values()) {
    const at = timeOf(turns, compaction.place);
    if (at < since || at >= until || !compaction.unlogged) continue;
    causes.compactions.times++;
    causes.compactions.estimatedUsd += compactionUsd(
      compaction,
      rates[turns[compaction.place + Turn.Tariff] as number],
    );
  }
}
