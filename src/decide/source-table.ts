import { isWaybillError, messageOf, WaybillError } from '../core/errors.js';
import { clip } from '../core/text.js';
import { parseTable } from '../table/read.js';
import { cutOff, findColumn } from '../table/table.js';
import { EMPTY, readColumn, Unreadable, type Value } from './cells/column.js';
import { keysAreText, mayBeOneKey, plainKey, shownKey } from './keys.js';
import type { DecisionSpec, SourceSpec } from './schema.js';

const MAX_ROWS = 500_000;

export interface BadCell {
  field: string;
  row: number;
  key: string;
  /** The cell and what is wrong with it: `"maybe" is not true or false`. */
  problem: string;
}

/** A source, read as its fields' types. */
export interface SourceTable {
  name: string;
  /** Each key's place in the columns, in input order. */
  places: Map<string, number>;
  /** The fields that it has. */
  columns: Map<string, (Value | Unreadable)[]>;
  badCells: BadCell[];
  assumptions: string[];
  /** The first key that two rows give different values. */
  conflict: WaybillError | null;
}

export function readSource(name: string, text: string, spec: DecisionSpec): SourceTable | { failure: string } {
  try {
    return readWholeSource(name, text, spec);
  } catch (error) {
    return { failure: describeFailure(error) };
  }
}

function readWholeSource(name: string, text: string, spec: DecisionSpec): SourceTable {
  const source = spec.sources[name] as SourceSpec;
  const file = source.file ?? name;
  const keyColumn = source.key ?? spec.key;
  const assumptions: string[] = [];
  // In the list of candidates, a row that only looks like a total may protect another, so there it is refused.
  const onAside =
    name === Object.keys(spec.sources)[0]
      ? undefined
      : (problem: string) => assumptions.push(`In \`${name}\`, ${problem}, and was left out.`);
  const table = parseTable(text, { file, key: keyColumn, columns: source.columns, maxRows: MAX_ROWS, onAside });
  const { rows } = table;
  const read: SourceTable = {
    name,
    places: new Map(),
    columns: new Map(),
    badCells: [],
    assumptions,
    conflict: null,
  };

  for (const [field, type] of Object.entries(spec.fields)) {
    if (source.fields && !source.fields.includes(field)) continue;
    const column = findColumn(table, field === spec.key ? keyColumn : field);
    if (column < 0) continue;
    const { values, assumptions: assumed } = readColumn(
      rows.map(({ cells }) => cells[column]),
      type,
      source,
      table.separator,
    );
    read.columns.set(field, values);
    assumptions.push(...assumed.map((assumption) => `\`${field}\` in \`${name}\` ${assumption}.`));
    rows.forEach(({ number, key, cells }, place) => {
      const value = values[place];
      if (!(value instanceof Unreadable)) return;
      const cell = value === EMPTY ? null : (cells[column] ?? null);
      const shown = cell === null ? '' : `${clip(JSON.stringify(cell), 60)} `;
      const endsTheText = table.separator && place === rows.length - 1 && column === cells.length - 1;
      if (endsTheText && cell !== null && text.endsWith(String(cell))) {
        throw cutOff(file, `it stops in row ${number}, where \`${field}\` ${shown}${value.why}`);
      }
      read.badCells.push({ field, row: number, key, problem: shown + value.why });
    });
  }

  const asText = keysAreText(spec);
  const firsts = new Map<string, number>();
  rows.forEach(({ key, number }, place) => {
    const plain = asText ? key.normalize('NFC') : plainKey(key);
    const first = firsts.get(plain);
    if (first === undefined) {
      firsts.set(plain, place);
      read.places.set(key, place);
      return;
    }
    const [field] = [...read.columns].find(([, values]) => !isSame(values[first], values[place])) ?? [];
    if (field === undefined) return;
    const earlier = rows[first]?.key ?? key;
    if (earlier.normalize('NFC') !== key.normalize('NFC'))
      read.conflict ??= mayBeOneKey(
        spec,
        `in \`${name}\`, \`${field}\` differs for ${shownKey(earlier)} and ${shownKey(key)}`,
      );
    read.conflict ??= new WaybillError(
      `rows ${rows[first]?.number} and ${number} share the key ${shownKey(key)} and disagree on \`${field}\``,
      { location: { file }, hint: 'Keep one of them.' },
    );
  });
  return read;
}

export function isSame(a: Value | Unreadable | undefined, b: Value | Unreadable | undefined): boolean {
  return a === b || JSON.stringify(a) === JSON.stringify(b);
}

/** An error as one line of a gap, with its line and its hint. */
export function describeFailure(error: unknown): string {
  if (!isWaybillError(error)) return messageOf(error);
  const line = error.location?.line ? `, in line ${error.location.line}` : '';
  return `${error.message}${line}${error.hint ? `. ${error.hint.replace(/\.$/, '')}` : ''}`;
}
