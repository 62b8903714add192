import Papa from 'papaparse';
import { suggest } from '../core/document.js';
import { WaybillError } from '../core/errors.js';
import { withoutAsides } from './asides.js';
import {
  cutOff,
  findColumn,
  foldName,
  noKeyColumn,
  type Row,
  type Table,
  type TableRequest,
  tooManyRows,
} from './table.js';

const SEPARATORS = [',', ';', '\t', '|'];
/** Separates nothing, so that a comma in a one-column table is part of its cell. */
const NO_SEPARATOR = '\u0001';
/** Markdown and databases draw one under the header, and people put dashes for no units. */
const RULE = /^[+:| ]*[-=][-=+:| ]*$/;
const SPACES = ' ';
const HEADER_WITHIN = { rows: 50, characters: 200_000 };

interface Header {
  separator: string;
  /** Rows above it. -1 where the table has none. */
  index: number;
  columns: string[];
}

/** CSV and its kin. The separator and the header row are those under which the key column appears. */
export function parseDelimited(source: string, request: TableRequest): Table {
  const { file } = request;
  const text = source.replace(/\r+\n?/g, (ending) => (ending.endsWith('\n') ? '\n' : '\n'.repeat(ending.length)));
  const declared = /^"?sep=(.)"?[,;\t ]*\n/i.exec(text)?.[1];
  const separators = declared ? [declared] : SEPARATORS;
  const { separator, index, columns } = request.columns
    ? { ...fitColumns(text, separators, [...request.columns], request), index: declared ? 0 : -1 }
    : findHeader(text, separators, request);
  const isSpaced = separator === SPACES && !declared;
  const isHeader = (cells: string[]): boolean =>
    cells.length === columns.length && cells.every((cell, place) => foldName(cell) === foldName(columns[place] ?? ''));
  const width = columns.findLastIndex(Boolean) + 1;
  const rows: Row[] = [];
  let number = 0;
  Papa.parse<string[]>(text, {
    delimiter: columns.length === 1 || isSpaced ? NO_SEPARATOR : separator,
    newline: '\n',
    // The fast mode splits the whole text before the first row can be counted.
    fastMode: false,
    step({ data, errors: [error] }) {
      if (++number <= index + 1) return;
      if (error) throw quoteProblem(file, number, error);
      const cells = isSpaced ? splitAtSpaces(data.join(''), columns.length) : data.map((cell) => cell.trim());
      if (!cells.some(Boolean)) return;
      if (rows.length === 0 && (isRule(cells) || (request.columns && isHeader(cells)))) return;
      if (cells.findLastIndex(Boolean) >= columns.length) {
        const names = request.columns ? '`columns`' : 'the header';
        throw new WaybillError(`row ${number} has ${cells.length} cells, and ${names} has ${columns.length}`, {
          location: { file },
          hint: `Put a cell that holds ${JSON.stringify(separator)} in double quotes.`,
        });
      }
      if (rows.push({ number, cells }) > request.maxRows) throw tooManyRows(request);
    },
  });

  const table = withoutAsides({ file, columns, rows, separator }, request);
  // People leave off empty cells at the end of a row. A short last row with no such company is a file that stopped.
  const last = rows.at(-1);
  const isShort = ({ cells }: Row): boolean => cells.length < width;
  if (last && last === table.rows.at(-1) && isShort(last) && (!text.endsWith('\n') || rows.find(isShort) === last)) {
    throw cutOff(
      file,
      `row ${last.number}, the last, has ${last.cells.length} of ${width} cells`,
      'Save or fetch it again, whole. If that row is a footer, remove it; if it is complete, add its empty cells.',
    );
  }
  return table;
}

/** For a table with no header: the separator that most often gives as many cells as there are names. */
function fitColumns(
  text: string,
  separators: readonly string[],
  columns: string[],
  { file, key }: TableRequest,
): Omit<Header, 'index'> {
  if (findColumn({ file, columns }, key) < 0)
    throw new WaybillError(`\`columns\` does not name the key \`${key}\``, { hint: suggest(key, columns) });
  const top = text.slice(0, HEADER_WITHIN.characters);
  const fits = separators.map((delimiter) => {
    const { data } = Papa.parse<string[]>(top, {
      delimiter,
      newline: '\n',
      preview: HEADER_WITHIN.rows,
      skipEmptyLines: 'greedy',
    });
    const rows = data.filter((cells) => cells.length === columns.length).length;
    // A tab is seldom part of a cell, so it wins a tie.
    return {
      delimiter,
      score: rows + (delimiter === '\t' ? 0.5 : 0),
      splits: data.filter((cells) => cells.length > 1).length * 2 > data.length,
    };
  });
  const best = fits.filter(({ splits }) => splits).sort((a, b) => b.score - a.score)[0];
  return { separator: best?.delimiter ?? SPACES, columns };
}

/** Words between runs of spaces, as programs print them. The last column takes the rest of the line. */
function splitAtSpaces(line: string, width: number): string[] {
  const words = line.trim().split(/(\s+)/);
  const cells = words.slice(0, 2 * (width - 1)).filter((_, index) => index % 2 === 0);
  return words.length > 2 * (width - 1) ? [...cells, words.slice(2 * (width - 1)).join('')] : cells;
}

function isRule(cells: string[]): boolean {
  return (cells.length > 1 || String(cells[0]).length > 1) && cells.every((cell) => !cell || RULE.test(cell));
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
