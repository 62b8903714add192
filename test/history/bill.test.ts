import { rmSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { conversationFigures, dearestConversations } from '../../src/insight/report/conversations.js';
import { HAIKU, history, OPUS, START } from '../support/claude-logs.js';
import { baseRecords, conversation, repeated } from '../support/conversation.js';

// Opus 4.8, for one token.
const [WRITE, READ, OUTPUT] = [6.25e-6, 0.5e-6, 25e-6];
const total = (rows, key = 'usd') => rows.reduce((sum, row) => sum + row[key], 0);
const partsOf = ({ parts }) => Object.fromEntries(parts.map(({ cause, usd }) => [cause, usd]));
const near = (usd) => expect.closeTo(usd, 4);

async function reportOf(steps, options) {
  const box = history();
  const file = box.log('s1.jsonl', conversation('s1', steps, options));
  return { ...(await box.report()), box, file };
}

describe("the controllers' bill", () => {
  it('charges a result when it enters and at each turn that carries it', async () => {
    const steps = [{ tool: ['Read', 10_000, { file_path: '/code/big.ts' }] }, { tool: ['TaskOutput', 2000] }, {}, {}];
    const { bill } = await reportOf(steps);
    expect(partsOf(bill)).toMatchObject({
      'base-context': near(20_000 * (WRITE + 3 * READ)),
      'tool-output': near(10_000 * (WRITE + 2 * READ)),
      reports: near(2000 * (WRITE + READ)),
      conversation: near(100 * (3 * WRITE + 3 * READ)),
      output: near(400 * OUTPUT),
      'cache-lost': 0,
      'not-explained': 0,
    });
    expect(bill.dearestCalls).toMatchObject([{ tool: 'Read', subject: '/code/big.ts', session: 's1', tokens: 10_000 }]);
  });

  it.each([
    ['idle', { after: 10 }, '5m'],
    ['away', { after: 90 }, '1h'],
    ['model-switch', { model: 'claude-opus-4-7' }, '5m'],
  ])('names %s as the cause of a lost cache', async (why, step, ttl) => {
    const { bill, findings } = await reportOf([{}, step], { ttl });
    expect(bill.cacheLost).toEqual([{ why, times: 1, usd: near(20_000 * ((ttl === '5m' ? WRITE : 10e-6) - READ)) }]);
    expect(findings.some(({ command }) => command === 'waybill tune cache')).toBe(why === 'idle');
  });

  it('splits the base context by what the log lists', async () => {
    const opening = baseRecords({
      tools: { Workflow: 6200 },
      servers: { jira: 3100 },
      skills: { pdf: 3100 },
      instructions: { '/code/shop/CLAUDE.md': 15_500 },
    });
    const { bill } = await reportOf([{}], { opening });
    const tokens = bill.baseContext.map(({ kind, name, usd }) => [kind, name, Math.round(usd / WRITE / 100) * 100]);
    expect(tokens).toEqual([
      ['other', null, 9000],
      ['instructions', '/code/shop/CLAUDE.md', 5000],
      ['tool', 'Workflow', 2000],
      ['system', null, 2000],
      ['mcp', 'jira', 1000],
      ['skill', 'pdf', 1000],
    ]);
  });

  it('counts a compaction that no usage records, and stops carrying what it dropped', async () => {
    const { bill, usage } = await reportOf([{ tool: ['Bash', 80_000] }, {}, { compactTo: 30_000 }, {}]);
    const estimatedUsd = 100_100 * READ + 100 * WRITE + 2000 * OUTPUT;
    expect(bill.compactions).toMatchObject({ count: 1, estimatedUsd: near(estimatedUsd) });
    expect(bill.totalUsd).toEqual(near(usage.costUsd + estimatedUsd));
    expect(partsOf(bill)['tool-output']).toEqual(near(80_000 * WRITE));
  });

  it('sums to the logged cost, whole or cut into periods', async () => {
    const step = fc.record(
      {
        after: fc.constantFrom(0.1, 10, 90),
        tool: fc.tuple(fc.constantFrom('Read', 'Bash', 'TaskOutput'), fc.nat(9000)),
        typed: fc.nat(3000),
        compactTo: fc.constantFrom(undefined, undefined, 25_000, 15_000),
        model: fc.constantFrom(OPUS, OPUS, HAIKU),
      },
      { requiredKeys: [] },
    );
    const box = history();
    for (const [index, steps] of fc
      .sample(fc.array(step, { maxLength: 30, size: 'max' }), { numRuns: 40, seed: 7 })
      .entries())
      box.log(`s${index}.jsonl`, conversation(`s${index}`, steps));
    const cut = '2026-09-22 15:00';
    const [whole, ...halves] = [await box.report(), await box.report({ until: cut }), await box.report({ since: cut })];
    for (const { bill, usage } of [whole, ...halves]) {
      const parts = partsOf(bill);
      expect(total(bill.parts)).toEqual(near(usage.costUsd + bill.compactions.estimatedUsd));
      expect([parts['not-explained'], Math.min(...Object.values(parts))]).toEqual([0, 0]);
      expect([bill.baseContext, bill.toolOutput, bill.cacheLost].map((rows) => total(rows))).toEqual(
        [parts['base-context'], parts['tool-output'], parts['cache-lost']].map(near),
      );
    }
    for (const [cause, usd] of Object.entries(partsOf(whole.bill)))
      expect(partsOf(halves[0].bill)[cause] + partsOf(halves[1].bill)[cause], cause).toEqual(near(usd));
  });

  it('charges nothing for the turns that a resumed conversation copied', async () => {
    const { box, bill } = await reportOf(repeated(3));
    box.log('s2.jsonl', conversation('s1', repeated(4)));
    expect((await box.report()).bill.totalUsd).toEqual(near(bill.totalUsd + 20_200 * READ + 100 * (WRITE + OUTPUT)));
  });

  it('shows history that has no trace as not explained', async () => {
    const { box, file, usage } = await reportOf(repeated(3));
    rmSync(file);
    box.ledger.exec('UPDATE traces SET firstAt = NULL, lastAt = NULL, turns = NULL');
    expect((await box.report()).bill.parts[0]).toEqual({ cause: 'not-explained', usd: near(usage.costUsd), share: 1 });
  });

  it('ranks findings by money, each with a command', async () => {
    const { findings } = await reportOf([{ tool: ['Read', 90_000] }, ...repeated(3), { after: 10 }]);
    expect(findings.map(({ command }) => command)).toEqual(
      ['output', 'cache', 'tools'].map((id) => `waybill tune ${id}`),
    );
    expect(findings.map(({ usd }) => usd)).toEqual(findings.map(({ usd }) => usd).sort((a, b) => b - a));
  });
});

it('gives one conversation turn by turn', async () => {
  const { box, bill, usage } = await reportOf([
    { tool: ['Bash', 5000, { command: 'npm test' }] },
    { after: 10 },
    { compactTo: 22_000 },
  ]);
  const { turns, ...figures } = conversationFigures(box.ledger, box.prices(), 's1');
  expect(figures).toMatchObject({
    host: 'claude-code',
    project: '/code/shop',
    bill: { totalUsd: near(bill.totalUsd) },
  });
  expect(turns).toMatchObject([
    { context: 20_000, arrived: [] },
    { context: 25_100, lostTo: 'idle', arrived: [{ tool: 'Bash', subject: 'npm test' }] },
    { context: 22_000, afterCompaction: true },
  ]);
  for (const turn of turns)
    expect(turn.carriedUsd + turn.freshUsd + turn.lostUsd + turn.outputUsd).toEqual(near(turn.usd));
  expect(conversationFigures(box.ledger, box.prices(), 'none')).toBeNull();
  expect(
    dearestConversations(box.ledger, box.prices(), { since: null, until: null, project: 'shop' }, 5),
  ).toMatchObject([{ session: 's1', startedAt: START, turns: 3, usd: near(usage.costUsd) }]);
});
