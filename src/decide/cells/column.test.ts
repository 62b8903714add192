import { describe, expect, it } from 'vitest';
import { readColumn, Unreadable } from './column.js';

const read = (cells, type, source = {}, separator = ',') =>
  readColumn(cells, type, source, separator).values.map((value) => {
    if (value instanceof Unreadable) return `? ${value.why}`;
    return value instanceof Date ? value.toISOString() : value;
  });
const unknown = (why) => expect.stringMatching(new RegExp(`^\\? .*${why}`));

describe('timestamps', () => {
  it.each([
    '2026-03-25T14:30:00Z',
    '2026-03-25T14:30:00.000000+00:00',
    '2026-03-25 15:30:00 +0100',
    '2026-03-25 09:30-05',
    '2026-03-25 14:30 UTC',
    '2026/3/25 14:30',
    '20260325T143000Z',
    '25.03.2026 14:30',
    '25/3/2026, 14:30:00',
    '3/25/26 2:30 PM',
    '25-Mar-26 14:30',
    'March 25th, 2026 at 2:30\u202fp.m.',
    'Wed, 25 Mar 2026 14:30:00 GMT',
    'Wed Mar 25 20:00:00 2026 +0530',
    'Wed Mar 25 14:30:00 UTC 2026',
    '2026年3月25日 14:30',
    '1774449000',
    1774449000000,
  ])('reads %s', (cell) => {
    expect(read([cell], 'timestamp')).toEqual(['2026-03-25T14:30:00.000Z']);
  });

  it.each([
    ['03/04/2026', 'ambiguous'],
    ['25/03/26', 'ambiguous'],
    ['2026-02-30', 'not a date'],
    ['2026-03-25 25:00', 'not a date'],
    ['2026-03-25 14:30 IST', 'zone'],
    ['25 March', 'not a date'],
    ['46106.6', 'day number'],
    ['soon', 'not a date'],
  ])('never guesses at %s', (cell, why) => {
    expect(read([cell], 'timestamp')).toEqual([unknown(why)]);
  });

  it('takes the order from the column or the source, unless the column has both', () => {
    expect(read(['03/04/2026', '25/04/2026'], 'timestamp')[0]).toMatch('2026-04-03');
    expect(read(['03/04/2026', '04/25/2026'], 'timestamp', { dates: 'day-first' })).toEqual([
      '2026-04-03T00:00:00.000Z',
      unknown('does not fit'),
    ]);
    expect(read(['03/04/2026', '25/04/2026', '04/25/2026'], 'timestamp')[0]).toEqual(unknown('ambiguous'));
  });

  it("reads times in the source's zone, but not those that the clocks skip or repeat", () => {
    const cells = ['2026-07-01 12:00', '2026-03-29 03:30', '2026-03-29 02:30', '2026-10-25 02:30'];
    expect(read(cells, 'timestamp', { timezone: 'Europe/Berlin' })).toEqual([
      '2026-07-01T10:00:00.000Z',
      '2026-03-29T01:30:00.000Z',
      unknown('change of clocks'),
      unknown('change of clocks'),
    ]);
  });
});

describe('numbers', () => {
  it('reads either decimal mark, and grouped digits', () => {
    const cells = ['1,5', '1.5', '1.234,5', '1,234.5', '1\u00a0234,5', "1'234", '−2', '1e3', '0,125', '.5'];
    expect(read(cells, 'number', {}, ';')).toEqual([1.5, 1.5, 1234.5, 1234.5, 1234.5, 1234, -2, 1000, 0.125, 0.5]);
  });

  it('reads full-width digits and the negatives of accounts', () => {
    expect(read(['１２．５', '(3.5)', '3.5-'], 'number')).toEqual([12.5, -3.5, -3.5]);
  });

  it('settles 1.234 and 1,234 only on evidence', () => {
    expect(read(['1,234'], 'number')).toEqual([unknown('ambiguous')]);
    expect(read(['1.234'], 'number', {}, ';')).toEqual([unknown('ambiguous')]);
    expect(read(['1.234'], 'number')).toEqual([1.234]);
    expect(read(['1.234', '2,5'], 'number', {}, ';')).toEqual([1234, 2.5]);
    expect(read(['1,234', 1.234], 'number', { decimal: 'comma' })).toEqual([1.234, 1.234]);
  });

  it.each(['12%', '0x10', '1e999', '1,2,3', '-', 'NaN'])('refuses %s', (cell) => {
    expect(read([cell], 'number')).toEqual([unknown('not a number')]);
  });
});

it('reads bools, listed values and lists', () => {
  expect(read(['TBD'], 'list')).toEqual([unknown('not a list')]);
  expect(read(['TRUE', 'yes', 1, 'No', false, '', 'maybe'], 'bool')).toEqual([
    true,
    true,
    true,
    false,
    false,
    unknown('empty'),
    unknown('not true'),
  ]);
  expect(read(['Director Flagged.', 'rush'], ['director_flagged'])).toEqual([
    'director_flagged',
    unknown('not one of'),
  ]);
  expect(read(['', '1; 2', "['1', '2']", [1, 2], null, '#REF!', '[1,'], 'list')).toEqual([
    [],
    ['1', '2'],
    ['1', '2'],
    ['1', '2'],
    unknown('missing'),
    unknown('error'),
    unknown('never closes'),
  ]);
});

describe('money', () => {
  it('is read when a column has one currency', () => {
    expect(read(['$1,200.50', '-$3', '($4.25)', '7'], 'number')).toEqual([1200.5, -3, -4.25, 7]);
    expect(read(['1.200,50\u00a0€', '3 €'], 'number', {}, ';')).toEqual([1200.5, 3]);
  });

  it('is never compared across currencies', () => {
    expect(read(['$3', '£3'], 'number')).toEqual(Array(2).fill(unknown('mixes')));
  });
});
