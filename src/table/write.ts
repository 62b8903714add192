import Papa from 'papaparse';

/** The library's own pattern misses a cell of several lines. */
const FORMULA = /^(\s*[=+\-@＝＋－＠]|[\t\r\n])/;

export type CsvCell = string | number | boolean | null;

/** CSV with no final line end. Text that a spreadsheet would run as a formula gets a leading `'`; null is empty. */
export function formatCsv(header: readonly string[], rows: readonly (readonly CsvCell[])[]): string {
  // Semicolons and tabs are quoted too: a spreadsheet set to split on them would start a new cell there.
  const quotes = (cell: unknown): boolean => typeof cell === 'string' && /[;\t]/.test(cell);
  return Papa.unparse([header, ...rows], { newline: '\n', escapeFormulae: FORMULA, quotes });
}
