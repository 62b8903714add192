import { describe, expect, it } from 'vitest';
import { fillLedger } from '../../bench/sample-ledger.mjs';
import { buildSavings } from '../../src/insight/savings/savings.js';
import { scopeOf } from '../../src/insight/scope.js';
import { HOST_FILTERS } from '../../src/ledger/bounds.js';
import { recordResponses } from '../../src/ledger/responses.js';
import { attempts, recordDispatch } from '../../src/ledger/writable.js';
import { HAIKU, history, OPUS, START } from '../support/claude-logs.js';

function ledgerOf(rows) {
  const box = history();
  for (const [id, { prompt = null, ...row }] of Object.entries(rows))
    recordDispatch(box.ledger, { id, source: 'hook', ...row }, prompt);
  const log = async (...flags) =>
    (await box.waybill(['log', '--json', ...flags]))
      .json()
      .map(({ id }) => id)
      .sort();
  return { ...box, log };
}

describe('waybill log', () => {
  it('finds words in any order, case and form, across the role, the description and the prompt', async () => {
    const { log, ledger } = ledgerOf({
      d1: { role: 'Explore', description: 'Find the cache', prompt: 'Prüfe die Änderung: 100% of a_b [x]*' },
      d2: { description: 'Cache the find', prompt: 'ПРОВЕРЬ ΟΔΟΣ 重命名函数 cafe\u0301 axb' },
    });
    ledger.exec("UPDATE briefs SET rowid = 9 WHERE dispatchId = 'd2'");
    for (const [words, found] of [
      ['CACHE find', ['d1', 'd2']],
      ['die\u3000explore  cache', ['d1']],
      ['"the cache"', ['d1']],
      ['“the find” d2', ['d2']],
      ['änderung PRÜFE', ['d1']],
      ['οδος проверь', ['d2']],
      ['CAFÉ 命名', ['d2']],
      ['a_b 100% [x]*', ['d1']],
      ['ä*', []],
      ['cache nowhere', []],
    ])
      expect(await log('--search', words), words).toEqual(found);
  });

  it('filters by each state that it lists, and by model, role, rule and host', async () => {
    const { log, ledger, waybill } = ledgerOf({
      d1: { verdict: 'refuted', next: 'person', modelRan: HAIKU, host: 'claude-code', rule: 'cheap' },
      d2: { verdict: 'refuted', next: 'none', resolvedAt: 1, modelRan: OPUS, role: 'Explore', host: 'claude-code' },
      d3: { verdict: 'refuted', modelRan: 'claude-opus-4', host: 'codex' },
      d4: { source: 'run', route: 'offsite' },
    });
    attempts.insert(ledger, { dispatchId: 'd1', reason: 'escalation', startedAt: 1, modelRan: OPUS, falseDone: false });
    attempts.insert(ledger, { dispatchId: 'd4', reason: 'first', startedAt: 1, worker: 'script', falseDone: true });
    for (const dispatchId of ['d2', 'd2', 'd2', 'd2', 'd2', 'd3'])
      attempts.insert(ledger, { dispatchId, reason: 'resume', startedAt: 1 });
    for (const [flags, found] of [
      ['--state waiting', ['d1']],
      ['--state Resolved', ['d2']],
      ['--state refuted', ['d3']],
      ['--state not-judged', ['d4']],
      ['--verdict refuted', ['d1', 'd2', 'd3']],
      ['--model Opus', ['d1', 'd2', 'd3']],
      ['--model opus-4', ['d3']],
      ['--model claude-haiku-4-5', ['d1']],
      ['--model script', ['d4']],
      [`--began-on ${OPUS}`, ['d2']],
      ['--role explore', ['d2']],
      ['--rule (none) --host claude', ['d2']],
      ['--host waybill', ['d4']],
      ['--only resumed', ['d2']],
      ['--only escalated', ['d1']],
      ['--only false-done', ['d4']],
      ['--only checked', ['d1', 'd4']],
      ['--only checked,offsite', ['d4']],
    ])
      expect(await log(...flags.split(' ')), flags).toEqual(found);
    expect(await waybill(['log', '--state', 'fine'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('Use one of waiting, not applied'),
    });
  });
});

it('gives each host its own part of every sum, and the parts make the whole', async () => {
  const box = history();
  fillLedger(box.state, 200, START);
  box.ledger.exec(`UPDATE dispatches SET host = iif(rowid % 3, 'codex', NULL) WHERE rowid % 2;
    UPDATE threads SET host = 'gemini' WHERE id % 2;
    INSERT INTO toolUse SELECT id, startedAt, 'Bash', 2, 90 FROM threads WHERE kind = 'main';
    UPDATE changes SET count = count * 30`);
  const sumsOf = async (host) => {
    const { usage, dispatches, outcomes, controller, bill } = await box.report({ host });
    const { rules, redos } = buildSavings(box.ledger, box.prices(), scopeOf({ host }));
    const total = (rows, pick) => rows.reduce((sum, row) => sum + pick(row), 0);
    return [
      usage.pricedUsd,
      total(usage.byDay, (day) => day.controllerUsd + day.workersUsd),
      bill.totalUsd,
      dispatches.total,
      total(dispatches.byModel, (row) => row.costUsd),
      outcomes.falseDone?.of,
      outcomes.escalations?.count,
      controller.reports.count,
      controller.tools[0]?.calls,
      controller.contextByTurn[0]?.mainConversations,
      total(rules, (rule) => rule.routed.dispatches),
      total(rules, (rule) => total(rule.rungs, (rung) => rung.passed.of)),
      redos.observed,
    ].map((value) => value ?? 0);
  };
  const parts = [];
  for (const host of HOST_FILTERS) parts.push(await sumsOf(host));
  for (const [index, whole] of (await sumsOf()).entries()) {
    expect(
      parts.reduce((sum, part) => sum + part[index], 0),
      `sum ${index}`,
    ).toBeCloseTo(whole, 6);
    expect(Math.max(...parts.map((part) => part[index])), `sum ${index}`).toBeLessThan(whole);
  }
});

it('says that nothing matches when savings is asked about an empty period', async () => {
  const box = history();
  fillLedger(box.state, 20, START);
  const { stdout } = await box.waybill(['savings', '--until', '2020-01-01']);
  expect(stdout).toMatch(/^Nothing matches/);
  expect(stdout).not.toMatch(/No rule has sent|Not observed/);
});

it('ranks a role by its total, though each of its classes is cheaper than another role', async () => {
  const box = history();
  for (const [role, workClass, output] of [
    ['split', 'mechanical', 4],
    ['whole', 'judgment', 5],
    ['split', 'judgment', 3],
  ]) {
    const dispatchId = recordDispatch(box.ledger, { source: 'hook', role, class: workClass }, null);
    const tokens = { input: 0, output, cacheWrite5m: 0, cacheWrite1h: 0, cacheRead: 0 };
    recordResponses(box.ledger, [{ key: dispatchId, model: OPUS, at: START, tokens }], { dispatchId });
  }
  expect((await box.report()).dispatches.byRoleAndClass.map(({ role }) => role)).toEqual(['split', 'split', 'whole']);
});
