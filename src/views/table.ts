import measure from 'fast-string-truncated-width';
import { oneLine } from '../core/text.js';

export interface Column {
  title: string;
  align?: 'left' | 'right';
}

const WIDTH = 80;
const GAP = 2;

/** Aligned columns within 80 cells, wide characters included. The widest text columns are clipped to fit. */
export function formatTable(columns: readonly Column[], rows: readonly (readonly string[])[], width = WIDTH): string {
  const cells = [columns.map(({ title }) => title), ...rows].map((row) => row.map(oneLine));
  const widths = columns.map((_, index) =>
    cells.reduce((widest, row) => Math.max(widest, Math.min(width, measure(row[index] ?? '').width)), 1),
  );
  const clippable = columns.flatMap(({ align }, index) => (align === 'right' ? [] : [index]));
  let excess = widths.reduce((sum, each) => sum + each + GAP, -GAP) - width;
  for (; excess > 0 && clippable.length > 0; excess--) {
    const widest = clippable.reduce((a, b) => ((widths[b] ?? 0) >= (widths[a] ?? 0) ? b : a));
    widths[widest] = Math.max(2, (widths[widest] ?? 0) - 1);
  }
  return cells
    .map((row) => columns.map(({ align }, index) => sized(row[index] ?? '', widths[index] ?? 0, align)))
    .map((row) => row.join(' '.repeat(GAP)).trimEnd())
    .join('\n');
}

function sized(cell: string, width: number, align: Column['align']): string {
  const { index, truncated } = measure(cell, { limit: width, ellipsis: '…' });
  const text = truncated ? `${cell.slice(0, index).replace(/[\ud800-\udbff]$/, '')}…` : cell;
  const padding = ' '.repeat(Math.max(0, width - measure(text).width));
  return align === 'right' ? padding + text : text + padding;
}
