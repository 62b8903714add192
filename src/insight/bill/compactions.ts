import type { Prices, Rates } from '../../ledger/costs.js';
import type { Ledger } from '../../ledger/ledger.js';
import type { Tariff } from '../../ledger/tariffs.js';
import { Arrival, Source, type StoredTrace, Turn, timeOf, tracesOfSession } from '../../ledger/traces.js';

/** Prose, as a summary is. */
const SUMMARY_BYTES_PER_TOKEN = 4;

export interface Compaction {
  /** Where the numbers of the turn before it begin. It is dated and priced as that turn is. */
  place: number;
  /** Null where it was paid for elsewhere: in a log of its own, or in the conversation that this one copies. */
  unlogged: { cached: number; fresh: number; summary: number } | null;
}

/** By how many turns came before each. Its request is in no log, so its tokens are what the boundary implies. */
export function compactionsOf(
  trace: Pick<StoredTrace, 'turns' | 'arrivals' | 'loggedCompactions'>,
): Map<number, Compaction> {
  const { turns, arrivals, loggedCompactions } = trace;
  const found = new Map<number, Compaction>();
  for (let index = 0; index < arrivals.length; index += Arrival.Length) {
    const turn = arrivals[index + Arrival.Turn] as number;
    if (arrivals[index + Arrival.Source] !== Source.Compaction || turn === 0) continue;
    const next = turn * Turn.Length;
    const place = next - Turn.Length;
    const isLast = next >= turns.length;
    const [from, until] = [timeOf(turns, place), isLast ? Infinity : timeOf(turns, next)];
    const isPaid =
      turns[(isLast ? place : next) + Turn.Copy] === 1 || loggedCompactions.some((at) => at >= from && at <= until);

    const following = index + Arrival.Length;
    const hasSummary = arrivals[following + Arrival.Source] === Source.Prompt;
    const summary = hasSummary ? (arrivals[following + Arrival.Size] as number) / SUMMARY_BYTES_PER_TOKEN : 0;
    const context = Math.max(0, turns[place + Turn.Context] as number);
    const read = (arrivals[index + Arrival.Size] as number) || context;
    const cached = Math.min(read, context);
    found.set(turn, { place, unlogged: isPaid ? null : { cached, fresh: read - cached, summary } });
  }
  return found;
}

/** It takes the cache to be warm, so it is a floor. */
export function compactionUsd({ unlogged }: Compaction, rates: Rates | null | undefined): number {
  if (!unlogged || !rates) return 0;
  const { cached, fresh, summary } = unlogged;
  return (cached * rates.cacheRead + fresh * rates.cacheWrite5m + summary * rates.output) / 1e6;
}

/** An estimate of what a conversation's compactions from a time on cost, beyond the usage that is recorded. */
export function unloggedCompactionsUsd(ledger: Ledger, prices: Prices, session: string, since = 0): number {
  let usd = 0;
  for (const trace of tracesOfSession(ledger, session)) {
    for (const compaction of compactionsOf(trace).values()) {
      const next = compaction.place + Turn.Length;
      if (next < trace.turns.length && timeOf(trace.turns, next) < since) continue;
      const id = trace.turns[compaction.place + Turn.Tariff] as number;
      const tariff = ledger.get<Tariff>('SELECT * FROM tariffs WHERE id = ?', id);
      usd += compactionUsd(compaction, tariff && prices(tariff));
    }
  }
  return usd;
}
