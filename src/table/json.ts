import { type ParseError, parse, printParseErrorCode, visit } from 'jsonc-parser';
import { WaybillError } from '../core/errors.js';
import { count, number } from '../core/text.js';
import { withoutAsides } from './asides.js';
import { cutOff, foldName, type Row, type Table, type TableRequest, tooManyRows } from './table.js';

const MAX_COLUMNS = 2000;
const LENIENT = { allowTrailingComma: true };

type Numbered = [number: number, value: unknown];

/** An array of objects, an object that holds one such array, an array of keys, or JSON Lines. */
export function parseJsonTable(text: string, request: TableRequest): Table {
  const { file, key } = request;
  const columns: string[] = [];
  const places = new Map<string, number>();
  const placeOf = (name: string): number => {
    const known = places.get(name);
    if (known !== undefined) return known;
    if (columns.length === MAX_COLUMNS) {
      throw new WaybillError(`the table is over the limit of ${number(MAX_COLUMNS)} columns`, { location: { file } });
    }
    places.set(name, columns.length);
    return columns.push(name) - 1;
  };
  const values = valuesOf(text, request);
  if (values.length > request.maxRows) throw tooManyRows(request);
  if (values.length === 0) placeOf(key);
  const rows = values.map(([number, value]): Row => {
    if (Array.isArray(value) && value.length !== request.columns?.length) {
      throw new WaybillError(`row ${number} is an array of ${count(value.length, 'cell')}`, {
        location: { file },
        hint: `Make each row an object, { "${key}": "a1" }, or name every cell in \`columns\`.`,
      });
    }
    const cells: unknown[] = [];
    for (const [name, cell] of Object.entries(isObject(value) ? value : { [key]: value }))
      cells[placeOf((Array.isArray(value) && request.columns?.[Number(name)]) || name)] = cell;
    return { number, cells };
  });
  return withoutAsides({ file, columns, rows, separator: null }, request);
}

function valuesOf(text: string, request: TableRequest): Numbered[] {
  const whole = parseOrUndefined(text);
  if (whole !== undefined) return rowsIn(whole, request).map((value, index) => [index + 1, value]);
  const lines = text.split(/\r\n?|\n/).map((line) => (/^\s*\/\//.test(line) ? '' : line));
  const isJsonLines = parseOrUndefined(lines.find((line) => line.trim()) ?? '') !== undefined;
  if (!isJsonLines) throw syntaxProblem(text, request.file, 0, true);

  const values: Numbered[] = [];
  const last = lines.findLastIndex((line) => line.trim());
  lines.forEach((line, index) => {
    if (!line.trim()) return;
    const value = parseOrUndefined(line.trim());
    if (value === undefined) throw syntaxProblem(line, request.file, index, index === last);
    if (values.push([index + 1, value]) > request.maxRows) throw tooManyRows(request);
  });
  return values;
}

function rowsIn(whole: unknown, { key, columns = [] }: TableRequest): unknown[] {
  // JSON Lines with one row is an array of cells.
  if (Array.isArray(whole)) return columns.length > 1 && whole.length > 0 && !whole.some(isObject) ? [whole] : whole;
  const hasKey = (value: unknown): boolean =>
    isObject(value) && Object.keys(value).some((name) => foldName(name) === foldName(key));
  if (!isObject(whole) || hasKey(whole)) return [whole];
  const arrays = Object.values(whole).filter(Array.isArray);
  const fitting = arrays.length === 1 ? arrays : arrays.filter((array) => hasKey(array[0]));
  return (fitting.length === 1 && fitting[0]) || [whole];
}

function parseOrUndefined(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // People who edit JSON leave comments and last commas. The parser that takes those is much the slower.
    const errors: ParseError[] = [];
    const value: unknown = parse(text, errors, LENIENT);
    return errors.length === 0 ? value : undefined;
  }
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null;
}

/** `JSON.parse` gives no line, so a second parser finds the place. */
function syntaxProblem(text: string, file: string, linesAbove: number, endsTheFile: boolean): WaybillError {
  let first: (ParseError & { line: number; column: number }) | undefined;
  visit(
    text,
    {
      onError(error, offset, length, line, column) {
        first ??= { error, offset, length, line, column };
      },
    },
    LENIENT,
  );
  const line = linesAbove + (first?.line ?? 0) + 1;
  const atTheEnd =
    first && first.offset + first.length >= text.trimEnd().length && !/^[\]}]/.test(text.slice(first.offset));
  if (endsTheFile && atTheEnd) return cutOff(file, `the JSON stops in line ${line}, unfinished`);
  const why = first ? printParseErrorCode(first.error).replace(/\B[A-Z]/g, ' $&') : 'a syntax error';
  return new WaybillError(`not valid JSON: ${why.toLowerCase()}`, {
    location: { file, line, column: (first?.column ?? 0) + 1 },
    hint: 'JSON takes double quotes around names and text, and a comma between values.',
  });
}
