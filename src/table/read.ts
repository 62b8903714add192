import { WaybillError } from '../core/errors.js';
import { clip, oneLine, unfenced } from '../core/text.js';
import { readText } from '../system/read-text.js';
import { parseDelimited } from './delimited.js';
import { parseJsonTable } from './json.js';
import { findColumn, noKeyColumn, type Row, type Table, type TableRequest } from './table.js';

export const MAX_TABLE_MEGABYTES = 100;
export const MAX_ITEMS = 100_000;

export interface KeyedRow extends Row {
  key: string;
}

/** Every row has a key. Two rows may still share one. */
export interface KeyedTable extends Table {
  rows: KeyedRow[];
}

/** Reads CSV, TSV, JSON or JSON Lines, told apart by content. Throws a `WaybillError` that names the row. */
export function parseTable(source: string, request: TableRequest): KeyedTable {
  const { file, key } = request;
  const text = unfenced(source.replace(/^\ufeff/, ''));
  if (!request.columns && !/\S/.test(text))
    throw new WaybillError('the table is empty: it has no header', { location: { file } });
  const isJson =
    /\.(jsonl?|ndjson)$/i.test(file) ||
    /^\s*(\/\/ .*\s+)?(\{\s*["}]|\[\s*([{"\]]|\[\s*["\d-]|-?\d+\s*[,\]]|$))/.test(text);
  const table = isJson ? parseJsonTable(text, request) : parseDelimited(text, request);
  const place = findColumn(table, key);
  if (place < 0) throw noKeyColumn(request, table.columns);
  return { ...table, rows: table.rows.map((row) => ({ ...row, key: keyOf(row, place, request) })) };
}

/** The rows of `{ file, key }`, each with a key of its own. */
export function readKeyedTable(file: string, key: string, columns?: readonly string[]): KeyedTable {
  const table = parseTable(readText(file, MAX_TABLE_MEGABYTES), { file, key, columns, maxRows: MAX_ITEMS });
  const seen = new Map<string, number>();
  for (const row of table.rows) {
    const earlier = seen.get(row.key.normalize('NFC'));
    if (earlier !== undefined) {
      throw new WaybillError(`row ${row.number} repeats the key \`${clip(oneLine(row.key), 80)}\` of row ${earlier}`, {
        location: { file },
        hint: `Give each row its own \`${key}\`, or set \`key\` to a column that tells them apart.`,
      });
    }
    seen.set(row.key.normalize('NFC'), row.number);
  }
  return table;
}

function keyOf({ number, cells }: Row, place: number, { file, key }: TableRequest): string {
  const cell = cells[place] ?? '';
  const refuse = (problem: string, hint: string): WaybillError =>
    new WaybillError(`row ${number} ${problem}`, { location: { file }, hint });
  if (typeof cell === 'object') throw refuse(`has a list or an object as its \`${key}\``, 'A key is text or a number.');
  if (typeof cell === 'number' && Math.abs(cell) > Number.MAX_SAFE_INTEGER) {
    throw refuse(`has an \`${key}\` with more digits than a JSON number keeps`, 'Put it in double quotes.');
  }
  const text = String(cell).trim();
  if (text === '') throw refuse(`has no \`${key}\``, 'Fill it in, or remove the row.');
  return text;
}
