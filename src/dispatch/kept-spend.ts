// Spend for the gate, which has no time to load the price list or to sum a busy day. A cache holds the few rates that
// it needs, and the cost of today's earlier hours.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Spend } from '../core/policy/facts.js';
import type { GateDecision } from '../core/policy/gate.js';
import { dispatchCost, dispatchSpendSince, type Prices, startOfToday } from '../ledger/costs.js';
import { type KeptRates, pricesVersion, tariffKey } from '../ledger/kept-prices.js';
import type { Ledger } from '../ledger/ledger.js';
import { HOUR_MS } from '../ledger/schema/change-tables.js';
import { keep, readKept } from '../system/kept-json.js';
import type { Context } from './context.js';
import {
  hasBudget,
  noting,
  reportUnpriced,
  spentPerAttempt,
  type Unpriced,
  type UnpricedReport,
  type Upcoming,
  unpricedAhead,
} from './unpriced.js';

interface Kept {
  version: string;
  rates: KeptRates;
  /** The user's prices for `command` workers. */
  perAttempt?: Record<string, number>;
  /** `stamp` differs after any write to those hours. */
  earlier?: { stamp: string; usd: number; unpriced: Unpriced[] };
}

export interface KeptSpend {
  spend: Spend;
  /** What the sums leave out: of the day, and of this dispatch with its next worker. */
  unpriced: { ofDay: Unpriced[]; own: Unpriced[] };
}

interface Starting {
  id: string;
  continues?: string;
  worker?: string | null;
  row: { session?: string | null };
  facts: { model?: string };
}

/** Exactly what the ledger and today's prices give. The price list loads only for a tariff that is new today. */
export async function keptSpend(ledger: Ledger, dispatchId: string, upcoming: Upcoming = {}): Promise<KeptSpend> {
  const file = join(ledger.home, 'cache', 'spend.json');
  const today = startOfToday();
  const version = pricesVersion(ledger.home);
  const stored: Kept = readKept<Kept>(file, version) ?? { version, rates: {} };
  const { rates } = stored;
  let { perAttempt = {} } = stored;

  let missed = !stored.perAttempt && existsSync(join(ledger.home, 'prices.yaml'));
  const known: Prices = (tariff) => {
    missed ||= !(tariffKey(tariff) in rates);
    return rates[tariffKey(tariff)] ?? null;
  };
  const sumAt = (prices: Prices): KeptSpend & Pick<Kept, 'earlier'> => {
    const hour = Math.max(today, Date.now() - (Date.now() % HOUR_MS));
    const stamp = stampOf(ledger, today, hour);
    const unpriced: Unpriced[] = [];
    const earlier =
      stored.earlier?.stamp === stamp
        ? stored.earlier
        : { stamp, usd: dispatchSpendSince(ledger, noting(prices, unpriced), today, hour), unpriced };
    const [ofDay, own] = [[...earlier.unpriced], unpricedAhead(upcoming, prices, perAttempt)];
    const dayUsd = earlier.usd + dispatchSpendSince(ledger, noting(prices, ofDay), hour);
    const dispatchUsd = dispatchCost(ledger, noting(prices, own), dispatchId).pricedUsd;
    const spend = {
      dispatchUsd: dispatchUsd + spentPerAttempt(ledger, perAttempt, 'dispatchId = ?', dispatchId),
      dayUsd: dayUsd + spentPerAttempt(ledger, perAttempt, 'startedAt >= ?', today),
    };
    return { spend, unpriced: { ofDay, own }, earlier };
  };

  let sums = sumAt(known);
  if (missed) {
    const { loadPrices, pricesPerAttempt } = await import('../ledger/prices/prices.js');
    const prices = loadPrices(ledger.home);
    perAttempt = pricesPerAttempt(ledger.home);
    sums = sumAt((tariff) => (rates[tariffKey(tariff)] ??= prices(tariff)));
  }
  const { earlier, ...kept } = sums;
  if (missed || earlier !== stored.earlier) keep(file, { version, rates, perAttempt, earlier });
  return kept;
}

/** Tells the person what the budgets can't count of the day's spend and of a dispatch that is about to start. */
export async function weighUnpriced(
  { ledger, inForce: { policy }, tellUser }: Context,
  request: Starting,
  decision: GateDecision,
): Promise<UnpricedReport | null> {
  const { limits, onError, mode, workers } = policy;
  if (!hasBudget(limits)) return null;
  const [dispatchId, { session }] = [request.continues ?? request.id, request.row];
  const name = decision.worker ?? request.worker;
  const upcoming = { name, kind: name ? workers[name]?.kind : undefined, model: decision.model ?? request.facts.model };
  const { ofDay, own } = (await keptSpend(ledger, dispatchId, upcoming)).unpriced;
  const holder = { ledger, limits, tellUser, onError: mode === 'enforce' ? onError : 'allow' } as const;
  const found = [...own, ...(limits.dayUsd === undefined ? [] : ofDay)];
  return reportUnpriced(holder, found, session ? ['session', session] : ['id', dispatchId]);
}

function stampOf(ledger: Ledger, since: number, until: number): string {
  const sql = 'SELECT total(stamp) AS stamp FROM changes WHERE hour >= ? AND hour < ?';
  return `${until} ${ledger.get<{ stamp: number }>(sql, Math.floor(since / HOUR_MS), until / HOUR_MS)?.stamp}`;
}
