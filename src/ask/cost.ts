import { dollars } from '../core/text.js';
import { dispatchCost } from '../ledger/costs.js';
import type { Asker } from './inquiry.js';

export interface Spent {
  calls: number;
  /** Null when some call's usage or price is unknown. */
  costUsd: number | null;
  /** The part that is known. */
  pricedUsd: number;
}

export function spentOn({ ledger, prices }: Pick<Asker, 'ledger' | 'prices'>, dispatchIds: readonly string[]): Spent {
  const spent = { calls: 0, pricedUsd: 0 };
  let known = true;
  for (const id of dispatchIds) {
    const { attempts, pricedUsd } = dispatchCost(ledger, prices, id);
    spent.calls += attempts.size;
    spent.pricedUsd += pricedUsd;
    known &&= [...attempts.values()].every(({ costUsd }) => costUsd !== null);
  }
  return { ...spent, costUsd: known ? spent.pricedUsd : null };
}

export function describeCost({ costUsd, pricedUsd }: Spent): string {
  return costUsd === null && pricedUsd > 0 ? `at least ${dollars(pricedUsd)}` : dollars(costUsd);
}
