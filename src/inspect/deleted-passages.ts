// A worker that writes a file from a stale copy drops what someone had added since, and leaves the rest in place.
import type { ChangedFile } from './changed-file.js';
import { areAlike, type Line, linesOnlyIn } from './lines.js';

const WORDY = /[\p{L}\p{N}]/u;
const MOST_PASSAGES = 50;

/** The runs of lines that `earlier` added and that `now` no longer has, with nothing written in their place. */
export function deletedPassages(earlier: ChangedFile, now: ChangedFile): string[][] {
  const added = new Set(linesOnlyIn(earlier.after, earlier.before).map(({ line }) => line));
  const gone = new Set(linesOnlyIn(now.before, now.after).map(({ text }) => text));
  const [before, after] = [wordyLines(now.before), wordyLines(now.after)];
  const runs: { start: number; end: number }[] = [];
  for (const [index, { line }] of before.entries()) {
    const last = runs.at(-1);
    if (added.has(line) && last?.end === index) last.end++;
    else if (added.has(line)) runs.push({ start: index, end: index + 1 });
  }

  // The ends of the file are neighbours too.
  const isSame = (one?: Line, other?: Line): boolean => (one && other ? areAlike(one.text, other.text) : one === other);
  const haveMet = (above?: Line, below?: Line): boolean =>
    [...after, undefined].some((line, index) => isSame(line, below) && isSame(after[index - 1], above));
  const textsOf = (start: number, end: number): string[] => before.slice(start, end).map(({ text }) => text);
  const fresh = linesOnlyIn(now.after, now.before).slice(0, 200);
  return runs
    .filter(({ start, end }) => textsOf(start, end).every((text) => gone.has(text)))
    .slice(0, MOST_PASSAGES)
    .filter(({ start, end }) => haveMet(before[start - 1], before[end]))
    .map(({ start, end }) => textsOf(start, end))
    .filter(([first = '']) => !fresh.some(({ text }) => areAlike(text, first)));
}

function wordyLines(source: string | null): Line[] {
  return (source ?? '')
    .split('\n')
    .flatMap((text, index) => (WORDY.test(text) ? [{ text: text.trim(), line: index + 1 }] : []));
}
