// A budget can't hold spend that has no price. The person is told as soon as that is known, and `onError` decides.
import { join } from 'node:path';
import type { LimitReached } from '../core/policy/limits.js';
import type { Policy } from '../core/policy/policy.js';
import type { WorkerSpec } from '../core/worker-spec.js';
import type { Prices } from '../ledger/costs.js';
import type { Ledger } from '../ledger/ledger.js';
import { DAY_MS, SPEED, type Tariff } from '../ledger/tariffs.js';

/** Something that a budget can't count, and the entry of `prices.yaml` that would let it. */
export interface Unpriced {
  what: string;
  entry: string;
}

export interface UnpricedReport {
  /** To record on the dispatch. */
  gaps: string[];
  /** Under `onError: deny`. */
  refusal: LimitReached | null;
}

export interface BudgetHolder {
  ledger: Ledger;
  limits: Policy['limits'];
  onError?: Policy['onError'];
  tellUser?(message: string): void;
}

/** The worker that is about to start. */
export interface Upcoming {
  name?: string | null;
  kind?: WorkerSpec['kind'];
  model?: string | null;
}

export function hasBudget({ dispatchUsd, dayUsd }: Policy['limits']): boolean {
  return dispatchUsd !== undefined || dayUsd !== undefined;
}

/** The same prices, which add each tariff that they lack to `found`. */
export function noting(prices: Prices, found: Unpriced[]): Prices {
  return (tariff) => {
    const rates = prices(tariff);
    if (!rates) found.push(unpricedModel(tariff));
    return rates;
  };
}

function unpricedModel({ model, fast }: Tariff): Unpriced {
  const tier = fast === SPEED.flex ? 'flex' : 'fast';
  const [at, more] = fast === SPEED.standard ? ['', ''] : [` at its ${tier} rate`, `, ${tier}: MULTIPLE`];
  const entry = `models: { ${JSON.stringify(model)}: { input: USD, output: USD${more} } }`;
  return { what: `\`${model}\`${at}`, entry: `\`${entry}\`, per million tokens` };
}

/** An alias, such as `haiku`, and a host's default are known only by the model that then answers. */
export function unpricedAhead(
  { name, kind, model }: Upcoming,
  prices: Prices,
  perAttempt: Record<string, number>,
): Unpriced[] {
  const found: Unpriced[] = [];
  if (kind === 'command' && name && !Object.hasOwn(perAttempt, name)) {
    found.push({ what: `the worker \`${name}\``, entry: `\`workers: { ${JSON.stringify(name)}: USD }\`, per attempt` });
  }
  if (kind !== 'command' && model && (kind === 'api' || /\d/.test(model.replace(/\[.*/, '')))) {
    noting(
      prices,
      found,
    )({ model, day: Math.floor(Date.now() / DAY_MS), promptOver: 0, fast: SPEED.standard, usOnly: 0 });
  }
  return found;
}

/** What `command` workers have cost at the user's own price for an attempt, in the dispatches that `where` picks. */
export function spentPerAttempt(
  ledger: Ledger,
  perAttempt: Record<string, number>,
  where: string,
  value: string | number,
): number {
  if (Object.keys(perAttempt).length === 0) return 0;
  const sql = `SELECT total(price.value) AS usd FROM json_each(?) AS price JOIN attempts ON worker = price.key WHERE ${where}`;
  return ledger.get<{ usd: number }>(sql, JSON.stringify(perAttempt), value)?.usd ?? 0;
}

/** Tells the person of each, unless a dispatch that `related` picks has its gap already. */
export function reportUnpriced(
  { ledger, onError, tellUser }: BudgetHolder,
  found: readonly Unpriced[],
  [related, value]: [column: 'id' | 'session' | 'groupId', value: string],
): UnpricedReport {
  const told = new Map(found.map(({ what, entry }) => [`the budget can't count ${what}, which has no price`, entry]));
  const remedy = (entry: string): string => `Add ${entry}, to ${join(ledger.home, 'prices.yaml')}. 0 is free.`;
  const wasTold = `SELECT 1 FROM dispatches, json_each(gaps) AS gap WHERE dispatches.${related} = ? AND gap.value = ?`;
  for (const [gap, entry] of told) {
    if (ledger.get(wasTold, value, gap)) continue;
    const outcome =
      onError === 'deny'
        ? 'No worker starts until it has one (onError: deny)'
        : 'Work goes on uncounted (onError: allow)';
    tellUser?.(`${gap}. ${outcome}. ${remedy(entry)}`);
  }
  const [[gap, entry = ''] = []] = told;
  const message = `${gap}, and the policy says \`onError: deny\`. That is for the user to mend: ${remedy(entry)}`;
  return { gaps: [...told.keys()], refusal: gap && onError === 'deny' ? { rule: 'onError', message } : null };
}
