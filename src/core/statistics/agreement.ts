/** How two raters' yes-or-no labels fell. */
export interface LabelCounts {
  both: number;
  firstOnly: number;
  secondOnly: number;
  neither: number;
}

export interface Agreement {
  share: number;
  /** Cohen's kappa. Null when both raters gave one label throughout. */
  kappa: number | null;
  /** Gwet's AC1, which stays meaningful when one label is rare. */
  ac1: number;
}

/** Null when nothing was labelled. */
export function agreement({ both, firstOnly, secondOnly, neither }: LabelCounts): Agreement | null {
  const total = both + firstOnly + secondOnly + neither;
  if (total === 0) return null;
  const share = (both + neither) / total;
  const first = (both + firstOnly) / total;
  const second = (both + secondOnly) / total;
  const mean = (first + second) / 2;
  const beyond = (chance: number): number => (share - chance) / (1 - chance);
  const byChance = first * second + (1 - first) * (1 - second);
  return { share, kappa: byChance === 1 ? null : beyond(byChance), ac1: beyond(2 * mean * (1 - mean)) };
}
