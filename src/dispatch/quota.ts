// The quota of the plan that would pay for a dispatch. The hook loads this only for a policy that names quota.
import type { Quota } from '../core/policy/facts.js';
import type { LimitReached } from '../core/policy/limits.js';
import { quotaFacts, reserveReached, windowsFor } from '../core/policy/quota.js';
import type { Account } from '../core/quota.js';
import type { Ledger } from '../ledger/ledger.js';
import { freshWindows } from '../ledger/quota.js';

type Model = string | null | undefined;

export interface PlanQuota {
  facts(model: Model): Quota;
  /** The denial of a worker on this model, once the plan is down to its reserve. */
  reserve(model: Model): LimitReached | null;
  /** What the dispatch should record of a reserve that could not be tested. */
  gaps: string[];
}

/** `payer` is null for work that uses no plan. */
export function planQuota(ledger: Ledger, payer: Account | null, limit: number | undefined): PlanQuota {
  const now = Date.now();
  const windows = payer ? freshWindows(ledger, payer, now) : [];
  const isUntested = payer !== null && limit !== undefined && windows.length === 0;
  return {
    facts: (model) => quotaFacts(windowsFor(windows, model), now),
    reserve: (model) => reserveReached(windowsFor(windows, model), limit, now),
    gaps: isUntested ? ["the plan's quota was unknown, so limits.quotaPercent could not be tested"] : [],
  };
}
