/** A sample drawn evenly, without replacement, from the items that a screen let through. */
export interface MissSample {
  unflagged: number;
  sampled: number;
  /** Sampled items that turned out bad. */
  bad: number;
}

export interface MissBound {
  /** The most bad items that the unflagged can hold, at 95% confidence. */
  missed: number;
  /** The same, less those that the sample found. */
  hidden: number;
}

/** The chance, one in this many, that the bound is too low. */
const RISK = 20;
/** Well above the rounding error of the sums of logarithms. */
const TOO_CLOSE = 1e-6;

/** The exact hypergeometric bound: the largest number of bad items that makes so clean a sample likelier than 5%. */
export function missBound(sample: MissSample): MissBound {
  const { unflagged, sampled, bad } = sample;
  const logFactorials = new Float64Array(unflagged + 1);
  for (let n = 2; n <= unflagged; n++) logFactorials[n] = (logFactorials[n - 1] as number) + Math.log(n);
  const logChoose = (n: number, k: number): number =>
    k > n ? -Infinity : (logFactorials[n] as number) - (logFactorials[k] as number) - (logFactorials[n - k] as number);

  const isPlausible = (missed: number): boolean => {
    let chance = 0;
    for (let found = 0; found <= bad; found++) {
      const ways = logChoose(missed, found) + logChoose(unflagged - missed, sampled - found);
      chance += Math.exp(ways - logChoose(unflagged, sampled));
    }
    return Math.abs(chance * RISK - 1) < TOO_CLOSE ? isExactlyPlausible(sample, missed) : chance * RISK > 1;
  };
  const missed = firstWhere(bad + 1, unflagged - sampled + bad + 1, (each) => !isPlausible(each)) - 1;
  return { missed, hidden: missed - bad };
}

/** The least share of all bad items that the screen caught. Null when there may be none to catch. */
export function recallAtLeast(confirmed: number, { missed }: MissBound): number | null {
  return confirmed + missed === 0 ? null : confirmed / (confirmed + missed);
}

/** A sample size that brings `hidden` down to `target`, if bad items keep turning up at the same rate. */
export function sampleToReach({ unflagged, sampled, bad }: MissSample, target: number): number {
  const rate = sampled === 0 ? 0 : bad / sampled;
  const reaches = (size: number): boolean =>
    missBound({ unflagged, sampled: size, bad: Math.round(rate * size) }).hidden <= target;
  return firstWhere(sampled + 1, unflagged, reaches);
}

/** Bisects for the first whole number that passes. `high` is taken to pass. */
function firstWhere(low: number, high: number, passes: (value: number) => boolean): number {
  if (low >= high) return high;
  const middle = Math.floor((low + high) / 2);
  return passes(middle) ? firstWhere(low, middle, passes) : firstWhere(middle + 1, high, passes);
}

/** Whole numbers settle an exact tie with 5%, which small tables do reach. */
function isExactlyPlausible({ unflagged, sampled, bad }: MissSample, missed: number): boolean {
  // The chance is the same with the two counts swapped, and the smaller draw is the cheaper.
  const [drawn, marked] = [Math.min(sampled, missed), Math.max(sampled, missed)];
  let ways = 0n;
  for (let found = 0; found <= bad; found++) ways += choose(marked, found) * choose(unflagged - marked, drawn - found);
  return BigInt(RISK) * ways > choose(unflagged, drawn);
}

function choose(n: number, k: number): bigint {
  if (k > n) return 0n;
  let ways = 1n;
  for (let step = 1; step <= Math.min(k, n - k); step++) ways = (ways * BigInt(n - step + 1)) / BigInt(step);
  return ways;
}
