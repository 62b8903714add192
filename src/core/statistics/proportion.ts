import betaQuantile from '@stdlib/stats-base-dists-beta-quantile';

/** A share with its 95% interval. */
export interface Proportion {
  count: number;
  of: number;
  share: number;
  low: number;
  high: number;
}

/** The exact (Clopper-Pearson) interval. Null when there is nothing to take a share of. */
export function clopperPearson(count: number, of: number): Proportion | null {
  if (of === 0) return null;
  return {
    count,
    of,
    share: count / of,
    low: count === 0 ? 0 : betaQuantile(0.025, count, of - count + 1),
    high: count === of ? 1 : betaQuantile(0.975, count + 1, of - count),
  };
}

/** How far one share lies above another, with an interval built from their own (Newcombe's square-and-add). */
export function excessOf(first: Proportion, second: Proportion): { estimate: number; low: number; high: number } {
  const estimate = first.share - second.share;
  return {
    estimate,
    low: estimate - Math.hypot(first.share - first.low, second.high - second.share),
    high: estimate + Math.hypot(first.high - first.share, second.share - second.low),
  };
}
