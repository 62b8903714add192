import { dollars, number } from '../../core/text.js';
import type { Tally } from './cells.js';
import type { Usage } from './usage-figures.js';

export function percent(share: number | null): string {
  if (share === null) return 'unknown';
  return share > 0 && share < 0.0005 ? '<0.1%' : `${(share * 100).toFixed(1)}%`;
}

/** `29.5k`, `4.1M`. */
export function compact(value: number | null): string {
  if (value === null) return '-';
  const power = Math.min(3, Math.floor(Math.log10(Math.max(1, value * 1.0001)) / 3));
  return power === 0 ? number(value) : `${(value / 1000 ** power).toFixed(1)}${' kMB'[power]}`;
}

/** A `+` marks a lower bound. */
export function costOf({ count, costed, costUsd, short = 0 }: Omit<Tally, 'meanUsd'>): string {
  if (count === 0) return '-';
  return dollars(costUsd) + (costUsd !== null && (costed < count || short > 0) ? '+' : '');
}

/** A mean, with how many it is over where that is not all. */
export function meanOf({ count, costed, meanUsd, short = 0 }: Tally): string {
  if (meanUsd === null) return count === 0 ? '-' : 'unknown';
  return `${dollars(meanUsd)}${short > 0 ? '+' : ''}${costed < count ? ` (${number(costed)} of ${number(count)})` : ''}`;
}

export function usageCost({ costUsd, pricedUsd }: Usage): string {
  if (costUsd !== null) return dollars(costUsd);
  return pricedUsd > 0 ? `${dollars(pricedUsd)}+` : 'unpriced';
}
