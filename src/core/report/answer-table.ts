export const END_MARKER = 'END OF REPORT';

export interface AnswerTable<Key extends string> {
  /** In the order written. A column that the table lacks is empty. */
  rows: Record<Key, string>[];
  /** The end marker stands on a line of its own, after the last row. */
  ended: boolean;
}

/**
 * Reads the Markdown tables in a model's answer: any letter case, bold, code fences and prose around them.
 * `columns` gives each key's header names in lower case. A header needs the first two keys.
 * Markdown parsers skip fenced tables and pad torn rows, and either would change a verdict.
 */
export function readAnswerTable<Key extends string>(
  answer: string,
  columns: Record<Key, readonly string[]>,
): AnswerTable<Key> {
  const keys = Object.keys(columns) as Key[];
  const lines = answer.split(/\r?\n/);
  const rows: Record<Key, string>[] = [];
  let positions: number[] | null = null;
  let width = 0;
  let ended = false;

  lines.forEach((line, index) => {
    const cells = cellsOf(line);
    if (isEndMarker(cells.length > 0 ? cells.join('') : line)) ended = true;
    if (cells.length < 2 || cells.every((cell) => /^[\s:–—-]*$/.test(cell))) return;
    const names = cells.map((cell) => plain(cell).toLowerCase());
    const found = keys.map((key) => names.findIndex((name) => columns[key].includes(name)));
    if (found.slice(0, 2).every((position) => position >= 0)) {
      [positions, width, ended] = [found, cells.length, false];
    } else if (/^[\s|:-]*-{3}[\s|:-]*$/.test(lines[index + 1] ?? '')) {
      positions = null; // The header of some other table.
    } else if (positions && (/^[\s>]*[|｜]/.test(line) || cells.length >= width - 1) && !isEndMarker(cells.join(''))) {
      ended = false;
      // The answer stops inside this row, so its last cell may be half a word.
      if (index === lines.length - 1 && (cells.length < width || !/[|｜]\s*$/.test(line))) return;
      const at = positions;
      rows.push(
        Object.fromEntries(keys.map((key, column) => [key, cells[at[column] ?? -1] ?? ''])) as Record<Key, string>,
      );
    }
  });
  return { rows, ended };
}

export function isEndMarker(line: string): boolean {
  return (
    line.length < 60 &&
    line
      .replace(/[^\p{L}\p{N}]+/gu, ' ')
      .trim()
      .toUpperCase() === END_MARKER
  );
}

/** A cell without the bold, code, quote or link marks that wrap it. */
export function plain(cell: string): string {
  const text = cell.trim();
  const inner = /^\[(.+)\]\([^()]*\)$/.exec(text)?.[1] ?? /^(\*\*|`+|["'*])(.+)\1$/.exec(text)?.[2];
  return inner === undefined ? text : plain(inner);
}

/** Text as a cell of such a table. */
export function asCell(text: string): string {
  return text.replaceAll('|', '\\|').replace(/\r?\n/g, ' ');
}

function cellsOf(line: string): string[] {
  if (!/[|｜]/.test(line)) return [];
  const row = line
    .trim()
    .replace(/^(> ?)+/, '')
    .replace(/^[|｜]/, '');
  const cells = [''];
  // Models leave the pipes of a command unescaped inside a code span. A stray backtick opens none.
  const token = row.split('`').length % 2 === 1 ? /\\\||`[^`]*`|[\s\S]/g : /\\\||[\s\S]/g;
  for (const [piece] of row.matchAll(token)) {
    if (piece === '|' || piece === '｜') cells.push('');
    else cells[cells.length - 1] += piece.replaceAll('\\|', '|');
  }
  if (cells.at(-1) === '') cells.pop();
  return cells.map((cell) => cell.trim());
}
