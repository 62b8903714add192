// Figures that may rest on a part of the work, each worded with how much it covers and why.
import { html } from 'hono/html';
import { count, dollars, number } from '../../core/text.js';
import { percent, usageCost } from '../../insight/report/figures-text.js';
import type { Report } from '../../insight/report/report.js';
import { behind, type Content } from '../parts.js';

/** Marks an amount as a lower bound, once. */
export function atLeast(amount: string): string {
  return amount.replace(/\d$/, '$&+');
}

export function allUsage({ usage, unknown }: Report): string {
  if (usage.requests === 0) return 'unknown';
  return unknown.noWorkerLog > 0 ? atLeast(usageCost(usage)) : usageCost(usage);
}

export function meanCost({ dispatches: { ran }, unknown: { noWorkerLog } }: Report): Content {
  const mean = ran.meanUsd !== null && `${dollars(ran.meanUsd)} each, on average`;
  if (ran.costed === ran.count) return mean;
  const why = noWorkerLog > 0 && html`; ${behind({ only: 'no-usage' }, `${number(noWorkerLog)} left no usage`)}`;
  return html`${mean ? `${mean}, over the` : 'Known for'} ${number(ran.costed)} of ${number(ran.count)}${mean && ' whose cost is known'}${why}`;
}

export function controllersShare({ controller: { costShare }, unknown: { noWorkerLog } }: Report): Content {
  if (costShare === null) return null;
  if (noWorkerLog === 0) return `${percent(costShare)} is the controllers’ own`;
  const missing = `${count(noWorkerLog, 'worker')} left no usage`;
  return costShare === 1
    ? `Only the controllers’ own: ${missing}`
    : `${percent(costShare)} of what was logged is the controllers’ own; ${missing}`;
}
