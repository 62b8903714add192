// The budgets of a worker that this process starts.
import type { Spend } from '../core/policy/facts.js';
import type { LimitReached } from '../core/policy/limits.js';
import type { NamedWorker } from '../core/worker-spec.js';
import { dispatchCost, dispatchSpendToday, groupSpend, startOfToday } from '../ledger/costs.js';
import { dispatches } from '../ledger/dispatches.js';
import { loadPrices, pricesPerAttempt } from '../ledger/prices/prices.js';
import { addGap } from './lifecycle.js';
import {
  type BudgetHolder,
  hasBudget,
  noting,
  reportUnpriced,
  spentPerAttempt,
  type Unpriced,
  unpricedAhead,
} from './unpriced.js';

export interface Budget {
  spend(): Spend;
  /** Tells the person what the budgets can't count. Call it after the attempt too: only then is a default model known. */
  unpriced(): LimitReached | null;
}

/** The dispatches of one `groupId`, such as an audit's stages, are one piece of work with one budget. */
export function budgetOf(
  holder: BudgetHolder,
  { name, spec }: NamedWorker,
  dispatchId: string,
  groupId?: string,
): Budget {
  const { ledger, limits } = holder;
  const own = groupId ? 'dispatchId IN (SELECT id FROM dispatches WHERE groupId = ?)' : 'dispatchId = ?';
  const tally = (): [Spend, Unpriced[]] => {
    const prices = loadPrices(ledger.home);
    const perAttempt = pricesPerAttempt(ledger.home);
    const found = unpricedAhead({ name, kind: spec.kind, model: spec.model }, prices, perAttempt);
    const noted = noting(prices, found);
    const ofModels = groupId ? groupSpend(ledger, noted, groupId) : dispatchCost(ledger, noted, dispatchId).pricedUsd;
    const today = dispatchSpendToday(ledger, limits.dayUsd === undefined ? prices : noted);
    const dispatchUsd = ofModels + spentPerAttempt(ledger, perAttempt, own, groupId ?? dispatchId);
    return [
      { dispatchUsd, dayUsd: today + spentPerAttempt(ledger, perAttempt, 'startedAt >= ?', startOfToday()) },
      found,
    ];
  };
  return {
    spend: () => tally()[0],
    unpriced() {
      if (!hasBudget(limits)) return null;
      const { gaps, refusal } = reportUnpriced(holder, tally()[1], groupId ? ['groupId', groupId] : ['id', dispatchId]);
      const recorded = dispatches.get(ledger, dispatchId)?.gaps ?? [];
      for (const gap of gaps) if (!recorded.includes(gap)) addGap(ledger, dispatchId, gap);
      return refusal;
    },
  };
}
