import { describe, expect, it } from 'vitest';
import { buildSavings } from '../../src/insight/savings/savings.js';
import { scopeOf } from '../../src/insight/scope.js';
import { recordAftermath } from '../../src/ledger/aftermaths.js';
import { recordResponses } from '../../src/ledger/responses.js';
import { attempts, recordDispatch } from '../../src/ledger/writable.js';
import { history, OPUS } from '../support/claude-logs.js';

/** Opus bills $25 for a million output tokens. */
const costing = (key, usd, model = OPUS) => ({
  key,
  model,
  at: Date.now(),
  tokens: { input: 0, output: Math.round(usd * 40_000), cacheWrite5m: 0, cacheWrite1h: 0, cacheRead: 0 },
});

function books() {
  const box = history();
  const { ledger } = box;
  /** `tries` are `[worker, usd, reason]`. */
  const add = (arm, tries, more = {}) => {
    const gate = {
      source: 'hook',
      mode: 'enforce',
      action: 'atMost',
      rule: 'down',
      checkable: true,
      modelAsked: 'opus',
    };
    const row = {
      ...gate,
      arm,
      holdoutShare: arm && 0.2,
      modelChosen: tries[0][0],
      verdict: 'accepted',
      next: 'none',
      ...more,
    };
    const dispatchId = recordDispatch(ledger, row, null);
    for (const [index, [worker, usd, reason = index ? 'escalation' : 'first']] of tries.entries()) {
      const attemptId = attempts.insert(ledger, {
        dispatchId,
        worker,
        modelChosen: worker,
        reason,
        startedAt: 1,
        endedAt: 2,
      });
      if (usd !== null) recordResponses(ledger, [costing(`r${attemptId}`, usd)], { dispatchId, attemptId });
    }
    return dispatchId;
  };
  return Object.assign(box, {
    add,
    times: (amount, ...dispatch) => ledger.transaction(() => Array.from({ length: amount }, () => add(...dispatch))),
    rules: (options = {}) => buildSavings(ledger, box.prices(), scopeOf(options)).rules,
    text: async () => (await box.waybill(['savings'])).stdout.replace(/\s+/g, ' '),
  });
}

const REFUTED = { verdict: 'refuted', next: 'person' };

it('gives the worked example its interval, from the ledger', async () => {
  const box = books();
  for (const usd of [1, 1, 2, 1, 1]) box.times(10, 'routed', [['haiku', usd]]);
  box.times(
    10,
    'routed',
    [
      ['haiku', 1],
      ['haiku', 1, 'send-back'],
      ['opus', 4],
    ],
    REFUTED,
  );
  for (const usd of [3, 2, 4, 2]) box.times(10, 'holdout', [['opus', usd]]);
  box.times(10, 'holdout', [['opus', 9]], { verdict: 'abandoned' });

  expect((await box.waybill(['savings', '--json'])).json().rules).toMatchObject([
    {
      verdict: "can't tell yet",
      saving: { estimate: expect.closeTo(0.52, 4), low: expect.closeTo(0.2223, 4), high: expect.closeTo(0.7096, 4) },
      routed: { costPerAcceptedUsd: expect.closeTo(2.4), accepted: { count: 50, of: 60 } },
      holdout: { costPerAcceptedUsd: expect.closeTo(5), accepted: { count: 40, of: 50 } },
      rungs: [
        { rung: 'haiku', passed: { count: 50, of: 60 }, meanUsd: expect.closeTo(80 / 60), belowBreakEven: false },
        { rung: 'opus', passed: { count: 0, of: 10 }, meanUsd: expect.closeTo(4) },
      ],
    },
  ]);
  expect(await box.text()).toMatch(
    /52% per accepted dispatch \(95% interval 22% to 71%\).*about 10 more dispatches.*Accepted 83% .* 80% /,
  );
});

it('says that cheap tries which Opus redoes cost more, and names the rung', async () => {
  const box = books();
  box.times(30, 'routed', [['haiku', 1]]);
  box.times(90, 'routed', [
    ['haiku', 1],
    ['opus', 2],
  ]);
  box.times(30, 'holdout', [['opus', 2]]);
  expect(await box.text()).toMatch(
    /down: costs more .*costs 25% more.*haiku looks below break-even: a try costs \$1.00 and avoids about \$0.50/,
  );
});

