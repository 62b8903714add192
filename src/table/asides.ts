// Rows that speak of a table and are no part of it: the units under its header, and its totals.
import { WaybillError } from '../core/errors.js';
import { findColumn, type Row, type Table, type TableRequest } from './table.js';

const TOTALS =
  '(?:grand |sub-? ?)?totals?|sum|summe|gesamt(?:summe)?|totale|totaal|somme|suma|итого|всего|合計|合计|總計|总计|小计|Σ';
const TOTAL = new RegExp(`^(?:${TOTALS}):?$`, 'iu');
/** Words that an ordinary row may have too, so its other cells must bear them out. */
const SUMMARY = new RegExp(
  String.raw`^(?:${TOTALS}|all|overall|average|avg|mean|median)(?:[\s:(]|$)|\s(?:${TOTALS}):?$|^\(\d+ rows?\)$`,
  'iu',
);
const UNIT =
  /^(?:[([].+[)\]]|(?:in )?(?:[%‰#\p{Sc}]|°[cf]?|[kmgt]i?b|[kmcµn]?[msglw]|k?wh|h|d|sec|min|hrs?|(?:byte|second|minute|hour|day|week|month|year|frame|piece|unit)s?|pcs|qty|count|percent|usd|eur|gbp|jpy|cny|chf|utc|int(?:eger)?|float|number|date(?:time)?|[ymd]{2,4}[-./][ymd./: h-]+)(?:\/\w+)?)$/iu;
const FIGURE = /^[-+−(]?\p{Sc}?\s?[.,]?\d/u;
const NO_VALUE = /^(?:|-+|\?+|\(?(?:n\/?a|nan|null|none|tb[cd]|unknown)\)?|#.+)$/i;
/** Each is held against the whole table, so more than these would cost more than reading it. */
const MOST_SUSPECTS = 20;

const textOf = (cell: unknown): string => (cell === undefined || cell === null ? '' : String(cell));

/** Refuses the first such row. With `request.onAside`, leaves them out and tells of each. */
export function withoutAsides(table: Table, request: TableRequest): Table {
  const { rows, file } = table;
  const key = findColumn(table, request.key);
  const asides = new Map<Row, string>();
  if (rows.length > 1 && isUnits(table, request.columns !== undefined))
    asides.set(rows[0] as Row, 'units or a second header');
  const labelOf = ({ cells }: Row): string => textOf(cells[key]) || textOf(cells.find(Boolean));
  const suspects = new Set(rows.filter((row) => SUMMARY.test(labelOf(row))));
  const plain = suspects.size > 0 ? rows.filter((row) => !suspects.has(row) && !asides.has(row)) : [];
  for (const row of [...suspects].slice(-MOST_SUSPECTS)) {
    // A spreadsheet puts its total there, whatever it adds up.
    const closes = table.separator !== null && row === rows.at(-1) && rows.length > 1 && TOTAL.test(labelOf(row));
    if (closes || (plain.length > 1 && (sumsUp(row, plain, key) || isOutOfKind(row, plain, key))))
      asides.set(row, 'a total of the others');
  }
  for (const [row, what] of asides) {
    const problem = `row ${row.number}${row === rows.at(-1) ? ', the last,' : ''} looks like ${what}`;
    if (!request.onAside) {
      const hint = 'Remove it. If it is a row like any other, move it, or fill in its empty cells.';
      throw new WaybillError(problem, { location: { file }, hint });
    }
    request.onAside(problem);
  }
  return asides.size > 0 ? { ...table, rows: rows.filter((row) => !asides.has(row)) } : table;
}

/** The first row has no figure where the others have them, and a unit there. With no header, any word will do. */
function isUnits({ columns, rows, separator }: Table, headerless: boolean): boolean {
  if (separator === null) return false;
  const below = rows.slice(1, 200);
  const overFigures = columns.flatMap((_, column) => {
    const values = below.map(({ cells }) => textOf(cells[column])).filter((text) => !NO_VALUE.test(text));
    return values.length > 0 && values.every((text) => FIGURE.test(text)) ? [textOf(rows[0]?.cells[column])] : [];
  });
  const isUnit = (text: string): boolean => !NO_VALUE.test(text) && (headerless || UNIT.test(text));
  return !overFigures.some((text) => FIGURE.test(text)) && overFigures.some(isUnit);
}

/** Some cell is the sum or the mean of its column, or the sum of the rows just above it. */
function sumsUp(row: Row, plain: readonly Row[], key: number): boolean {
  const figureOf = (cell: unknown): number => Number(textOf(cell).replace(/[^\d.-]/g, ''));
  return row.cells.some((cell, column) => {
    if (column === key || !FIGURE.test(textOf(cell)) || !figureOf(cell)) return false;
    const isIt = (value: number): boolean => Math.abs(value - figureOf(cell)) < 0.006;
    const [values, above] = [new Set<number>(), { sum: 0, rows: 0 }];
    let sum = 0;
    for (const { number, cells } of plain.toReversed()) {
      const value = figureOf(cells[column]);
      values.add(value);
      sum += value;
      if (number > row.number || !value) continue;
      above.sum += value;
      if (++above.rows > 1 && isIt(above.sum)) return true;
    }
    return !values.has(figureOf(cell)) && (isIt(sum) || isIt(sum / plain.length));
  });
}

/** It has no key or words where every other row has them, or words for a key where the others have numbers. */
function isOutOfKind({ cells }: Row, plain: readonly Row[], key: number): boolean {
  const always = (column: number, fits: (text: string) => boolean): boolean =>
    plain.every((row) => fits(textOf(row.cells[column])));
  const isWords = (text: string): boolean => text !== '' && !FIGURE.test(text);
  return (
    /^$|^\(\d+ /.test(textOf(cells[key])) ||
    (!/^all\b/i.test(textOf(cells[key])) && always(key, (text) => FIGURE.test(text))) ||
    (plain[0] as Row).cells.some((_, column) => textOf(cells[column]) === '' && always(column, isWords))
  );
}
