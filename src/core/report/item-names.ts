import { plain } from './answer-table.js';

/** Finds the item that a cell names, as models write them: in code marks, as an absolute path, in another letter case. */
export function itemFinder(items: readonly string[]): (cell: string) => string | undefined {
  const exact = new Set(items);
  const loose = new Map<string, string | undefined>();
  for (const item of items) {
    // Two items that differ only in spelling are told apart by their exact names alone.
    loose.set(looseName(item), loose.has(looseName(item)) ? undefined : item);
  }
  return (cell) => {
    const name = plain(cell);
    const found =
      [cell, name, name.replace(/\\([_*[\]()])/g, '$1')].find((each) => exact.has(each)) ?? loose.get(looseName(name));
    if (found !== undefined || !name.startsWith('/')) return found;
    const parts = name.split('/');
    return parts.map((_, index) => parts.slice(index).join('/')).find((tail) => exact.has(tail));
  };
}

function looseName(name: string): string {
  return name.normalize('NFC').trim().replace(/\s+/g, ' ').replace(/^\.\//, '').toLowerCase();
}
