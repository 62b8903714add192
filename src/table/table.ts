import { suggest } from '../core/document.js';
import { WaybillError } from '../core/errors.js';
import { clip, number, oneLine } from '../core/text.js';

export interface Row {
  /** As a spreadsheet numbers it, the title and empty rows included. In JSON, its place in the array. */
  number: number;
  /** In the order of the columns: trimmed text, or JSON's own values. `undefined` where the row has no such cell. */
  cells: unknown[];
}

export interface Table {
  file: string;
  /** As the header spells them. */
  columns: string[];
  rows: Row[];
  /** What separates the cells. Null for JSON. */
  separator: string | null;
}

export interface TableRequest {
  /** Names the table in messages, and may give its format. */
  file: string;
  /** The column that names each row. The header is found by it. */
  key: string;
  /** The names of the columns, for a table that has no header. */
  columns?: readonly string[];
  maxRows: number;
  /** Told of each row of units or totals, which is then left out. Without it, such a row is refused. */
  onAside?(problem: string): void;
}

/** `Depends On`, `depends_on` and `dependsOn` are one name. */
export function foldName(name: string): string {
  return name
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s_-]+/g, '');
}

/** The place of a column, or -1. Two columns that both fit are refused. */
export function findColumn({ file, columns }: Pick<Table, 'file' | 'columns'>, name: string): number {
  const placesOf = (fits: (column: string) => boolean): number[] =>
    columns.flatMap((column, index) => (fits(column) ? [index] : []));
  const exact = placesOf((column) => column === name);
  const places = exact.length > 0 ? exact : placesOf((column) => foldName(column) === foldName(name));
  if (places.length > 1) {
    throw new WaybillError(`columns ${places.map((place) => place + 1).join(' and ')} are each named \`${name}\``, {
      location: { file },
      hint: 'Rename all but one.',
    });
  }
  return places[0] ?? -1;
}

/** A row as an object, without its unnamed empty cells. A repeated column name gets its place added. */
export function recordOf({ columns }: Table, { cells }: Row): Record<string, unknown> {
  const record: Record<string, unknown> = Object.create(null);
  cells.forEach((cell, index) => {
    const name = columns[index] ?? '';
    if (name === '' && cell === '') return;
    record[name === '' || name in record ? `${name || 'column'} ${index + 1}` : name] = cell;
  });
  return record;
}

export function noKeyColumn({ file, key }: Pick<TableRequest, 'file' | 'key'>, columns: string[]): WaybillError {
  const names = columns.slice(0, 20).map((column) => clip(oneLine(column), 40));
  const near = suggest(key, names.filter(Boolean));
  return new WaybillError(`no column is named \`${key}\``, {
    location: { file },
    hint: near?.startsWith('Use')
      ? `${near} If those are values, name the columns beside its \`file\` or \`command\`: \`columns: [${key}${names.length > 1 ? ', …' : ''}]\`.`
      : near,
  });
}

export function tooManyRows({ file, maxRows }: TableRequest): WaybillError {
  return new WaybillError(`the table is over the limit of ${number(maxRows)} rows`, {
    location: { file },
    hint: 'Split it into smaller tables.',
  });
}

export function cutOff(file: string, sign: string, hint = 'Save or fetch it again, whole.'): WaybillError {
  return new WaybillError(`the table looks cut off: ${sign}`, { location: { file }, hint });
}
