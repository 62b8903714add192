import Papa from 'papaparse';
import { WaybillError } from '../core/errors.js';
import { cutOff, foldName, noKeyColumn, type Row, type Table, type TableRequest, tooManyRows } from './table.js';

const SEPARATORS = [',', ';', '\t', '|'];
/** Separates nothing, so that a comma in a one-column table is part of its cell. */
const NO_SEPARATOR = '\u0001';
/** What spreadsheets call the row that they add under a table. */
const TOTAL = /^(?:(?:grand )?totals?|sum|summe|合計|合计|總計|总计):?$/i;
const HEADER_WITHIN = { rows: 50, characters: 200_000 };

interface Header {
  separator: string;
  /** Rows above it. */
  index: number;
  columns: string[];
}

/** CSV and its kin. The separator and the header row are those under which the key column appears. */
export function parseDelimited(source: string, request: TableRequest): Table {
  const { file } = request;
  const text = source.replace(/\r+\n?/g, (ending) => (ending.endsWith('\n') ? '\n' : '\n'.repeat(ending.length)));
  const declared = /^"?sep=(.)"?[,;\t ]*\n/i.exec(text)?.[1];
  const { separator, index, columns } = findHeader(text, declared ? [declared] : SEPARATORS, request);
  const width = columns.findLastIndex(Boolean) + 1;
  const rows: Row[] = [];
  let number = 0;
  Papa.parse<string[]>(text, {
    delimiter: columns.length === 1 ? NO_SEPARATOR : separator,
    newline: '\n',
    // The fast mode splits the whole text before the first row can be counted.
    fastMode: false,
    step({ data, errors: [error] }) {
      if (++number <= index + 1) return;
      if (error) throw quoteProblem(file, number, error);
      const cells = data.map((cell) => cell.trim());
      if (!cells.some(Boolean)) return;
      if (cells.findLastIndex(Boolean) >= columns.length) {
        throw new WaybillError(`row ${number} has ${cells.length} cells, and the header has ${columns.length}`, {
          location: { file },
          hint: `Put a cell that holds ${JSON.stringify(separator)} in double quotes.`,
        });
      }
      if (rows.push({ number, cells }) > request.maxRows) throw tooManyRows(request);
    },
  });

  // People leave off empty cells at the end of a row. A short last row with no such company is a file that stopped.
  const last = rows.at(-1);
  const isShort = ({ cells }: Row): boolean => cells.length < width;
  if (last && isShort(last) && (!text.endsWith('\n') || rows.find(isShort) === last)) {
    throw cutOff(
      file,
      `row ${last.number}, the last, has ${last.cells.length} of ${width} cells`,
      'Save or fetch it again, whole. If that row is a footer, remove it; if it is complete, add its empty cells.',
    );
  }
  if (last && rows.length > 1 && TOTAL.test(String(last.cells.find(Boolean)))) {
    throw new WaybillError(`row ${last.number}, the last, looks like a total of the others`, {
      location: { file },
      hint: 'Remove it. If it is a row like any other, move it up.',
    });
  }
  return { file, columns, rows, separator };
}

function findHeader(text: string, separators: readonly string[], request: TableRequest): Header {
  const top = text.slice(0, HEADER_WITHIN.characters);
  const lines = separators.flatMap((separator) =>
    Papa.parse<string[]>(top, { delimiter: separator, newline: '\n', preview: HEADER_WITHIN.rows }).data.map(
      (cells, index) => ({ separator, index, columns: cells.map((cell) => cell.trim()) }),
    ),
  );
  const filled = ({ columns }: Header): number => columns.filter(Boolean).length;
  // A title may mention the key too, but it is much narrower than the table under it.
  const firstWide = (among: Header[]): Header | undefined => {
    const widest = Math.max(...among.map(filled));
    return among
      .filter((line) => filled(line) * 2 > widest)
      .sort((a, b) => a.index - b.index || b.columns.length - a.columns.length)[0];
  };
  const key = foldName(request.key);
  const header = firstWide(lines.filter(({ columns }) => columns.some((column) => foldName(column) === key)));
  if (!header) throw noKeyColumn(request, firstWide(lines)?.columns ?? []);
  return header;
}

function quoteProblem(file: string, row: number, { code }: Papa.ParseError): WaybillError {
  if (code === 'MissingQuotes') return cutOff(file, `a quote in row ${row} never closes`);
  return new WaybillError(`row ${row} has a stray double quote`, {
    location: { file },
    hint: 'Quote the whole cell, and write each quote inside it twice: "a ""big"" one".',
  });
}