describe('with no holdout', () => {
  it('gives no saving, only how to get one, and still warns of a losing rung', async () => {
    const box = books();
    box.times(10, null, [['haiku', 1]]);
    box.times(30, null, [
      ['haiku', 1],
      ['opus', 2],
    ]);
    expect(box.rules()).toMatchObject([{ verdict: 'no holdout', saving: null, holdout: null }]);
    expect(await box.text()).toMatch(/haiku looks below break-even.*`holdout: 0.2`/);
  });

  it('credits nothing to work that was always going to be cheap, or that was only observed', async () => {
    const box = books();
    box.add(null, [['haiku', 1]], { modelAsked: 'haiku' });
    box.add(null, [['haiku', 1]], { mode: 'observe' });
    expect(box.rules()).toEqual([]);
    expect(await box.text()).toContain('no saving to measure');
  });
});

it('compares whole deliveries where there is no check, and says so', async () => {
  const box = books();
  box.times(3, 'routed', [['haiku', 1]], { checkable: false, verdict: 'unverified' });
  box.add('routed', [['haiku', 3]], { checkable: false, verdict: 'incomplete' });
  box.add('routed', [['haiku', 3]], { verdict: 'unverified' });
  expect(box.rules()).toMatchObject([
    { basis: 'accepted', routed: { accepted: { count: 0, of: 1 }, costPerAcceptedUsd: null } },
    { basis: 'delivered', routed: { costPerAcceptedUsd: expect.closeTo(2) }, moreNeeded: 150 },
  ]);
  expect(await box.text()).toContain('cost per whole delivery');
});

it('never mixes holdout shares, front doors or periods', () => {
  const box = books();
  for (const more of [{}, { holdoutShare: 0.5 }, { source: 'run' }]) box.add('routed', [['haiku', 1]], more);
  expect(box.rules()).toHaveLength(3);
  expect(box.rules({ until: '2020-01-01' })).toEqual([]);
});

it('shows open and unpriced dispatches, and charges an escalation that nobody took up', () => {
  const box = books();
  box.add('routed', [['haiku', 1]]);
  box.add('routed', [['haiku', 5]], { verdict: 'refuted', next: 'escalate' });
  box.add('routed', [['haiku', 2]], { verdict: 'refuted', next: 'escalate', startedAt: Date.now() - 2 * 86_400_000 });
  box.add('routed', [
    ['haiku', 7],
    ['opus', null],
  ]);
  const [{ routed, rungs }] = box.rules();
  expect(routed).toMatchObject({
    dispatches: 4,
    open: 1,
    unpriced: 1,
    accepted: { count: 2, of: 3 },
    costPerAcceptedUsd: expect.closeTo(3),
    unobservable: 3,
  });
  expect(rungs).toMatchObject([{ passed: { count: 1, of: 2 } }]);
});

it('withholds a saving when the dear dispatches may be the unpriced ones', () => {
  const box = books();
  box.times(100, 'routed', [['haiku', 1]]);
  box.times(30, 'holdout', [['opus', 2]]);
  expect(box.rules()[0].verdict).toBe('saves');
  box.times(20, 'routed', [
    ['haiku', 1],
    ['opus', null],
  ]);
  expect(box.rules()[0]).toMatchObject({ verdict: "can't tell yet", saving: null, tooManyLeftOut: true });
});

it('charges linked redos to the first arm, and gives their excess over the holdout', () => {
  const box = books();
  const { add, ledger } = box;
  const found = (dispatchId, kind, more) => recordAftermath(ledger, { dispatchId, kind, at: Date.now(), ...more });
  const [first, again] = [add('routed', [['haiku', 1]], { verdict: 'incomplete' }), add('holdout', [['opus', 4]])];
  found(first, 're-dispatch', { byDispatch: again });
  recordResponses(ledger, [costing('own turn', 2)], {});
  found(add('routed', [['haiku', 1]]), 'overwrite', { responses: ['own turn'] });
  found(add('routed', [['haiku', 1]]), 'similar-prompt', { byDispatch: add(null, [['opus', 50]]) });
  found(add('holdout', [['opus', 3]]), 'none');
  expect(box.rules()).toMatchObject([
    {
      routed: { costUsd: expect.closeTo(9), accepted: { count: 3, of: 3 }, redone: { count: 2, of: 3 } },
      holdout: { dispatches: 1, costUsd: expect.closeTo(3) },
      excessRedone: { estimate: expect.closeTo(2 / 3) },
    },
  ]);
});
