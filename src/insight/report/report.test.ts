import { expect, it } from 'vitest';
import { history } from '../../../test/support/claude-logs.js';
import { noTokens } from '../../core/usage.js';
import { dispatchCost } from '../../ledger/costs.js';
import { recordResponses } from '../../ledger/responses.js';
import { attempts, recordDispatch } from '../../ledger/writable.js';
import { fullSections } from '../../views/report/full.js';

const [SONNET, HAIKU, OPUS, OTHER] = ['claude-sonnet-4-6', 'claude-haiku-4-5', 'claude-opus-4-8', 'gpt-5.5'];
const OUTPUT_PRICE = { [SONNET]: 15, [HAIKU]: 5, [OPUS]: 25, [OTHER]: 30 };
const IN_WEEK = Date.parse('2026-09-24');

/** One practitioner's published dispatch figures for 2026-09-21 to 09-27, as rows. */
function publishedWeek() {
  const box = history();
  const { ledger } = box;
  const add = (count, model, row, usd = null, kind = 'whole') => {
    for (let index = 0; index < count; index++) {
      const dispatchId = recordDispatch(ledger, { startedAt: IN_WEEK, modelRan: model, ...row }, null);
      if (!model) continue;
      const attemptId = attempts.insert(ledger, {
        dispatchId,
        reason: 'first',
        startedAt: IN_WEEK,
        endedAt: IN_WEEK,
        ending: { kind },
      });
      const tokens = { ...noTokens(), output: Math.round((usd / count / OUTPUT_PRICE[model]) * 1e6) };
      if (usd) recordResponses(ledger, [{ key: dispatchId, model, at: IN_WEEK, tokens }], { dispatchId, attemptId });
    }
  };
  const [local, logged, offsite] = [
    { source: 'hook', gated: true },
    { source: 'log' },
    { source: 'run', route: 'offsite' },
  ];
  const sent = { ...local, action: 'offsite', verdict: 'denied' };
  const earlier = { startedAt: Date.parse('2026-09-01') };
  ledger.transaction(() => {
    add(84, SONNET, { ...local, class: 'mechanical', role: 'worker' }, 85.37);
    add(57, OPUS, { ...local, class: 'judgment', role: 'judge' }, 206.61);
    add(110, OPUS, local, 742.18 - 85.37 - 206.61);
    add(217, OPUS, offsite, 287.83);
    add(3, HAIKU, offsite, 3, 'blocked');
    add(208, null, sent);
    add(21, OPUS, { ...sent, route: 'offsite-run-locally' });
    add(51, SONNET, logged);
    add(102, OPUS, logged);
    add(29, OTHER, logged);
    add(81, OPUS, { ...offsite, ...earlier });
    add(10, OPUS, { ...offsite, ...earlier, source: 'audit', groupId: 'g', stage: 'judge' });
    add(2, SONNET, { ...offsite, ...earlier, source: 'audit', groupId: 'g', stage: 'screen' });
    add(1301 - 674 - 93, OPUS, { ...logged, ...earlier });
  });
  return box;
}

it('gives the figures of a published week', async () => {
  const box = publishedWeek();
  const week = await box.report({ since: '2026-09-21', until: '2026-09-27' });
  const percent = (share) => (share * 100).toFixed(1);
  const families = Object.fromEntries(
    week.dispatches.byFamily.map(({ model, count, share }) => [model, `${count} ${percent(share)}`]),
  );
  expect(families).toEqual({ sonnet: '135 20.0', haiku: '3 0.4', opus: '507 75.2', other: '29 4.3' });
  expect(week.dispatches.ran.count).toBe(674);
  expect(week.dispatches.byModelAndClass).toContainEqual(
    expect.objectContaining({ model: SONNET, class: 'mechanical', count: 84, meanUsd: expect.closeTo(1.02) }),
  );

  const lines = (report) =>
    fullSections(report).flatMap(({ blocks }) =>
      blocks.flatMap((block) => block.rows?.map((row) => row.join(' | ')) ?? block),
    );
  expect(lines(week)).toEqual(
    expect.arrayContaining([
      'Began on Haiku or Sonnet: 138 (20.5%).',
      'worker | mechanical | 84 | $85.37 | $1.02',
      'judge | judgment | 57 | $206.61 | $3.62',
      expect.stringContaining('a gap between means is not a saving'),
      'Escalations: not recorded.',
      "Offsite | Waybill's runs | 220 | $290.83 | $1.32",
      'Local | the hook | 251 | $742.18 | $2.96',
      'Offsite workers exited normally in 217 of 220 (98.6%). That is an exit status, not acceptance.',
      'Mismatch of 12: Waybill ran 220, and the gate sent 208. No offsite share is given.',
      "Sent offsite, run locally | hosts' logs | 21 | unknown | unknown",
      'Before this period: 93 offsite.',
    ]),
  );

  const allTime = await box.report();
  expect(lines(allTime)).toContain('Stages of two-stage audits: 12 (0.9%).');
  expect(allTime.dispatches).toMatchObject({
    ran: { count: 1301 },
    twoStage: {
      byModel: [
        { model: OPUS, count: 10 },
        { model: SONNET, count: 2 },
      ],
    },
  });
});

it('gives each dispatch the same cost in bulk as alone', async () => {
  const box = history();
  const { ledger } = box;
  for (const models of [[HAIKU], [HAIKU, OPUS], [HAIKU, 'mystery'], [HAIKU, null], ['']]) {
    const dispatchId = recordDispatch(ledger, { source: 'run' }, null);
    for (const model of models) {
      const attemptId = attempts.insert(ledger, { dispatchId, reason: 'first', startedAt: 0, endedAt: 0 });
      const response = { key: `${attemptId}`, model, at: IN_WEEK, tokens: { ...noTokens(), output: 1e6 } };
      if (model !== null) recordResponses(ledger, model ? [response] : [], { dispatchId, attemptId });
    }
  }
  await box.report();
  const bulk = ledger.all(
    `SELECT dispatchId, pricedUsd, iif(whole, pricedUsd, NULL) AS costUsd
     FROM (SELECT id AS dispatchId, rowid AS place FROM dispatches) JOIN pricedDispatches ON id = dispatchId ORDER BY place`,
  );
  expect(bulk.map(({ costUsd }) => costUsd)).toEqual([5, 30, null, null, 0]);
  for (const { dispatchId, ...cost } of bulk)
    expect(dispatchCost(ledger, box.prices(), dispatchId)).toMatchObject(cost);
});

it('counts each response once in a period that cuts a quarter of an hour, with or without a thread or dispatch', async () => {
  const box = history();
  const { ledger } = box;
  const dispatchId = recordDispatch(ledger, { source: 'run', startedAt: IN_WEEK }, null);
  const owners = [{ dispatchId }, { dispatchId, threadId: 1 }, { threadId: 2 }, {}];
  owners.forEach((owner, place) => {
    const responses = [6, 7, 19, 20].map((minute) => ({
      key: `${place}:${minute}`,
      model: HAIKU,
      at: IN_WEEK + minute * 60_000,
      tokens: { ...noTokens(), output: 10 ** place },
    }));
    recordResponses(ledger, responses, owner);
  });
  const { usage } = await box.report({ since: '2026-09-24T00:06:30Z', until: '2026-09-24T00:19:30Z' });
  expect(usage.byModel).toMatchObject([{ model: HAIKU, tokens: { output: 2222 } }]);
});
