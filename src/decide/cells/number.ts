import type { Reading } from './reading.js';

const withMarks = (decimal: string, group: string): RegExp =>
  new RegExp(
    `^[+-]?(?=\\${decimal}?\\d)(\\d*|[1-9]\\d{0,2}([${group}'’\\s]\\d{3})+)(\\${decimal}\\d*)?(e[+-]?\\d+)?$`,
    'i',
  );
const WITH_POINT = withMarks('.', ',');
const WITH_COMMA = withMarks(',', '.');

export function readNumber(cell: string): Reading {
  // Accounts write a negative as (3.5) or 3.5-.
  const text = cell
    .replace(/[！-～]/g, (wide) => wide.normalize('NFKC'))
    .replace(/^(?:−(.+)|\((.+)\)|(.+)-)$/, '-$1$2$3');
  if (/^[+-]?\d{1,300}$/.test(text)) return Number(text);
  const reading: Reading = {};
  if (WITH_POINT.test(text)) reading.point = Number(text.replace(/[,'’\s]/g, ''));
  if (WITH_COMMA.test(text)) reading.comma = Number(text.replace(/[.'’\s]/g, '').replace(',', '.'));
  const values = Object.values(reading);
  return values.length > 0 && values.every(Number.isFinite) ? reading : 'is not a number';
}
