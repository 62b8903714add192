import quickselect from 'quickselect';
import { groupsOf } from '../../core/groups.js';

export function sum<T>(rows: readonly T[], pick: (row: T) => number): number {
  return rows.reduce((total, row) => total + pick(row), 0);
}

/** Null when there is no whole to take a share of. */
export function ratio(part: number | null, whole: number | null): number | null {
  return part === null || !whole ? null : part / whole;
}

export function mostFirst(a: { count: number }, b: { count: number }): number {
  return b.count - a.count;
}

/** Groups in the order in which their keys first appear. Each has at least one row. */
export function groupBy<T>(rows: readonly T[], keyOf: (row: T) => unknown): [T, ...T[]][] {
  return [...groupsOf(rows, (row) => JSON.stringify(keyOf(row))).values()];
}

/** The nearest-rank quantile, or null of nothing. */
export function quantile(values: readonly number[], share: number): number | null {
  const [place, copy] = [Math.ceil(values.length * share) - 1, values.slice()];
  quickselect(copy, place);
  return copy[place] ?? null;
}

export function atEffort(model: string | null, effort: string | null): string | null {
  return model && effort ? `${model}, ${effort} effort` : model;
}

/** One name for a model, with or without its date or context size. */
export function modelName(model: string): string {
  return model.replace(/\[\w+\]$/, '').replace(/[-@]\d{8}$/, '');
}
