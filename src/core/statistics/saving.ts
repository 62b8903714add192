import tQuantile from '@stdlib/stats-base-dists-t-quantile';

/** With fewer held-out dispatches the interval does not keep its 95%. */
export const LEAST_HELD_OUT = 30;
/** People look again after every few dispatches. At three standard errors, about 1 in 20 of them is ever misled. */
const DECISIVE_Z = 3;

export interface CostSums {
  count: number;
  usd: number;
  /** The sum of each dispatch's cost squared. */
  squares: number;
}

/** All that the estimate needs of an arm, so that SQL can sum it. */
export type ArmSums = Record<'accepted' | 'rejected', CostSums>;

export interface Ratio {
  count: number;
  /** All cost over the number accepted. */
  value: number;
  variance: number;
}

export interface Interval {
  estimate: number;
  low: number;
  high: number;
}

export interface SavingEstimate {
  verdict: 'saves' | 'costs more' | "can't tell yet";
  /** The share of the holdout's cost per accepted dispatch that routing saves, with its 95% interval. */
  saving: Interval | null;
  /** Further dispatches, in both arms, that a verdict needs if the figures hold. Null once there is one, or if no number would do. */
  moreNeeded: number | null;
}

export function armSums(dispatches: readonly { usd: number; accepted: boolean }[]): ArmSums {
  const sums = { accepted: { count: 0, usd: 0, squares: 0 }, rejected: { count: 0, usd: 0, squares: 0 } };
  for (const { usd, accepted } of dispatches) {
    const side = accepted ? sums.accepted : sums.rejected;
    side.count++;
    side.usd += usd;
    side.squares += usd ** 2;
  }
  return sums;
}

/** Cost per accepted dispatch, with its jackknife variance. Null with fewer than two accepted. */
export function costPerAccepted({ accepted, rejected }: ArmSums): Ratio | null {
  if (accepted.count < 2) return null;
  const count = accepted.count + rejected.count;
  const usd = accepted.usd + rejected.usd;
  // Leaving a dispatch out gives (usd - its cost) / divisor, and the divisor depends only on whether it was accepted.
  const sides = [
    { ...accepted, divisor: accepted.count - 1 },
    { ...rejected, divisor: accepted.count },
  ]
    .filter((side) => side.count > 0)
    .map((side) => ({
      count: side.count,
      mean: (usd - side.usd / side.count) / side.divisor,
      spread: Math.max(0, side.squares - side.usd ** 2 / side.count) / side.divisor ** 2,
    }));
  const mean = sides.reduce((total, side) => total + side.count * side.mean, 0) / count;
  const spread = sides.reduce((total, side) => total + side.spread + side.count * (side.mean - mean) ** 2, 0);
  return { count, value: usd / accepted.count, variance: ((count - 1) / count) * spread };
}

/** Fieller's 95% interval for `1 - routed / holdout`. It is null where unbounded: the holdout's cost may be zero. */
export function fieller(routed: Ratio, holdout: Ratio): { df: number; t: number; z: number; saving: Interval | null } {
  const { value: a, variance: v } = routed;
  const { value: b, variance: w } = holdout;
  const u = (a / b) ** 2 * w;
  // With no spread at all, the interval is a point whatever the degrees of freedom.
  const df = (v + u) ** 2 / (v ** 2 / (routed.count - 1) + u ** 2 / (holdout.count - 1)) || holdout.count - 1;
  const t = tQuantile(0.975, df);
  const z = Math.abs(b - a) > b * 1e-9 ? (b - a) / Math.sqrt(v + w) : 0;
  const lead = b ** 2 - t ** 2 * w;
  if (lead <= 0) return { df, t, z, saving: null };
  const root = Math.sqrt(Math.max(0, (a * b) ** 2 - lead * (a ** 2 - t ** 2 * v)));
  const [least, most] = [Math.max(0, (a * b - root) / lead), (a * b + root) / lead];
  return { df, t, z, saving: { estimate: 1 - a / b, low: 1 - most, high: 1 - least } };
}

export function estimateSaving(routed: ArmSums, holdout: ArmSums, holdoutShare: number): SavingEstimate {
  const [a, b] = [costPerAccepted(routed), costPerAccepted(holdout)];
  const shortfall = LEAST_HELD_OUT - holdout.accepted.count - holdout.rejected.count;
  const verdict = "can't tell yet";
  if (shortfall > 0) return { verdict, saving: null, moreNeeded: Math.ceil(shortfall / holdoutShare) };
  if (!a || !b) return { verdict, saving: null, moreNeeded: null };

  const { z, saving } = fieller(a, b);
  if (saving && Math.abs(z) > DECISIVE_Z) return { verdict: z > 0 ? 'saves' : 'costs more', saving, moreNeeded: null };
  const more = Math.max(1, (a.count + b.count) * ((DECISIVE_Z / z) ** 2 - 1));
  const step = 10 ** Math.max(0, Math.floor(Math.log10(more)) - 1);
  return { verdict, saving, moreNeeded: Number.isFinite(more) ? Math.ceil(more / step) * step : null };
}
