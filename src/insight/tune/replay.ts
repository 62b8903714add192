// What one conversation would have cost under other settings, had its work and its pauses been the same.
import type { Lifetime, WindowControl } from '../../hosts/tuning.js';
import { Turn } from '../../ledger/traces.js';
import { billedUsd, LONG_CACHE_MS, SHORT_CACHE_MS } from '../bill/turn-costs.js';
import type { Conversation, Step } from './conversations.js';
import type { RatesAt } from './rates.js';

/** What no log can tell. */
export interface Assumptions {
  /** Tokens that the agent reads again after a compaction. */
  reread: number;
  /** The share of capped results that it then fetches whole, in one more turn. */
  refetched: number;
  /** The share of pauses within an hour that miss a one-hour cache all the same. */
  longMisses: number;
  /** How long a cache outlasts its lifetime, as the log's times measure it. */
  graceMs: number;
  /** The share of a removed definition's size that really leaves the prompt. */
  trimmed: number;
  /** How many times the tokens a worker needs on the rung below. */
  tokensBelow: number;
}

export const LIKELY: Assumptions = {
  reread: 20_000,
  refetched: 0.5,
  longMisses: 0.08,
  graceMs: 0,
  trimmed: 1,
  tokensBelow: 1,
};
export const PESSIMISTIC: Assumptions = {
  reread: 50_000,
  refetched: 1,
  longMisses: 0.2,
  graceMs: 120_000,
  trimmed: 0.5,
  tokensBelow: 1.5,
};

/** For one conversation. What is left out stays as it was logged. */
export interface Terms {
  ratesAt: RatesAt;
  window?: Pick<WindowControl, 'keeps' | 'onlyAtPrompts'> & { trigger: number };
  lifetime?: Lifetime | null;
  cap?: number;
  /** Tokens that leave the base context. */
  removed?: number;
  /** Whether to charge for the compactions whose requests no log holds. */
  summaries?: boolean;
}

const SUMMARY_TOKENS = 6000;
/** The summary, and what the host puts back beside it. */
const RESTART_TOKENS = 12_000;
const REREAD_TURNS = 3;
const EXTRA_TURN_OUTPUT = 200;

export function replay(conversation: Conversation, terms: Terms, assumed: Assumptions): number {
  const { steps, turns, writesCache } = conversation;
  const { ratesAt, window, lifetime, cap, summaries } = terms;
  const removed = Math.min((terms.removed ?? 0) * assumed.trimmed, conversation.baseTokens / 2);
  const base = conversation.baseTokens - removed;
  const isLong = (logged: boolean): boolean => (lifetime ? lifetime === '1h' : logged);
  const lasts = (step: Step, long: boolean): boolean =>
    !writesCache || step.gap <= (long ? LONG_CACHE_MS : SHORT_CACHE_MS) + assumed.graceMs;
  let usd = 0;
  const pay = (step: Step, prompt: number, cached: number, output: number, long: boolean, searches = 0): void => {
    const rates = step.counts ? ratesAt(step.tariff, prompt) : null;
    if (!rates) return;
    const read = Math.min(cached, prompt);
    const plain = writesCache ? Math.min(step.plain, prompt - read) : prompt - read;
    const written = (prompt - read - plain) * (long ? rates.cacheWrite1h : rates.cacheWrite5m);
    usd +=
      (read * rates.cacheRead + plain * rates.input + written + output * rates.output + searches * rates.webSearches) /
      1e6;
  };

  // The last prompt: as replayed, and as logged.
  let held = 0;
  let logged = 0;
  for (const step of steps) {
    const long = isLong(step.leftLong);
    // The share of the last prompt that is still cached. A miss that no pause explains stays as it was logged.
    const wasAlive = lasts(step, step.foundLong);
    const isAlive = lasts(step, isLong(step.foundLong));
    let warm = 0;
    if (isAlive && logged > 0) warm = wasAlive ? step.read / Math.min(logged, step.context) : 1 - assumed.longMisses;

    let context = held + step.context - logged;
    if (logged === 0) context = step.context - removed;
    else if (step.compaction) context = Math.min(held, step.context - removed);
    else if (step.context < logged) context = (held * step.context) / logged;
    context = Math.max(context, 1);
    if (step.compaction === 'unlogged' && summaries && held > context)
      pay(step, held, isAlive ? held : 0, SUMMARY_TOKENS, false);

    let cached = Math.min(held, context) * warm;
    // Other conversations may keep the start of the prompt warm.
    if (step.isAfresh) cached = (step.read * context) / step.context;
    else if (!isAlive && !wasAlive) cached = Math.min(step.read, base);

    if (cap && step.results) {
      const over = step.results.reduce((sum, tokens) => sum + Math.max(0, tokens - cap), 0);
      if (over > 0) {
        // With some odds, a turn sees the cut result and asks for the rest.
        const before = usd;
        pay(step, context - over, cached, EXTRA_TURN_OUTPUT, long);
        usd = before + (usd - before) * assumed.refetched;
        cached += (context - over - cached) * assumed.refetched;
        context += (over + EXTRA_TURN_OUTPUT) * assumed.refetched - over;
      }
    }

    if (window && logged > 0 && context > window.trigger && !(window.onlyAtPrompts && step.followsResults)) {
      pay(step, context, cached, SUMMARY_TOKENS, false);
      cached = cached > 0 ? base : 0;
      context = base + RESTART_TOKENS + Math.max(0, context - base) * window.keeps;
      for (let turn = 0; turn < REREAD_TURNS; turn++) {
        pay(step, context, cached, EXTRA_TURN_OUTPUT, long);
        cached = step.read > 0 || writesCache ? context : 0;
        context += assumed.reread / REREAD_TURNS;
      }
    }
    pay(step, context, cached, step.output, long, step.searches);
    held = context;
    logged = step.context;
  }
  for (const place of conversation.inner)
    usd += billedUsd(turns, place, ratesAt(turns[place + Turn.Tariff] as number, 0));
  return usd;
}

export function loggedUsd({ turns, counted }: Conversation, ratesAt: RatesAt): number {
  let usd = 0;
  for (const place of counted) usd += billedUsd(turns, place, ratesAt(turns[place + Turn.Tariff] as number, 0));
  return usd;
}
