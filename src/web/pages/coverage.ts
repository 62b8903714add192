// Figures that may rest on a part of the work, each worded with how much it covers and why.
import { html } from 'hono/html';
import { count, dollars, number } from '../../core/text.js';
import type { Tally } from '../../insight/report/cells.js';
import { percent, usageCost } from '../../insight/report/figures-text.js';
import type { Report } from '../../insight/report/report.js';
import { openPricedViews } from '../../ledger/priced-views.js';
import type { PageData } from '../page-data.js';
import { behind, type Content } from '../parts.js';

/** Marks an amount as a lower bound, once. */
export function atLeast(amount: string): string {
  return amount.replace(/\d$/, '$&+');
}

export function allUsage({ usage, unknown }: Report): string {
  if (usage.requests === 0) return 'unknown';
  return unknown.noWorkerLog > 0 ? atLeast(usageCost(usage)) : usageCost(usage);
}

/** To stand under a sum of dispatches' costs. */
export function coverageOf({ count: all, costed, costUsd }: Omit<Tally, 'meanUsd'>): Content {
  return (
    costUsd !== null &&
    costed < all &&
    html`<small>${costed > 0 ? `known for ${number(costed)}` : 'a lower bound'}</small>`
  );
}

export function meanCost({ dispatches: { ran }, unknown: { noWorkerLog } }: Report): Content {
  const mean = `${dollars(ran.meanUsd)}${ran.short ? '+' : ''} each, on average`;
  const why = noWorkerLog > 0 && html`; ${behind({ only: 'no-usage' }, `${number(noWorkerLog)} left no usage`)}`;
  if (ran.count === 0) return null;
  if (ran.costed === ran.count) return ran.short ? `${mean}; no log has the last turn of ${number(ran.short)}` : mean;
  if (ran.costed > 0)
    return html`${mean}, over the ${number(ran.costed)} of ${number(ran.count)} whose cost is known${why}`;
  return html`${ran.costUsd !== null && noWorkerLog === ran.count ? 'Last turns only' : 'Known for none'}${why}`;
}

/** What the last turns of these dispatches cost, where a host told of those and of nothing else. */
export function lastTurnCosts({ ledger, prices }: PageData, ids: readonly string[]): Map<string, number> {
  openPricedViews(ledger, prices);
  const rows = ledger.all<{ id: string; usd: number }>(
    `SELECT dispatchId AS id, sum(usd) AS usd FROM pricedLastTurns
     WHERE dispatchId IN (SELECT value FROM json_each(?)) GROUP BY 1 HAVING sum(usd) > 0`,
    JSON.stringify(ids),
  );
  return new Map(rows.map(({ id, usd }) => [id, usd]));
}

export function controllersShare({ controller: { costShare }, unknown: { noWorkerLog } }: Report): Content {
  if (costShare === null) return null;
  if (noWorkerLog === 0) return `${percent(costShare)} is the controllers’ own`;
  const missing = `${count(noWorkerLog, 'worker')} left no usage`;
  return costShare === 1
    ? `Only the controllers’ own: ${missing}`
    : `${percent(costShare)} of what was logged is the controllers’ own; ${missing}`;
}
