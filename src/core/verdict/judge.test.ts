import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { rungAbove } from '../policy/ladder.js';
import { readPolicy } from '../policy/read.js';
import { judge } from './judge.js';
import { nextStep } from './next-step.js';

const ITEMS = ['a', 'b', 'c'];
const table = (rows, marker = 'END OF REPORT') =>
  `| item | status | questions |\n|---|---|---|\n${rows.map((row) => `| ${row} |\n`).join('')}${marker}`;
const ALL_DONE = table(['a | done |', 'b | done |', 'c | done |']);
const perItem = (...failing) => ({
  command: 'check',
  perItem: true,
  error: null,
  failures: failing.map((item) => ({ item, exitCode: 1, output: '' })),
});
const whole = (fails) => ({ ...perItem(...(fails ? [null] : [])), perItem: false });
const CLEAN = {
  check: perItem(),
  guard: null,
  violations: [],
  vanished: [],
  doubts: [],
  guardWasRed: false,
  siblingWriting: false,
  notes: [],
};
const judged = (found, more = {}) =>
  judge({
    ending: { kind: 'whole' },
    answer: ALL_DONE,
    toolLog: null,
    items: ITEMS,
    inspection: found && { ...CLEAN, ...found },
    ...more,
  });
const CUT = { ending: { kind: 'cut-off', why: 'limit' } };
const DOWN = { ending: { kind: 'blocked', why: '429' } };

it.each([
  [
    'a protected change, though the check passes',
    { violations: [{ path: 't', kind: 'protected' }] },
    {},
    'refuted',
    ITEMS,
  ],
  ['a passing check, though the worker was cut off', {}, { ...CUT, answer: '' }, 'accepted', []],
  ['a passing check, though the API failed', {}, DOWN, 'accepted', []],
  ['an API failure', { check: perItem('b') }, DOWN, 'blocked', ['b']],
  ["a check that can't run", { check: { ...perItem(), error: 'exit 127' } }, {}, 'blocked', ITEMS],
  [
    'a question on all that fails',
    { check: perItem('b') },
    { answer: table(['a | done |', 'b | blocked | Why?', 'c | done |']) },
    'blocked',
    ['b'],
  ],
  [
    'a question on part of what fails',
    { check: perItem('a', 'b') },
    { answer: table(['a | done |', 'b | blocked | Why?', 'c | done |']) },
    'refuted',
    ['a', 'b'],
  ],
  [
    '`blocked` with no question',
    { check: perItem('b') },
    { answer: table(['a | done |', 'b | blocked |', 'c | done |']) },
    'refuted',
    ['b'],
  ],
  ['a cut-off answer', { check: perItem('c') }, CUT, 'incomplete', ['c']],
  ['a header alone', { check: null }, { answer: table([]) }, 'incomplete', ITEMS],
  [
    'a missing marker',
    { check: null },
    { answer: table(['a | done |', 'b | done |', 'c | done |'], '') },
    'incomplete',
    ITEMS,
  ],
  ['a failing item', { check: perItem('c') }, {}, 'refuted', ['c']],
  ['a failing guard', { guard: whole(true) }, {}, 'refuted', ITEMS],
  [
    'a failing item under a guard that was red',
    { check: perItem('c'), guard: whole(true), guardWasRed: true },
    {},
    'refuted',
    ['c'],
  ],
  ['a guard that was red', { guard: whole(true), guardWasRed: true }, {}, 'unverified', ITEMS],
  ['a whole check beside a writing sibling', { check: whole(true), siblingWriting: true }, {}, 'unverified', ITEMS],
  ['a guard alone', { check: null, guard: whole(false) }, {}, 'unverified', ITEMS],
  ['a doubt', { doubts: ['the guard is not run'] }, {}, 'unverified', ITEMS],
  ['mostly false citations', null, { items: [], citations: { checked: 3, wrong: ['x', 'y'] } }, 'refuted', []],
  ['one false citation of three', null, { items: [], citations: { checked: 3, wrong: ['x'] } }, 'unverified', []],
  [
    'pure reasoning',
    null,
    { items: [], answer: 'Use a queue.', toolLog: { commands: [], edits: [], shown: [], toolCalls: 0 } },
    'unverified',
    [],
  ],
])('judges %s', (_what, found, more, verdict, failing) =>
  expect(judged(found, more)).toMatchObject({ verdict, failing }),
);

