import { printable } from '../../core/text.js';
import { type CsvCell, formatCsv } from '../../table/write.js';

/** Fields that say which row of a list a figure belongs to. */
const LABELS = [
  'id',
  'model',
  'role',
  'class',
  'spender',
  'day',
  'rule',
  'chosen',
  'ran',
  'from',
  'to',
  'verdict',
  'ending',
  'turn',
  'tool',
  'example',
  'kind',
  'type',
  'cause',
  'name',
  'why',
  'subject',
  'account',
  'window',
];

function cellsOf(value: unknown, path: string): [string, CsvCell][] {
  if (typeof value !== 'object' || value === null)
    return [[path, typeof value === 'string' ? printable(value) : (value as CsvCell)]];
  return Object.entries(value).flatMap(([key, inner]) => cellsOf(inner, path ? `${path}.${key}` : key));
}

function rowsOf(value: object, table: string): CsvCell[][] {
  return Object.entries(value).flatMap(([key, inner]): CsvCell[][] => {
    const path = table ? `${table}.${key}` : key;
    if (typeof inner !== 'object' || inner === null) return cellsOf(inner, key).map((cell) => [table, null, ...cell]);
    if (!Array.isArray(inner)) return rowsOf(inner, path);
    return inner.flatMap((item) => {
      const cells = cellsOf(item, '');
      const name = cells.flatMap(([field, label]) => (LABELS.includes(field) ? [label ?? 'unknown'] : [])).join(' / ');
      return cells.filter(([field]) => !LABELS.includes(field)).map((cell) => [path, name, ...cell]);
    });
  });
}

/** Every figure of the JSON, one to a row, ready for a pivot table. An empty value is unknown. */
export function reportCsv(report: object): string {
  return formatCsv(['table', 'row', 'field', 'value'], rowsOf(report, ''));
}
