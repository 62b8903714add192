// Prices for a hook that has no time to load the price list. A cache holds the few rates that are in use today.
import { join } from 'node:path';
import { type ModelResponse, promptTokens } from '../core/usage.js';
import { BUILD } from '../system/build.js';
import { keep, readKept } from '../system/kept-json.js';
import { readIfPresent } from '../system/read-text.js';
import { type Prices, type Rates, startOfToday } from './costs.js';
import { DAY_MS, PROMPT_TIERS, type Tariff } from './tariffs.js';

/** By `tariffKey`. Null is unpriced. */
export type KeptRates = Record<string, Rates | null>;

export function tariffKey({ model, day, promptOver, fast, usOnly }: Tariff): string {
  return [model, day, promptOver, fast, usOnly].join();
}

export function tariffOf({ model, at, tokens, context, fast, usOnly }: ModelResponse): Tariff {
  const prompt = context ?? promptTokens(tokens);
  const promptOver = PROMPT_TIERS.findLast((size) => prompt > size) ?? 0;
  return { model, day: Math.floor(at / DAY_MS), promptOver, fast: fast ? 1 : 0, usOnly: usOnly ? 1 : 0 };
}

/** The build, the day and the user's own prices. */
export function pricesVersion(home: string): string {
  return [BUILD, startOfToday(), readIfPresent(join(home, 'prices.yaml'))].join();
}

/** The prices of these tariffs. The price list loads only for one that is new today. */
export async function keptPrices(home: string, tariffs: readonly Tariff[]): Promise<Prices> {
  const file = join(home, 'cache', 'rates.json');
  const version = pricesVersion(home);
  const rates = readKept<{ version: string; rates: KeptRates }>(file, version)?.rates ?? {};
  const missing = tariffs.filter((tariff) => !(tariffKey(tariff) in rates));
  if (missing.length > 0) {
    const prices = (await import('./prices/prices.js')).loadPrices(home);
    for (const tariff of missing) rates[tariffKey(tariff)] = prices(tariff);
    keep(file, { version, rates });
  }
  return (tariff) => rates[tariffKey(tariff)] ?? null;
}
