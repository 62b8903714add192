import { expect, it } from 'vitest';
import { scopeOf } from './scope.js';

const now = Date.parse('2026-09-28T03:00:00Z');
const iso = (flag, typed, timezone = 'Asia/Taipei') =>
  new Date(scopeOf({ [flag]: typed, timezone }, { now })[flag]).toISOString().slice(0, 16);

it.each([
  '2026-09-21',
  '2026/9/21',
  '20260921',
  ' 2026.09.21 ',
  '2026年9月21日',
  '7d',
  '1 week ago',
  '2026-09-20T16:00:00Z',
  '2026-09-21 0:00',
  '2026-09-20 18:00+02:00',
])('reads %s as the start of that local day', (typed) => expect(iso('since', typed)).toBe('2026-09-20T16:00'));

it('takes in the whole of the last day', () => {
  expect(iso('until', '2026-09-27')).toBe('2026-09-27T16:00');
  expect(iso('until', 'Yesterday')).toBe('2026-09-27T16:00');
});

it('follows changes of the clocks, and offsets that are not whole hours', () => {
  expect(iso('until', '2026-11-01', 'America/New_York')).toBe('2026-11-02T05:00');
  // Santiago skips this midnight.
  expect(iso('since', '2026-09-06', 'America/Santiago')).toBe('2026-09-06T04:00');
  expect(iso('since', '2026-09-21', 'Asia/Kathmandu')).toBe('2026-09-20T18:15');
});

it.each([
  [{ since: '09/10/2026' }, /which number is the month/],
  [{ until: '2026-02-30' }, /is not a date/],
  [{ since: 'soon' }, /is not a date/],
  [{ since: '2026-09-22', until: '2026-09-21' }, /later than/],
  [{ timezone: 'Mars/Olympus' }, /not a time zone/],
])('refuses %j', (options, message) => expect(() => scopeOf(options)).toThrow(message));
