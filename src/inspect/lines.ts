import { without } from '../core/groups.js';
export interface Line {
  text: string;
  /** Counted from 1. */
  line: number;
}

/** The lines of `text` that `other` lacks, whatever their order and indentation. Blank lines don't count. */
export function linesOnlyIn(text: string | null, other: string | null): Line[] {
  const lines = (each: string | null): Line[] =>
    (each ?? '').split('\n').flatMap((line, index) => (line.trim() ? [{ text: line.trim(), line: index + 1 }] : []));
  return without(lines(text), lines(other), (each) => each.text);
}

/** Whether two pieces of code share at least half of their words, as a line does with itself after a rename. */
export function areAlike(one: string, other: string): boolean {
  const [first = [], second = []] = [one, other].map((text) => text.match(/[\p{L}\p{N}_]+/gu) ?? [text]);
  const shared = first.length - without(first, second, (word) => word).length;
  return shared * 2 >= Math.max(first.length, second.length);
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, Math.max(offset, 0)).split('\n').length;
}
