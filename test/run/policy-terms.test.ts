import { expect, it } from 'vitest';
import { project, story } from './support.js';

it("holds a run to the policy's guard", async () => {
  const cheap = "items.forEach(fix); fs.writeFileSync('state.txt', again ? 'fine' : 'broken'); report();";
  const box = project({
    size: 1,
    files: { 'state.txt': 'fine' },
    workers: { cheap },
    policy: { guard: 'grep -q fine state.txt' },
  });
  expect(story((await box.waybill(['run', 'work.yaml', '--json'])).json())).toEqual([
    'cheap first refuted',
    'cheap retry accepted',
  ]);
});

it.each([
  ['workers', 'refuted'],
  ['off', 'accepted'],
])('with inspect: %s, a run that empties its item is %s', async (inspect, verdict) => {
  const workers = { cheap: "fs.writeFileSync(items[0], ''); report();" };
  const box = project({ size: 1, contract: { check: '! grep -q old "$ITEM"' }, workers, policy: { inspect } });
  expect((await box.waybill(['run', 'work.yaml', '--json'])).json().verdict).toBe(verdict);
});
