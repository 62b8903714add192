// What each turn of a trace paid, split by how its tokens came to be in the prompt.
import type { Rates } from '../../ledger/costs.js';
import { Turn, timeOf } from '../../ledger/traces.js';

export type RatesById = readonly (Rates | null | undefined)[];

/**
 * `idle`: a pause that a one-hour cache would have bridged. `paused`: the same, where the vendor offers no such cache.
 * `away`: for longer.
 */
export type Loss = 'idle' | 'paused' | 'away' | 'model-switch' | 'other';

export const SHORT_CACHE_MS = 300_000;
export const LONG_CACHE_MS = 3_600_000;
/** Caches are kept in blocks, so a little of each prompt is always sent again. */
const SMALLEST_LOSS = 2000;

/** One turn, beside the one before it. Its prompt cost `carried * carryUsd + fresh * freshUsd + lostUsd`. */
export class TurnCost {
  context = 0;
  /** Tokens that were in the last prompt too. */
  carried = 0;
  fresh = 0;
  /** For one token. */
  carryUsd = 0;
  freshUsd = 0;
  /** What it cost to send carried tokens again, beyond reading them from the cache. */
  lostUsd = 0;
  outputUsd = 0;
  searchUsd = 0;

  /** `carried` is at most the turn's context. Unpriced, it costs nothing. */
  read(turns: Int32Array, place: number, carried: number, rates: Rates | null | undefined, caches: boolean): void {
    const context = turns[place + Turn.Context] as number;
    this.context = context;
    this.carried = carried;
    this.fresh = context - carried;
    this.carryUsd = this.freshUsd = this.lostUsd = this.outputUsd = this.searchUsd = 0;
    if (!rates) return;
    const input = turns[place + Turn.Input] as number;
    const short = turns[place + Turn.CacheWrite5m] as number;
    const long = turns[place + Turn.CacheWrite1h] as number;
    const read = turns[place + Turn.CacheRead] as number;
    const sent = input + short + long;
    const sentUsd = (input * rates.input + short * rates.cacheWrite5m + long * rates.cacheWrite1h) / 1e6;
    const sendRate = sent > 0 ? sentUsd / sent : rates.cacheRead / 1e6;
    const readRate = caches ? rates.cacheRead / 1e6 : sendRate;
    const lost = Math.min(carried - read, sent);
    if (lost > SMALLEST_LOSS && sendRate > readRate) this.lostUsd = lost * (sendRate - readRate);

    // Scaled to what was billed, which differs where another conversation had cached the start of a fresh prompt.
    const billed = sentUsd + (read * rates.cacheRead) / 1e6 - this.lostUsd;
    const expected = carried * readRate + this.fresh * sendRate;
    this.carryUsd = expected > 0 ? (readRate * billed) / expected : billed / context;
    this.freshUsd = expected > 0 ? (sendRate * billed) / expected : billed / context;
    this.outputUsd = ((turns[place + Turn.Output] as number) * rates.output) / 1e6;
    this.searchUsd = ((turns[place + Turn.WebSearches] as number) * rates.webSearches) / 1e6;
  }
}

/** All that a turn, or a call inside one, was billed. */
export function billedUsd(turns: Int32Array, place: number, rates: Rates | null | undefined): number {
  if (!rates) return 0;
  const usd =
    (turns[place + Turn.Input] as number) * rates.input +
    (turns[place + Turn.Output] as number) * rates.output +
    (turns[place + Turn.CacheWrite5m] as number) * rates.cacheWrite5m +
    (turns[place + Turn.CacheWrite1h] as number) * rates.cacheWrite1h +
    (turns[place + Turn.CacheRead] as number) * rates.cacheRead +
    (turns[place + Turn.WebSearches] as number) * rates.webSearches;
  return usd / 1e6;
}

/** Whether the conversation used a cache at all. Behind some gateways none does, and then none can be lost. */
export function usesCache(turns: Int32Array): boolean {
  for (let place = 0; place < turns.length; place += Turn.Length) {
    if (turns[place + Turn.CacheRead] || turns[place + Turn.CacheWrite5m] || turns[place + Turn.CacheWrite1h])
      return true;
  }
  return false;
}

/** Why the turn at `place` missed what the turn at `before` had cached. */
export function whyLost(turns: Int32Array, before: number, place: number, models: readonly string[]): Loss {
  const modelAt = (at: number): string | undefined => models[turns[at + Turn.Tariff] as number];
  const gap = timeOf(turns, place) - timeOf(turns, before);
  if (gap > LONG_CACHE_MS) return 'away';
  if (modelAt(before) !== modelAt(place)) return 'model-switch';
  if (gap <= SHORT_CACHE_MS || turns[before + Turn.CacheWrite1h]) return 'other';
  return turns[place + Turn.CacheWrite5m] ? 'idle' : turns[place + Turn.CacheWrite1h] ? 'other' : 'paused';
}
