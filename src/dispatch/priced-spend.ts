import type { Spend } from '../core/policy/facts.js';
import { dispatchCost, dispatchSpendToday } from '../ledger/costs.js';
import type { Ledger } from '../ledger/ledger.js';
import { loadPrices } from '../ledger/prices/prices.js';

export function pricedSpend(ledger: Ledger, dispatchId: string): Spend {
  const prices = loadPrices(ledger.home);
  return {
    dispatchUsd: dispatchCost(ledger, prices, dispatchId).pricedUsd,
    dayUsd: dispatchSpendToday(ledger, prices),
  };
}
