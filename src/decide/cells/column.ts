import { foldName } from '../../table/table.js';
import type { FieldType, SourceSpec } from '../schema.js';
import { readNumber } from './number.js';
import { type Reading, settleColumn } from './reading.js';
import { readTimestamp } from './timestamp.js';

export type Value = boolean | number | string | Date | string[];

/** Why a cell has no value, in words that follow the cell's text. */
export class Unreadable {
  constructor(readonly why: string) {}
}

export interface Column {
  values: (Value | Unreadable)[];
  /** How it was read, in words that follow the column's name. */
  assumptions: string[];
}

export const EMPTY = new Unreadable('is empty');
const MISSING = new Unreadable('is missing');
const SHEET_ERROR = /^#(N\/A|REF!|VALUE!|NAME\?|DIV\/0!|NUM!|NULL!|ERROR!|SPILL!|CALC!|#+)$/;
const YES = new Set('true t yes y 1 on wahr ja vrai oui verdadero sí si 是'.split(' '));
const NO = new Set('false f no n 0 off falsch nein faux non falso 否'.split(' '));

/** Gives each cell its declared type. A column is read whole, since one cell can show how another is written. */
export function readColumn(
  cells: readonly unknown[],
  type: FieldType,
  source: SourceSpec,
  separator: string | null,
): Column {
  const texts = cells.map((cell) => textOf(cell, type));
  const assumptions: string[] = [];
  const each = (read: (text: string, index: number) => Value | Unreadable): Column => ({
    values: texts.map((text, index) => (typeof text === 'string' ? read(text, index) : text)),
    assumptions,
  });
  const settled = (
    read: (text: string, index: number) => Reading,
    conventions: Parameters<typeof settleColumn>[1],
    wrap: (value: number) => Value,
  ): Column => {
    const { values, shown } = settleColumn(
      texts.map((text, index) => (typeof text === 'string' ? read(text, index) : '')),
      conventions,
    );
    if (shown) assumptions.push(`was read with \`${conventions.setting}: ${shown}\`, as its other cells show`);
    return each((_text, index) => {
      const value = values[index] ?? '';
      return typeof value === 'string' ? new Unreadable(value) : wrap(value);
    });
  };

  switch (type) {
    case 'string':
      return each((text) => text);
    case 'list':
      return each(readList);
    case 'bool':
      return each(
        (text) =>
          YES.has(text.toLowerCase()) || (NO.has(text.toLowerCase()) ? false : new Unreadable('is not true or false')),
      );
    case 'number': {
      // Where a comma separates cells, or in JSON, a point is the decimal mark unless the column shows otherwise.
      const usual = (index: number): string | undefined =>
        (separator ?? ',') === ',' && !String(cells[index]).includes(',') ? 'point' : undefined;
      const currencies = new Set(texts.flatMap((text) => (typeof text === 'string' && text.match(/\p{Sc}/u)) || []));
      const read = (text: string, index: number): Reading => {
        if (typeof cells[index] === 'number') return Number(text);
        if (currencies.size > 1) return `is in a column that mixes ${[...currencies].join(' and ')}`;
        return readNumber(currencies.size > 0 ? text.replace(/\s?\p{Sc}\s?/u, '') : text);
      };
      return settled(read, { chosen: source.decimal, setting: 'decimal', usual }, Number);
    }
    case 'timestamp': {
      const onZoneless = (): void => {
        if (!source.timezone)
          assumptions[0] = 'has times with no zone, which were read as UTC; `timezone` on the source sets another';
      };
      const read = (text: string): Reading => readTimestamp(text, source.timezone ?? 'UTC', onZoneless);
      return settled(read, { chosen: source.dates, setting: 'dates' }, (time) => new Date(time));
    }
    default: {
      const outside = new Unreadable(`is not one of ${type.join(', ')}`);
      const loosely = new Map<string, string | Unreadable>();
      for (const value of type) loosely.set(foldName(value), loosely.has(foldName(value)) ? outside : value);
      return each((text) =>
        type.includes(text)
          ? text
          : (loosely.get(foldName(text)) ?? loosely.get(foldName(text.replace(/\.$/, ''))) ?? outside),
      );
    }
  }
}

function textOf(cell: unknown, type: FieldType): string | Unreadable {
  if (cell === undefined || cell === null) return MISSING;
  if (Array.isArray(cell) && type === 'list') return JSON.stringify(cell);
  if (typeof cell === 'object') return new Unreadable(type === 'list' ? 'is not a list' : 'is not a single value');
  const text = String(cell).trim().normalize('NFC');
  if (SHEET_ERROR.test(text)) return new Unreadable("is a spreadsheet's error");
  const mayBeEmpty = type === 'string' || type === 'list' || (Array.isArray(type) && type.includes(''));
  return text === '' && !mayBeEmpty ? EMPTY : text;
}

/** `a, b`, `a; b`, `a|b`, a line each, or an array as JSON or Python prints it. */
function readList(text: string): string[] | Unreadable {
  if (/^(\?+|n\/?a|nan|null|tb[cd]|unknown)$/i.test(text))
    return new Unreadable('is not a list: leave the cell empty for none');
  if (!text.startsWith('[')) return entriesOf(text);
  try {
    const entries: unknown[] = JSON.parse(text);
    return entries.some((entry) => typeof entry === 'object')
      ? new Unreadable('is not a list of plain values')
      : entries.map((entry) => String(entry).trim());
  } catch {
    return text.endsWith(']') ? entriesOf(text.slice(1, -1)) : new Unreadable('is a list that never closes');
  }
}

function entriesOf(text: string): string[] {
  return text
    .split(/[,;|\n，、]/)
    .map((entry) => entry.trim().replace(/^(["'])(.*)\1$/, '$2'))
    .filter(Boolean);
}
