import { describe, expect, it } from 'vitest';
import { agreement } from './agreement.js';
import { missBound, recallAtLeast, sampleToReach } from './miss-bound.js';
import { clopperPearson } from './proportion.js';
import { seededRandom } from './random.js';

const near = (value) => (value === null ? null : expect.closeTo(value, 4));

describe('clopperPearson', () => {
  it.each([
    [0, 84, 0, 0.043],
    [3, 220, 0.0028, 0.0393],
    [12, 84, 0.0761, 0.2362],
    [84, 84, 0.957, 1],
  ])('%i of %i', (count, of, low, high) => {
    expect(clopperPearson(count, of)).toMatchObject({ low: near(low), high: near(high) });
  });

  it('has no share of nothing', () => expect(clopperPearson(0, 0)).toBeNull());
});

describe('missBound', () => {
  it.each([
    [1000, 59, 0, 40, 48, 48, 0.4545],
    [1000, 100, 2, 40, 59, 57, 0.404],
    [200, 30, 1, 12, 28, 27, 0.3],
    [40, 10, 0, 5, 9, 9, 0.3571],
    [50, 50, 3, 9, 3, 0, 0.75],
    [20, 19, 0, 4, 0, 0, 1],
    [100, 0, 0, 10, 100, 100, 0.0909],
  ])('%i unflagged, %i sampled, %i bad', (unflagged, sampled, bad, confirmed, missed, hidden, recall) => {
    const bound = missBound({ unflagged, sampled, bad });
    expect(bound).toEqual({ missed, hidden });
    expect(recallAtLeast(confirmed, bound)).toEqual(near(recall));
  });

  it('covers at least 95% of all samples, for every true number of misses', () => {
    const choose = (n, k) => (k === 0 ? 1 : (choose(n - 1, k - 1) * n) / k);
    const [unflagged, sampled] = [40, 12];
    for (let missed = 0; missed <= unflagged; missed++) {
      let covered = 0;
      for (let bad = 0; bad <= sampled; bad++) {
        if (missBound({ unflagged, sampled, bad }).missed < missed) continue;
        covered += (choose(missed, bad) * choose(unflagged - missed, sampled - bad)) / choose(unflagged, sampled);
      }
      expect(covered).toBeGreaterThanOrEqual(0.95 - 1e-12);
    }
  });

  it('finds the least sample that reaches a target', () => {
    const size = sampleToReach({ unflagged: 100_000, sampled: 60, bad: 0 }, 24);
    const hidden = (sampled) => missBound({ unflagged: 100_000, sampled, bad: 0 }).hidden;
    expect([hidden(size - 1), hidden(size)]).toEqual([25, 24]);
  });
});

describe('agreement', () => {
  it.each([
    [40, 10, 5, 45, 0.85, 0.7, 0.7007, 0.2, 0.1003, 0.3372],
    [90, 5, 5, 0, 0.9, -0.0526, 0.8895, 0.0526, 0.0173, 0.1186],
    [80, 20, 0, 0, 0.8, 0, 0.7561, 0.2, 0.1267, 0.2918],
    [50, 0, 0, 0, 1, null, 1, 0, 0, 0.0711],
  ])('%i, %i, %i, %i', (both, firstOnly, secondOnly, neither, share, kappa, ac1, overClaim, low, high) => {
    expect(agreement({ both, firstOnly, secondOnly, neither })).toEqual({
      share: near(share),
      kappa: near(kappa),
      ac1: near(ac1),
    });
    expect(clopperPearson(firstOnly, both + firstOnly)).toMatchObject({
      share: near(overClaim),
      low: near(low),
      high: near(high),
    });
  });
});

describe('seededRandom', () => {
  const values = [0, 1, 2, 3, 4];

  it('repeats for a seed, and never draws a value twice', () => {
    expect(seededRandom(7).sample(values)).toEqual(seededRandom(7).sample(values));
    expect(seededRandom(7).sample(values, 9).sort()).toEqual(values);
  });

  it('draws evenly across neighbouring seeds', () => {
    const times = values.map(() => 0);
    for (let seed = 0; seed < 5000; seed++) times[seededRandom(seed).sample(values, 1)[0]]++;
    for (const each of times) expect(Math.abs(each - 1000)).toBeLessThan(100);
  });
});
