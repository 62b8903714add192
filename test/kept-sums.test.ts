import { cpSync, readdirSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { fillLedger } from '../bench/sample-ledger.mjs';
import { buildReport } from '../src/insight/report/report.js';
import { buildSavings } from '../src/insight/savings/savings.js';
import { scopeOf } from '../src/insight/scope.js';
import { Ledger } from '../src/ledger/ledger.js';
import { recordResponses } from '../src/ledger/responses.js';
import { stretchesOf } from '../src/ledger/stretches.js';
import { DAY_MS } from '../src/ledger/tariffs.js';
import { history } from './support/claude-logs.js';

const NOW = Date.UTC(2026, 8, 30);
const SCOPES = [
  {},
  { project: 'billing' },
  { project: '/home/dev/shop' },
  { since: '2026-09-08 10:07', until: '2026-09-22', timezone: 'Asia/Kathmandu' },
  { since: '2026-09-12', project: 'Search' },
];

/** Sums in another order differ in their last digits, and list ties in another order. */
function canonical(value) {
  if (typeof value === 'number') return Number(value.toFixed(9));
  if (Array.isArray(value))
    return value.map(canonical).sort((a, b) => (JSON.stringify(a) < JSON.stringify(b) ? -1 : 1));
  if (value === null || typeof value !== 'object') return value;
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, canonical(each)]));
}

function sampleLedger() {
  const box = history();
  const { ledger, state } = box;
  fillLedger(state, 300, NOW);
  ledger.exec(`INSERT INTO toolUse SELECT id, startedAt, 'Bash', 2, 90 FROM threads WHERE kind = 'main';
    UPDATE threads SET hostCostUsd = 3 WHERE kind = 'main'`);
  // As busy as a ledger thirty times the size, so that it has many stretches.
  ledger.exec('UPDATE changes SET count = count * 30');
  const figuresOf = (source, { now = NOW, scopes = SCOPES } = {}) =>
    scopes.map((options) => {
      const { findings, ...report } = buildReport(source, box.prices(), scopeOf(options));
      return canonical([report, buildSavings(source, box.prices(), scopeOf(options), now)]);
    });
  return {
    ...box,
    folder: join(state, 'cache', 'sums'),
    figures: (options) => figuresOf(ledger, options),
    /** From one stretch, of which nothing is kept. */
    inOnePiece(options) {
      ledger.exec('BEGIN; UPDATE changes SET count = 0');
      expect(stretchesOf(ledger)).toHaveLength(1);
      const figures = figuresOf(ledger, options);
      ledger.exec('ROLLBACK');
      return figures;
    },
  };
}

const ROUTED = "(SELECT id FROM dispatches WHERE arm = 'routed' AND checkable ORDER BY startedAt LIMIT 1 OFFSET 5)";
const MAIN = "(SELECT id FROM threads WHERE kind = 'main' ORDER BY startedAt LIMIT 1 OFFSET 3)";
const LATEST = '(SELECT id FROM dispatches ORDER BY startedAt DESC LIMIT 1)';
const LATE_USAGE = `UPDATE responses SET dispatchId = ${ROUTED} WHERE dispatchId = ${LATEST}`;
const LONG_THREAD = `UPDATE responses SET threadId = ${MAIN} WHERE rowid = (SELECT max(rowid) FROM responses)`;
const REDONE_LATE = `UPDATE aftermaths SET kind = 're-dispatch', at = 1, byDispatch = ${LATEST} WHERE dispatchId = ${ROUTED}`;

