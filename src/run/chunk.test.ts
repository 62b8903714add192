import { describe, expect, it } from 'vitest';
import { advance, halve, newChunk, onOpenRung, redoneOn, reopen, splitEvenly } from './chunk.js';

const RUNGS = ['low', 'mid', 'top'];
const ITEMS = ['a', 'b', 'c'];
const ladderWith = ({ closed = [], hasContract = true } = {}) => ({
  hasContract,
  above: (worker) => RUNGS[RUNGS.indexOf(worker) + 1] ?? null,
  isClosed: (worker) => closed.includes(worker),
});
const chunkWith = (more = {}) => ({
  ...newChunk({ number: 1, items: ITEMS, rows: null, worker: 'low', base: 'base', alone: false }),
  ...more,
});
const judged = (verdict, more = {}) => ({ verdict, failing: ITEMS, violations: [], problems: [], ...more });
const turnOf = (verdict, { judgement, ...more } = {}) => ({
  attempt: 7,
  judgement: judged(verdict, judgement),
  deferred: false,
  tree: 'worked',
  proven: null,
  resumable: true,
  ...more,
});
const stepOf = ([{ status, worker, reason }, next]) =>
  `${next}: ${status} on ${worker}${status === 'pending' ? ` as ${reason}` : ''}`;

describe('the step after an attempt', () => {
  const [again, unfit] = [{ sentBack: true }, { unfit: true }];
  it.each([
    // The verdict, what differs in the chunk, the turn and the ladder, and the step.
    ['accepted', {}, {}, {}, 'none: accepted on low'],
    ['unverified', {}, {}, {}, 'none: unverified on low'],
    ['refuted', {}, { deferred: true }, {}, 'none: deferred on low'],
    ['refuted', {}, {}, {}, 'send-back: pending on low as send-back'],
    ['incomplete', {}, {}, {}, 'send-back: pending on low as send-back'],
    ['refuted', {}, { resumable: false }, {}, 'send-back: pending on low as retry'],
    ['refuted', again, {}, {}, 'escalate: pending on mid as escalation'],
    ['incomplete', again, {}, {}, 'escalate: pending on mid as escalation'],
    ['refuted', { worker: 'top' }, {}, {}, 'send-back: pending on top as send-back'],
    ['refuted', { ...again, worker: 'top' }, {}, {}, 'person: unresolved on top'],
    ['refuted', {}, {}, { hasContract: false }, 'none: unresolved on low'],
    ['blocked', {}, {}, {}, 'none: blocked on low'],
    ['blocked', again, {}, {}, 'none: blocked on low'],
    ['blocked', { worker: 'mid', passedFrom: 'low' }, {}, {}, 'none: blocked on mid'],
    ['blocked', {}, unfit, {}, 'escalate: pending on mid as escalation'],
    ['blocked', {}, unfit, { closed: ['mid'] }, 'escalate: pending on top as escalation'],
    ['blocked', {}, unfit, { closed: ['mid', 'top'] }, 'none: blocked on low'],
    ['blocked', {}, unfit, { hasContract: false }, 'none: blocked on low'],
    ['blocked', { worker: 'top' }, unfit, {}, 'none: blocked on top'],
    ['blocked', { worker: 'top', passedFrom: 'low' }, unfit, {}, 'none: blocked on low'],
  ])('%s, chunk %j, turn %j, ladder %j is %s', (verdict, chunk, turn, ladder, step) => {
    const after = advance(Object.freeze(chunkWith(chunk)), turnOf(verdict, turn), ladderWith(ladder));
    expect([stepOf(after), after[0].turns]).toEqual([step, 1]);
  });

  it('ends with a person after two turns on each rung', () => {
    const workers = [];
    let [chunk, next] = [chunkWith(), null];
    while (chunk.status === 'pending' && workers.push(chunk.worker) < 10)
      [chunk, next] = advance(chunk, turnOf('refuted'), ladderWith());
    expect([workers, next]).toEqual([['low', 'low', 'mid', 'mid', 'top', 'top'], 'person']);
  });
});