it('counts a false "done" only where the worker said done', () => {
  expect(judged({ check: perItem('b') }).falseDone).toBe(true);
  expect(
    judged({ check: perItem('b') }, { answer: table(['a | done |', 'b | failed |', 'c | done |']) }).falseDone,
  ).toBe(false);
  expect(judged({ check: null }).falseDone).toBeNull();
});

describe('over seeded random evidence', () => {
  const run = fc.option(
    fc
      .tuple(
        fc.oneof(
          fc.subarray(ITEMS).map((items) => perItem(...items)),
          fc.boolean().map(whole),
        ),
        fc.constantFrom(null, null, null, 'timeout'),
      )
      .map(([each, error]) => ({ ...each, error })),
  );
  const seldom = (value) => fc.constantFrom([], [], [], [value]);
  const row = (item) =>
    fc
      .tuple(fc.constantFrom('done', 'done', 'failed', 'blocked', 'accepted'), fc.constantFrom('', 'Why?'))
      .map(([status, question]) => `${item} | ${status} | ${question}`);
  const evidence = fc.record({
    ending: fc
      .constantFrom('whole', 'whole', 'whole', 'cut-off', 'empty', 'blocked', 'unknown')
      .map((kind) => ({ kind, why: 'why' })),
    answer: fc.tuple(fc.tuple(...ITEMS.map(row)), fc.nat(400)).map(([rows, length]) => table(rows).slice(0, length)),
    toolLog: fc.constant(null),
    items: fc.constant(ITEMS),
    inspection: fc.record({
      check: run,
      guard: run,
      violations: seldom({ path: 'p', kind: 'scope' }),
      vanished: seldom('a'),
      doubts: seldom('doubt'),
      guardWasRed: fc.boolean(),
      siblingWriting: fc.boolean(),
      notes: fc.constant([]),
    }),
  });

  it("nothing is accepted without Waybill's own passing check", () => {
    let accepted = 0;
    const green = (each) => each !== null && each.error === null && each.failures.length === 0;
    fc.assert(
      fc.property(
        fc.oneof(
          evidence,
          evidence.map((each) => ({ ...each, inspection: null })),
        ),
        (each) => {
          if (judge(each).verdict !== 'accepted') return;
          accepted++;
          const { check, guard, violations, vanished } = each.inspection;
          expect([green(check), guard === null || green(guard), violations, vanished]).toEqual([true, true, [], []]);
        },
      ),
      { seed: 3, numRuns: 3000 },
    );
    expect(accepted).toBeGreaterThan(10);
  });

  it('no worker is sent back twice, and every dispatch ends within two attempts a rung', () => {
    const policy = readPolicy('version: 1', 'p.yaml');
    const endings = new Set();
    const turn = fc.record({
      evidence,
      reachable: fc.constantFrom(true, true, false),
      withinBudget: fc.constantFrom(true, true, true, false),
    });
    fc.assert(
      fc.property(fc.array(turn, { minLength: 6, maxLength: 6 }), (turns) => {
        const sentBack = [];
        let [worker, next] = ['haiku', null];
        for (const { evidence: each, reachable, withinBudget } of turns) {
          const { verdict } = judge(each);
          const above = rungAbove(policy, { worker });
          next = nextStep({
            verdict,
            hasContract: true,
            reachable,
            withinBudget,
            sentBack: sentBack.includes(worker),
            hasRungAbove: above !== null,
          });
          if (verdict === 'blocked' || verdict === 'accepted') expect(next).toBe('none');
          if (next === 'none' || next === 'person') break;
          if (next === 'send-back') sentBack.push(worker);
          else worker = above;
        }
        expect(['none', 'person']).toContain(next);
        expect(new Set(sentBack).size).toBe(sentBack.length);
        endings.add(`${next} on ${worker}`);
      }),
      { seed: 4, numRuns: 1000 },
    );
    expect(endings.size).toBe(6);
  });
});
