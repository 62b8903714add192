import Table from 'cli-table3';
import stringWidth from 'string-width';
import { oneLine } from '../core/text.js';

export interface Column {
  title: string;
  align?: 'left' | 'right';
}

const WIDTH = 80;
const GAP = 2;
const BORDERS =
  'top top-mid top-left top-right bottom bottom-mid bottom-left bottom-right left left-mid mid mid-mid right right-mid';
const PLAIN = { ...Object.fromEntries(BORDERS.split(' ').map((part) => [part, ''])), middle: ' '.repeat(GAP) };

/** Aligned columns within 80 cells, wide characters included. The widest text columns are clipped to fit. */
export function formatTable(columns: readonly Column[], rows: readonly (readonly string[])[], width = WIDTH): string {
  const cells = [columns.map(({ title }) => title), ...rows].map((row) => row.map(oneLine));
  const widths = columns.map((_, index) =>
    cells.reduce((widest, row) => Math.max(widest, Math.min(width, stringWidth(row[index] ?? ''))), 1),
  );
  const clippable = columns.flatMap(({ align }, index) => (align === 'right' ? [] : [index]));
  let excess = widths.reduce((sum, each) => sum + each + GAP, -GAP) - width;
  for (; excess > 0 && clippable.length > 0; excess--) {
    const widest = clippable.reduce((a, b) => ((widths[b] ?? 0) >= (widths[a] ?? 0) ? b : a));
    widths[widest] = Math.max(2, (widths[widest] ?? 0) - 1);
  }
  // A table a row: the library's layout is quadratic in rows.
  return cells
    .map((row) => {
      const line = new Table({
        chars: PLAIN,
        colWidths: widths,
        colAligns: columns.map(({ align }) => align ?? 'left'),
        style: { 'padding-left': 0, 'padding-right': 0, head: [], border: [] },
      });
      line.push(row.map((cell) => cell.slice(0, width * 4)));
      return line.toString().trimEnd();
    })
    .join('\n');
}
