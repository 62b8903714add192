// Spend for the gate, which has no time to load the price list: the few rates that it needs are kept in a file.
import { join } from 'node:path';
import type { Spend } from '../core/policy/facts.js';
import { dispatchCost, dispatchSpendToday, type Prices, type Rates } from '../ledger/costs.js';
import type { Ledger } from '../ledger/ledger.js';
import type { Tariff } from '../ledger/tariffs.js';
import { BUILD } from '../system/build.js';
import { readIfPresent } from '../system/read-text.js';

/** Enough for the models of a week. The oldest go first. */
const MOST_KEPT = 200;

interface Kept {
  /** The build and the user's own prices, which are all that a rate depends on. */
  version: string;
  rates: [tariff: string, rates: Rates | null][];
}

const keyOf = ({ model, day, promptOver, fast, usOnly }: Tariff): string =>
  [model, day, promptOver, fast, usOnly].join();

export function spendAt(ledger: Ledger, prices: Prices, dispatchId: string): Spend {
  return {
    dispatchUsd: dispatchCost(ledger, prices, dispatchId).pricedUsd,
    dayUsd: dispatchSpendToday(ledger, prices),
  };
}

/** The same as `spendAt` today's prices. It loads them only for a tariff that it has not met, about once a day for each model. */
export async function keptSpend(ledger: Ledger, dispatchId: string): Promise<Spend> {
  const file = join(ledger.home, 'cache', 'rates.json');
  const version = `${BUILD}\n${readIfPresent(join(ledger.home, 'prices.yaml')) ?? ''}`;
  const rates = new Map(readKept(file, version));
  let missed = false;
  const kept: Prices = (tariff) => {
    missed ||= !rates.has(keyOf(tariff));
    return rates.get(keyOf(tariff)) ?? null;
  };
  const spend = spendAt(ledger, kept, dispatchId);
  if (!missed) return spend;

  const prices = (await import('../ledger/prices/prices.js')).loadPrices(ledger.home);
  const noted: Prices = (tariff) => {
    rates.delete(keyOf(tariff));
    rates.set(keyOf(tariff), prices(tariff));
    return kept(tariff);
  };
  const priced = spendAt(ledger, noted, dispatchId);
  const fresh: Kept = { version, rates: [...rates].slice(-MOST_KEPT) };
  await (await import('../system/cache-file.js')).writeCacheFile(file, Buffer.from(JSON.stringify(fresh)));
  return priced;
}

function readKept(file: string, version: string): Kept['rates'] {
  try {
    const kept: Kept = JSON.parse(readIfPresent(file) ?? '');
    return kept.version === version ? kept.rates : [];
  } catch {
    return []; // It is only a cache.
  }
}