describe('figures from kept sums equal those of one pass over the ledger', () => {
  it.each([
    ['a verdict changes', `UPDATE dispatches SET verdict = 'blocked' WHERE id = ${ROUTED}`],
    ['a dispatch is dated anew', `UPDATE dispatches SET startedAt = ${NOW - 12 * DAY_MS} WHERE id = ${ROUTED}`],
    ['a dispatch is added', `INSERT INTO dispatches (id, source, startedAt) VALUES ('d', 'log', ${NOW - 9 * DAY_MS})`],
    ['a dispatch with late usage moves', `UPDATE dispatches SET project = '/billing' WHERE id = ${ROUTED}`, LATE_USAGE],
    [
      'a dispatch with late usage goes',
      `DELETE FROM dispatches WHERE id = ${ROUTED}`,
      `${LATE_USAGE}; UPDATE dispatches SET project = '/billing' WHERE id = ${ROUTED}`,
    ],
    ['an attempt is added', `INSERT INTO attempts (dispatchId, reason, startedAt) VALUES (${ROUTED}, 'escalation', 0)`],
    ['reports are pruned', `UPDATE attempts SET report = NULL WHERE dispatchId = ${ROUTED}`],
    ['an attempt goes', `DELETE FROM attempts WHERE dispatchId = ${ROUTED}`],
    ['a dispatch is billed weeks later', LATE_USAGE],
    ['usage goes', `DELETE FROM responses WHERE threadId = ${MAIN}`],
    ['a long thread turns out to be a worker', `UPDATE threads SET kind = 'offsite' WHERE id = ${MAIN}`, LONG_THREAD],
    ['contexts change', `UPDATE threads SET contexts = NULL WHERE id = ${MAIN}`],
    ['a tool is used', `REPLACE INTO toolUse VALUES (${MAIN}, ${NOW - 9 * DAY_MS}, 'Read', 1, 1)`],
    ['a redo is suspected', `UPDATE aftermaths SET kind = 'similar-prompt', at = 1 WHERE dispatchId = ${ROUTED}`],
    ['a dispatch is redone weeks later', REDONE_LATE],
    ['that redo fails', `UPDATE responses SET dispatchId = '' WHERE dispatchId = ${LATEST}`, REDONE_LATE],
  ])('after %s', (_, change, earlier = '') => {
    const { ledger, figures, inOnePiece } = sampleLedger();
    ledger.exec(earlier);
    const before = figures();
    ledger.exec(change);
    expect(figures()).toEqual(inOnePiece());
    expect(figures()).not.toEqual(before);
  });

  it('after a price changes', () => {
    const { state, figures, inOnePiece } = sampleLedger();
    const before = figures();
    writeFileSync(join(state, 'prices.yaml'), 'models: { claude-haiku-4-5: { input: 70, output: 90 } }');
    expect(figures()).toEqual(inOnePiece());
    expect(figures()).not.toEqual(before);
  });

  it('once an open dispatch has been left for a day', () => {
    const { ledger, figures, inOnePiece } = sampleLedger();
    ledger.exec(`UPDATE dispatches SET next = 'escalate', endedAt = ${NOW} WHERE id = ${ROUTED}`);
    const [before, later] = [figures(), { now: NOW + 2 * DAY_MS }];
    expect(figures(later)).toEqual(inOnePiece(later));
    expect(figures(later)).not.toEqual(before);
  });

  it('in a backup that is restored and then written to as often', () => {
    const box = sampleLedger();
    const backup = join(box.state, 'backup');
    box.ledger.exec('PRAGMA wal_checkpoint(TRUNCATE)');
    cpSync(join(box.state, 'ledger.db'), join(backup, 'ledger.db'));
    box.ledger.exec(`UPDATE dispatches SET verdict = 'blocked' WHERE id = ${ROUTED}`);
    box.figures();
    cpSync(box.folder, join(backup, 'cache', 'sums'), { recursive: true });
    const restored = new Ledger(backup);
    restored.exec(`UPDATE dispatches SET verdict = 'abandoned' WHERE id = ${ROUTED}`);
    const { verdicts } = buildReport(restored, box.prices(), scopeOf({})).outcomes;
    restored.close();
    expect(verdicts).toContainEqual({ verdict: 'abandoned', count: 1 });
  });

  it('when the files are cut short, or can not be written', () => {
    const { folder, figures, inOnePiece } = sampleLedger();
    figures();
    for (const file of readdirSync(folder).map((name) => join(folder, name))) {
      expect(statSync(file).mode & 0o777).toBe(0o600);
      truncateSync(file, Math.floor(statSync(file).size * 0.7));
    }
    expect(figures()).toEqual(inOnePiece());
    rmSync(folder, { recursive: true });
    writeFileSync(folder, '');
    expect(figures()).toEqual(inOnePiece());
  });
});

it('reads again only the stretch that changed, for any project, though a new model brings a new price', () => {
  const { ledger, figures } = sampleLedger();
  const stretches = stretchesOf(ledger);
  expect(stretches.length).toBeGreaterThan(8);
  figures({ scopes: [{}] });
  const { since } = stretches.at(-1);
  const tokens = { input: 1, output: 1, cacheWrite5m: 0, cacheWrite1h: 0, cacheRead: 0 };
  recordResponses(ledger, [{ key: 'new', model: 'gpt-5', at: since, tokens }], {});
  const queries = vi.spyOn(ledger, 'all');
  figures({ scopes: [{ project: 'billing' }] });
  const read = queries.mock.calls.filter(([sql]) => sql.includes('?1')).map(([, from]) => from);
  expect(new Set(read)).toEqual(new Set([since]));
});
