import { tzOffset } from '@date-fns/tz/tzOffset';
import type { Reading, Settled } from './reading.js';

const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;
const NOT_A_DATE = 'is not a date, such as 2026-03-02 14:30';
const MONTHS = 'january february march april may june july august september october november december'.split(' ');

const TIME =
  /(?:(?<=\d)t|(?<![\d:+]))(?<hour>\d\d?)(?::(?<minute>\d\d)(?::(?<second>\d\d)(?<fraction>[.,]\d+)?)?|(?=\s?[ap]\.?m\b))\s?(?:(?<half>[ap])\.?m\b\.?)?/;
const ZONE = /(?:\b(?:z|utc|gmt)\s?)?(?<sign>[+-])(?<hours>[01]?\d)(?::?(?<minutes>[0-5]\d))?\b|\b(?:z|utc|gmt)\b/;
const FILLER =
  /\b(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?|at|of)\b|(?<=\d)(?:st|nd|rd|th)\b/g;

/**
 * Reads the spellings of people, spreadsheets and programs, as milliseconds since the epoch.
 * `Date.parse` and the lenient libraries guess at 03/04/2026, which a decision must not.
 */
export function readTimestamp(cell: string, zone: string, onZoneless?: () => void): Reading {
  if (/^\d{10}(\.\d+)?$|^\d{13}$/.test(cell)) return Math.round(Number(cell) * (Number(cell) < 1e10 ? 1000 : 1));
  // Spreadsheets count from 1900 or from 1904, and the number does not say which.
  if (/^\d{5}([.,]\d+)?$/.test(cell))
    return "is a spreadsheet's day number: format the column as dates, and save it again";
  if (cell.length > 80) return NOT_A_DATE;
  const text = cell
    .toLowerCase()
    .replace(/^(\d{4})(\d\d)(\d\d)(?=t|$)/, '$1-$2-$3')
    .replace(/t(\d\d)(\d\d)(\d\d)/, 't$1:$2:$3');
  const time = TIME.exec(text);
  const after = time ? text.slice(time.index + time[0].length) : '';
  const named = ZONE.exec(after);
  const clock = time ? clockOf(time.groups ?? {}) : 0;
  if (clock === null) return NOT_A_DATE;
  if (!named) onZoneless?.();

  const { sign = '+', hours = 0, minutes = 0 } = named?.groups ?? {};
  const offset = (sign === '-' ? -MINUTE : MINUTE) * (Number(hours) * 60 + Number(minutes));
  const instant = (day: number): Settled => (named ? day + clock - offset : inZone(day + clock, zone));
  const days = daysOf(time ? `${text.slice(0, time.index)} ${after.replace(ZONE, '')}` : text);
  if (typeof days === 'string') return days;
  if (typeof days === 'number') return instant(days);
  return Object.fromEntries(days.map(([order, day]) => [order, instant(day)]));
}

export function isTimeZone(zone: string): boolean {
  return !Number.isNaN(tzOffset(zone, new Date(0)));
}

function clockOf({
  hour,
  minute = '0',
  second = '0',
  fraction = '0',
  half,
}: Record<string, string | undefined>): number | null {
  if (Number(hour) > (half ? 12 : 23) || Number(minute) > 59 || Number(second) > 59) return null;
  const hours = half ? (Number(hour) % 12) + (half === 'p' ? 12 : 0) : Number(hour);
  const seconds = Number(second) + Number(fraction.replace(',', '.'));
  return (hours * 60 + Number(minute)) * MINUTE + Math.round(seconds * 1000);
}

/** Midnight of the day, or of each day that the text can mean. */
function daysOf(text: string): Settled | [order: string, day: number][] {
  const words = text
    .replace(FILLER, ' ')
    .split(/[\s,./年月日-]+/)
    .filter(Boolean);
  const monthOf = (word: string): number => MONTHS.findIndex((name) => word.length > 2 && name.startsWith(word)) + 1;
  const numbers = words.filter((word) => /^\d+$/.test(word));
  const month = words.map(monthOf).find(Boolean);
  if (numbers.length !== (month ? 2 : 3)) return NOT_A_DATE;
  if (words.length > 3) return 'has a word or a zone that is not known: write the zone as an offset, such as +01:00';

  const [a = '', b = '', c = ''] = numbers;
  if (month) return (a.length === 4 ? dayOf(a, String(month), b) : dayOf(b, String(month), a)) ?? NOT_A_DATE;
  if (a.length === 4) return dayOf(a, b, c) ?? NOT_A_DATE;
  const orders = { 'day-first': dayOf(c, b, a), 'month-first': dayOf(c, a, b), 'year-first': dayOf(a, b, c) };
  const days = Object.entries(orders).filter((entry): entry is [string, number] => entry[1] !== null);
  return days.length > 0 ? days : NOT_A_DATE;
}

function dayOf(year: string, month: string, day: string): number | null {
  if (!/^(\d\d|[1-9]\d{3})$/.test(year) || month.length > 2 || day.length > 2) return null;
  // Two-digit years are read as POSIX reads them.
  const century = year.length === 4 ? 0 : Number(year) < 69 ? 2000 : 1900;
  const date = new Date(Date.UTC(century + Number(year), Number(month) - 1, Number(day)));
  return date.getUTCMonth() === Number(month) - 1 && date.getUTCDate() === Number(day) ? date.getTime() : null;
}

function inZone(wall: number, zone: string): Settled {
  if (zone === 'UTC') return wall;
  const offsetAt = (instant: number): number => Math.round(tzOffset(zone, new Date(instant)) * MINUTE);
  const offsets = [...new Set([offsetAt(wall - DAY), offsetAt(wall + DAY)])];
  const [offset, other] = offsets.filter((each) => offsets.length === 1 || offsetAt(wall - each) === each);
  if (offset !== undefined && other === undefined) return wall - offset;
  return `falls in a change of clocks in ${zone}: add its offset, such as +01:00`;
}