describe('what the next worker starts from', () => {
  const partly = { judgement: { failing: ['c'] }, proven: { items: ['a', 'b'], tree: 'proven' } };
  const forbidden = { judgement: { violations: ['test.js'] } };
  it.each([
    ['accepted work', {}, turnOf('accepted'), { kept: 'worked', owed: [], answers: [{ attempt: 7, items: ITEMS }] }],
    ['a send-back', {}, turnOf('refuted', partly), { start: 'worked', left: ['c'], kept: 'proven', owed: ['c'] }],
    ['an escalation', { sentBack: true }, turnOf('refuted', partly), { start: 'proven', left: ['c'], sentBack: false }],
    ['nothing proven', { sentBack: true }, turnOf('refuted'), { start: 'base', left: ITEMS, answers: [] }],
    ['a stop in mid-work', {}, turnOf('blocked', partly), { start: 'worked', left: ['c'], kept: 'proven' }],
    ['its own forbidden change', {}, turnOf('refuted', forbidden), { start: 'worked', kept: 'base' }],
    ["another's forbidden change", {}, turnOf('refuted', { ...forbidden, resumable: false }), { start: 'base' }],
    [
      'a rung passed over',
      { start: 'half', left: ['c'], last: { attempt: 3 }, sentBack: true },
      turnOf('blocked', { unfit: true }),
      { start: 'half', left: ['c'], last: { attempt: 3 }, sentBack: false, passedFrom: 'low' },
    ],
  ])('%s', (_, chunk, turn, expected) => {
    expect(advance(chunkWith(chunk), turn, ladderWith())[0]).toMatchObject(expected);
  });

  it('forgets the rung that was passed over once a worker has taken the work', () => {
    const [after] = advance(chunkWith({ worker: 'mid', passedFrom: 'low' }), turnOf('refuted'), ladderWith());
    expect(after).not.toHaveProperty('passedFrom');
  });
});

it.each([
  [[], 'low'],
  [['mid'], 'low'],
  [['low'], 'mid'],
  [['low', 'mid'], 'top'],
  [RUNGS, 'low'],
])('with %j closed, a chunk on the lowest rung starts on %s', (closed, worker) => {
  expect(onOpenRung(chunkWith(), ladderWith({ closed }))).toMatchObject({ worker, reason: 'first' });
});

it.each([
  [{}, 'send-back: pending on low as retry'],
  [{ sentBack: true }, 'escalate: pending on mid as escalation'],
  [{ sentBack: true, worker: 'top' }, 'person: unresolved on top'],
])('a deferred chunk %j that the merge blames owes all its items again: %s', (more, step) => {
  const [deferred] = advance(chunkWith(more), turnOf('refuted', { deferred: true }), ladderWith());
  const after = reopen(deferred, judged('refuted'), ladderWith());
  expect(stepOf(after)).toBe(step);
  expect(after[0]).toMatchObject({ kept: 'base', owed: ITEMS, answers: [], alone: true });
});

it('halves what a chunk owes, with each row and problem beside its item', () => {
  const last = { attempt: 7, judgement: judged('incomplete', { problems: [{ item: null }, { item: 'c' }] }) };
  expect(halve(chunkWith({ rows: [1, 2, 3], owed: ['b', 'c'], kept: 'proven', last }), 5)).toMatchObject([
    {
      number: 1,
      items: ['a', 'b'],
      rows: [1, 2],
      left: ['b'],
      start: 'proven',
      last: { judgement: { problems: [{}] } },
    },
    { number: 5, items: ['c'], rows: [3], left: ['c'], start: 'base', last: { judgement: { problems: [{}, {}] } } },
  ]);
});

it.each([{ owed: ['a'] }, { repair: true }])('does not halve a chunk with %j', (more) => {
  expect(halve(chunkWith(more), 5)).toEqual([chunkWith(more)]);
});

it('redoes a conflicting chunk on top of the others, on its rung and with no new turn', () => {
  const [done] = advance(chunkWith({ worker: 'mid', sentBack: true }), turnOf('accepted'), ladderWith());
  const fresh = { status: 'pending', reason: 'retry', start: 'merged', kept: 'merged', owed: ITEMS, answers: [] };
  expect(redoneOn(done, 'merged', 9)).toMatchObject({ ...fresh, worker: 'mid', sentBack: true, turns: 1, order: 9 });
});

it.each([
  [0, 50, [0]],
  [50, 50, [50]],
  [51, 50, [26, 25]],
  [7, 3, [3, 2, 2]],
])('splits %i items by %i into %j', (length, size, sizes) => {
  const parts = splitEvenly([...Array(length).keys()], size);
  expect([parts.map((part) => part.length), parts.flat()]).toEqual([sizes, [...Array(length).keys()]]);
});
