import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { clopperPearson, excessOf } from './proportion.js';
import { armSums, costPerAccepted, estimateSaving, fieller } from './saving.js';

const arm = (costs, accepted, times = 1) =>
  armSums(Array.from({ length: times }, () => costs.map((usd, i) => ({ usd, accepted: accepted[i] === 1 }))).flat());
const routed = (times) => arm([1, 1, 2, 1, 6, 1], [1, 1, 1, 1, 0, 1], times);
const holdout = (times) => arm([3, 2, 4, 9, 2], [1, 1, 1, 0, 1], times);
const near = (values, digits) =>
  Object.fromEntries(Object.entries(values).map(([key, value]) => [key, expect.closeTo(value, digits)]));

describe('the interval', () => {
  it('is unbounded on eleven dispatches', () => {
    const [a, b] = [costPerAccepted(routed(1)), costPerAccepted(holdout(1))];
    expect([a, b]).toMatchObject([
      near({ value: 2.4, variance: 1.604167 }, 6),
      near({ value: 5, variance: 6.004444 }, 6),
    ]);
    expect(fieller(a, b)).toMatchObject({ ...near({ df: 8.9874, t: 2.2626 }, 4), saving: null });
  });

  it('excludes zero on ten times as many, which is not yet a verdict', () => {
    const [a, b] = [costPerAccepted(routed(10)), costPerAccepted(holdout(10))];
    expect([a, b]).toMatchObject([near({ variance: 0.174354 }, 6), near({ variance: 0.644252 }, 6)]);
    const saving = near({ estimate: 0.52, low: 0.2223, high: 0.7096 }, 4);
    expect(fieller(a, b)).toEqual({ ...near({ df: 107.9835, t: 1.9822, z: 2.8737 }, 4), saving });
    expect(estimateSaving(routed(10), holdout(10), 0.2)).toEqual({ verdict: "can't tell yet", saving, moreNeeded: 10 });
  });

  it('has the variance that leaving each dispatch out in turn gives', () => {
    const dispatch = fc.record({
      usd: fc.integer({ min: 0, max: 9999 }).map((cents) => cents / 100),
      accepted: fc.boolean(),
    });
    const property = fc.property(fc.array(dispatch, { minLength: 3, maxLength: 40 }), (all) => {
      fc.pre(all.filter(({ accepted }) => accepted).length >= 2);
      const ratios = all.map((_, left) => {
        const rest = all.toSpliced(left, 1);
        return rest.reduce((sum, { usd }) => sum + usd, 0) / rest.filter(({ accepted }) => accepted).length;
      });
      const mean = ratios.reduce((sum, each) => sum + each) / all.length;
      const variance = ((all.length - 1) / all.length) * ratios.reduce((sum, each) => sum + (each - mean) ** 2, 0);
      expect(costPerAccepted(armSums(all)).variance).toBeCloseTo(variance, 6);
    });
    fc.assert(property, { seed: 1 });
  });
});

describe('the verdict', () => {
  it('comes after as many more dispatches as were asked for, in either direction', () => {
    expect(estimateSaving(routed(11), holdout(11), 0.2)).toMatchObject({ verdict: 'saves', moreNeeded: null });
    expect(estimateSaving(holdout(11), routed(11), 0.2).verdict).toBe('costs more');
  });

  it('gives no figure below 30 held out, or with one accepted in an arm', () => {
    expect(estimateSaving(routed(99), holdout(5), 0.2)).toEqual({
      verdict: "can't tell yet",
      saving: null,
      moreNeeded: 25,
    });
    expect(estimateSaving(arm([1, 1, 1], [1, 0, 0]), holdout(10), 0.2).saving).toBeNull();
  });

  it('stands costs that never vary, equal arms and free work', () => {
    const flat = (usd) => arm([usd], [1], 40);
    expect(estimateSaving(flat(0.1), flat(0.4), 0.2)).toMatchObject({
      verdict: 'saves',
      saving: near({ low: 0.75, high: 0.75 }, 5),
    });
    expect(estimateSaving(arm([0.1], [1], 170), flat(0.1), 0.2)).toMatchObject({
      verdict: "can't tell yet",
      moreNeeded: null,
    });
    expect(estimateSaving(flat(0), flat(0), 0.2)).toEqual({
      verdict: "can't tell yet",
      saving: null,
      moreNeeded: null,
    });
  });
});

it('gives an excess whose interval holds zero only while the shares are close', () => {
  const [none, many] = [clopperPearson(0, 84), clopperPearson(12, 84)];
  expect([none, many, clopperPearson(3, 220)]).toMatchObject([
    near({ low: 0, high: 0.043 }, 4),
    near({ low: 0.0761, high: 0.2362 }, 4),
    near({ low: 0.0028, high: 0.0393 }, 4),
  ]);
  expect(excessOf(many, none)).toEqual(near({ estimate: 0.1429, low: 0.0635, high: 0.2362 }, 3));
  expect(excessOf(clopperPearson(3, 220), none).low).toBeLessThan(0);
});
