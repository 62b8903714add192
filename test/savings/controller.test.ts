import { expect, it } from 'vitest';
import { buildSavings } from '../../src/insight/savings/savings.js';
import { scopeOf } from '../../src/insight/scope.js';
import { recordResponses } from '../../src/ledger/responses.js';
import { windowArms } from '../../src/ledger/window-arms.js';
import { attempts, recordDispatch } from '../../src/ledger/writable.js';
import { assistant, history, OPUS, START, user } from '../support/claude-logs.js';

const second = (count) => START + count * 1000;
/** Opus bills $25 for a million output tokens. */
const tokensFor = (usd) => Math.round(usd * 40_000);

function books() {
  const box = history();
  return Object.assign(box, {
    /** `turns` are the controller's costs, by second. */
    converse(session, turns) {
      const lines = Object.entries(turns).map(([at, usd]) =>
        assistant(`${session}-${at}`, { at: second(at), output: tokensFor(usd) }),
      );
      box.log(
        `${session}.jsonl`,
        [user('Go.'), ...lines].map((line) => ({ ...line, sessionId: session })),
      );
    },
    async savings(options = {}) {
      await box.report();
      return buildSavings(box.ledger, box.prices(), scopeOf(options));
    },
  });
}

/** A try on Haiku that ends at second 10, and one on Opus from second 21 to 30. Each costs $1. */
function escalated({ ledger }, session) {
  const gate = { source: 'hook', mode: 'enforce', action: 'atMost', rule: 'down', checkable: true, modelAsked: 'opus' };
  const end = { modelChosen: 'haiku', verdict: 'accepted', next: 'none' };
  const dispatchId = recordDispatch(ledger, { ...gate, ...end, host: 'claude-code', session, startedAt: START }, null);
  for (const [worker, reason, from, until] of [
    ['haiku', 'first', 1, 10],
    ['opus', 'escalation', 21, 30],
  ]) {
    const times = { startedAt: second(from), endedAt: second(until) };
    const attemptId = attempts.insert(ledger, { dispatchId, worker, modelChosen: worker, reason, ...times });
    const tokens = { input: 0, output: tokensFor(1), cacheWrite5m: 0, cacheWrite1h: 0, cacheRead: 0 };
    recordResponses(ledger, [{ key: `r${attemptId}`, model: OPUS, at: START, tokens }], { dispatchId, attemptId });
  }
}

it.each([
  ['in the foreground', { 0: 8, 20: 2, 31: 16 }, 2],
  ['in the background', { 0: 8, 20: 2, 22: 4, 31: 16 }, 6],
  ['that the host made by itself', { 0: 8, 31: 16 }, 0],
])("charges an escalation %s only the controller's turns that it added", async (_, turns, usd) => {
  const box = books();
  box.converse('s1', turns);
  escalated(box, 's1');
  const [{ routed, rungs }] = (await box.savings()).rules;
  expect(routed).toMatchObject({
    escalationTurnsUsd: expect.closeTo(usd),
    costUsd: expect.closeTo(2 + usd),
    unchargedEscalations: 0,
  });
  expect(rungs).toMatchObject([{ meanUsd: expect.closeTo(1 + usd) }, { meanUsd: expect.closeTo(1) }]);
});

it('follows a log that grows, and a price that changes, on one connection', async () => {
  const box = books();
  const charged = async () => (await box.savings()).rules[0].routed.escalationTurnsUsd;
  escalated(box, 's1');
  box.converse('s1', { 0: 8 });
  expect((await box.savings()).rules[0].routed.unchargedEscalations).toBe(1);
  box.converse('s1', { 0: 8, 20: 2 });
  expect(await charged()).toBeCloseTo(2);
  box.converse('s1', { 0: 8, 20: 2, 22: 4 });
  expect(await charged()).toBeCloseTo(6);
  box.write({ [`${box.state}/prices.yaml`]: `models: { ${OPUS}: { input: 1, output: 50 } }` });
  expect(await charged()).toBeCloseTo(12);
});

it('shares a turn among the dispatches that it sent up, and names those with no log', async () => {
  const box = books();
  box.converse('s1', { 0: 8, 20: 2, 31: 16 });
  for (const session of ['s1', 's1', 'gone']) escalated(box, session);
  const { rules } = await box.savings({ host: 'claude-code' });
  expect(rules).toMatchObject([
    { routed: { dispatches: 3, escalationTurnsUsd: expect.closeTo(2), unchargedEscalations: 1 } },
  ]);
  expect((await box.savings({ host: 'codex' })).rules).toEqual([]);
  expect((await box.waybill(['savings'])).stdout).toMatch(/turns on 1 escalation are in no log/);
});

it('compares conversations from when they reached the window, unless many have no log', async () => {
  const box = books();
  const reach = (session, arm) =>
    windowArms.insert(box.ledger, {
      session,
      arm,
      project: '/code/shop',
      reachedAt: second(10),
      holdoutShare: 0.5,
      windowTokens: 250_000,
      formerTokens: 400_000,
    });
  for (let index = 0; index < 30; index++) {
    box.converse(`low${index}`, { 0: 50, 20: 2 + (index % 3) });
    box.converse(`held${index}`, { 0: 1, 20: 3 + (index % 3) });
    reach(`low${index}`, 'routed');
    reach(`held${index}`, 'holdout');
  }
  box.converse('short', { 0: 99 });
  expect((await box.savings()).windows).toMatchObject([
    {
      verdict: 'saves',
      saving: { estimate: expect.closeTo(0.25) },
      routed: { conversations: 30, costPerConversationUsd: expect.closeTo(3) },
      holdout: { conversations: 30, costPerConversationUsd: expect.closeTo(4) },
    },
  ]);
  const { stdout } = await box.waybill(['savings']);
  expect(stdout).toContain('The window: saves (250k against 400k, 50% held out)');
  expect((await box.savings({ host: 'codex' })).windows).toEqual([]);

  for (let index = 0; index < 4; index++) reach(`gone${index}`, 'routed');
  expect((await box.savings()).windows).toMatchObject([
    { saving: null, tooManyLeftOut: true, routed: { unpriced: 4 } },
  ]);
});
