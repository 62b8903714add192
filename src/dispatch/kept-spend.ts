// Spend for the gate, which has no time to load the price list or to sum a busy day. A cache holds the few rates that
// it needs, and the cost of today's earlier hours.
import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Spend } from '../core/policy/facts.js';
import { dispatchCost, dispatchSpendSince, type Prices, type Rates, startOfToday } from '../ledger/costs.js';
import type { Ledger } from '../ledger/ledger.js';
import { HOUR_MS } from '../ledger/schema/change-tables.js';
import type { Tariff } from '../ledger/tariffs.js';
import { BUILD } from '../system/build.js';
import { readIfPresent } from '../system/read-text.js';

interface Kept {
  /** The build, the day and the user's own prices. */
  version: string;
  /** By tariff. Null is unpriced. */
  rates: Record<string, Rates | null>;
  /** `stamp` differs after any write to those hours. */
  earlier?: { stamp: string; usd: number };
}

const keyOf = ({ model, day, promptOver, fast, usOnly }: Tariff): string =>
  [model, day, promptOver, fast, usOnly].join();

/** Exactly what the ledger and today's prices give. The price list loads only for a tariff that is new today. */
export async function keptSpend(ledger: Ledger, dispatchId: string): Promise<Spend> {
  const file = join(ledger.home, 'cache', 'spend.json');
  const today = startOfToday();
  const version = [BUILD, today, readIfPresent(join(ledger.home, 'prices.yaml'))].join();
  const stored = readKept(file, version);
  const { rates } = stored;

  let missed = false;
  const known: Prices = (tariff) => {
    missed ||= !(keyOf(tariff) in rates);
    return rates[keyOf(tariff)] ?? null;
  };
  const sumAt = (prices: Prices): Required<Spend> & Pick<Kept, 'earlier'> => {
    const hour = Math.max(today, Date.now() - (Date.now() % HOUR_MS));
    const stamp = stampOf(ledger, today, hour);
    const earlier =
      stored.earlier?.stamp === stamp
        ? stored.earlier
        : { stamp, usd: dispatchSpendSince(ledger, prices, today, hour) };
    const dayUsd = earlier.usd + dispatchSpendSince(ledger, prices, hour);
    return { dispatchUsd: dispatchCost(ledger, prices, dispatchId).pricedUsd, dayUsd, earlier };
  };

  let sums = sumAt(known);
  if (missed) {
    const prices = (await import('../ledger/prices/prices.js')).loadPrices(ledger.home);
    sums = sumAt((tariff) => (rates[keyOf(tariff)] ??= prices(tariff)));
  }
  const { earlier, ...spend } = sums;
  if (missed || earlier !== stored.earlier) keep(file, { version, rates, earlier });
  return spend;
}

function stampOf(ledger: Ledger, since: number, until: number): string {
  const sql = 'SELECT total(stamp) AS stamp FROM changes WHERE hour >= ? AND hour < ?';
  return `${until} ${ledger.get<{ stamp: number }>(sql, Math.floor(since / HOUR_MS), until / HOUR_MS)?.stamp}`;
}

function readKept(file: string, version: string): Kept {
  try {
    const kept: Kept = JSON.parse(readIfPresent(file) ?? '');
    if (kept.version === version) return kept;
  } catch {
    // It is only a cache.
  }
  return { version, rates: {} };
}

function keep(file: string, kept: Kept): void {
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(`${file}.${process.pid}`, JSON.stringify(kept), { mode: 0o600 });
    renameSync(`${file}.${process.pid}`, file);
  } catch {
    // It costs only time.
  }
}
