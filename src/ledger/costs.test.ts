import fc from 'fast-check';
import { expect, it } from 'vitest';
import { scratch } from '../../test/support/scratch.js';
import { noTokens } from '../core/usage.js';
import { dispatchCost, dispatchSpendSince } from './costs.js';
import { Ledger } from './ledger.js';
import { loadPrices } from './prices/prices.js';
import { recordResponses } from './responses.js';
import { attempts, recordDispatch } from './writable.js';

const at = Date.UTC(2026, 11, 1, 12);
const response = (key, output, more = {}) => ({
  key,
  model: 'claude-haiku-4-5',
  at,
  tokens: { ...noTokens(), output },
  ...more,
});

function open() {
  const ledger = new Ledger(scratch().state);
  const dispatchId = recordDispatch(ledger, { source: 'hook' }, null);
  const attempt = (row = {}) => ({
    dispatchId,
    attemptId: attempts.insert(ledger, { dispatchId, reason: 'first', startedAt: at, endedAt: at, ...row }),
  });
  const prices = loadPrices(ledger.home);
  return { ledger, attempt, prices, cost: () => dispatchCost(ledger, prices, dispatchId) };
}

it('gives a later attempt only the responses that are new in the whole log', () => {
  const { ledger, attempt, cost } = open();
  recordResponses(ledger, [response('a', 1e6)], attempt());
  recordResponses(ledger, [response('a', 1e6), response('b', 2e6)], attempt());
  expect([...cost().attempts.values()].map(({ costUsd }) => costUsd)).toEqual([5, 10]);
  expect(cost()).toMatchObject({ costUsd: 15, tokens: { output: 3e6 }, models: ['claude-haiku-4-5'] });
});

it('keeps the fullest usage of a response that is logged three times', () => {
  const { ledger, attempt, cost } = open();
  recordResponses(ledger, [response('a', 9), response('a', 159), response('a', 9)], attempt());
  expect(cost().tokens.output).toBe(159);
});

it('tells unknown and unpriced usage from none', () => {
  const { ledger, attempt, cost } = open();
  expect(cost()).toMatchObject({ tokens: null, costUsd: null });
  recordResponses(ledger, [], attempt());
  expect(cost().costUsd).toBe(0);
  recordResponses(ledger, [response('a', 1e6)], attempt());
  attempt({ verdict: 'abandoned' });
  expect(cost().costUsd).toBe(5);
  const silent = attempt();
  expect(cost()).toMatchObject({ costUsd: null, pricedUsd: 5 });
  recordResponses(ledger, [response('b', 1e6, { model: 'mystery-1' })], silent);
  expect(cost()).toMatchObject({ costUsd: null, pricedUsd: 5, tokens: { output: 2e6 } });
});

it('sums what dispatches spent since a time, and not what controllers did', () => {
  const { ledger, attempt, prices } = open();
  recordResponses(ledger, [response('old', 1e6, { at: at - 1 }), response('new', 2e6)], attempt());
  recordResponses(ledger, [response('own', 4e6)], { threadId: 1 });
  expect(dispatchSpendSince(ledger, prices, at)).toBe(10);
});

it('keeps the sums equal to the responses through any order of records', () => {
  const { ledger } = open();
  const step = fc.record({
    key: fc.nat(400),
    output: fc.nat(50),
    minutes: fc.nat(3000),
    threadId: fc.nat(2),
    attemptId: fc.nat(2),
  });
  for (const { key, output, minutes, ...owner } of fc.sample(step, { seed: 3, numRuns: 1500 })) {
    const dispatchId = owner.attemptId ? 'd' : undefined;
    recordResponses(ledger, [response(`${key}`, output, { at: at + minutes * 60_000 })], { ...owner, dispatchId });
  }
  ledger.run('DELETE FROM responses WHERE key IN (SELECT key FROM responseFacts WHERE output < 20)');
  const sums = (table) =>
    ledger.all(`SELECT dispatchId, attemptId, threadId, tariffId, sum(requests), sum(output) FROM ${table}
      WHERE tariffId GROUP BY 1, 2, 3, 4`);
  expect(sums('spend').length).toBeGreaterThan(10);
  expect(sums('spend')).toEqual(sums('responseFacts'));
});
