// A rename makes every line that it touches look rewritten, which would hide a loss among them.
import type { ChangedFile } from '../changed-file.js';
import { linesOnlyIn } from '../lines.js';
import type { Test } from './suite.js';
import { wordsIn } from './syntax.js';

/** New names by old ones, the best attested first. */
type Renames = ReadonlyMap<string, string>;

const STRING_OR_WORD = /"[^"]*"|'[^']*'|[\p{L}_$][\p{L}\d_$]*/gu;
const DECLARED = /\b(?:void|def|fn|func(?: \([^)]*\))?) ([\p{L}\d_$]+)/u;
const MAX_LINE = 400;
/** The share of a word's lost uses that must give way to the new one. Among many deleted lines, one may match by chance. */
const ATTESTED = 1 / 3;

const namesIn = (line: string): string[] => (line.match(STRING_OR_WORD) ?? []).filter((each) => !/^["']/.test(each));

/** The words that leave a file's changed lines, where another takes their place in lines that otherwise read the same. */
export function renamesIn({ before, after }: ChangedFile): Renames {
  const only = (text: string | null, other: string | null): string[] =>
    linesOnlyIn(text, other).flatMap((line) =>
      line.text.length < MAX_LINE && !/^(\/\/|#|\/?\*) /.test(line.text) ? line.text : [],
    );
  if (before === null || after === null) return new Map();
  const [struck, written] = [only(before, after), only(after, before)];
  const [was, is] = [new Set(struck.flatMap(namesIn)), new Set(written.flatMap(namesIn))];
  const shapeOf = (line: string, staying: Set<string>): string =>
    line.replace(STRING_OR_WORD, (word) => (/^["']/.test(word) || staying.has(word) ? word : '\0'));

  const waiting = new Map<string, string[]>();
  for (const line of written.toReversed()) {
    const shape = shapeOf(line, was);
    waiting
      .set(shape, waiting.get(shape) ?? [])
      .get(shape)
      ?.push(line);
  }
  const votes = new Map<string, number>();
  for (const line of struck) {
    const heirs = namesIn(waiting.get(shapeOf(line, is))?.pop() ?? '');
    for (const [at, name] of namesIn(line).entries()) {
      const vote = `${name} ${heirs[at]}`;
      if (heirs[at] && !is.has(name)) votes.set(vote, (votes.get(vote) ?? 0) + 1);
    }
  }
  const renames = new Map<string, string>();
  const taken = new Set<string>();
  const uses = new Map<string, number>();
  for (const name of struck.flatMap(namesIn)) uses.set(name, (uses.get(name) ?? 0) + 1);
  for (const [vote, count] of [...votes].sort(([, one], [, other]) => other - one)) {
    const [old = '', now = ''] = wordsIn(vote);
    const isAttested = now !== '_' && count >= ATTESTED * (uses.get(old) ?? 0);
    if (isAttested && !renames.has(old) && !taken.has(now)) renames.set(old, now);
    taken.add(now);
  }
  return renames;
}

/**
 * The file as if its old side had had the new names already, in the lines that the change touches. Tests keep their names:
 * one that gives way to another has not thereby been renamed.
 */
export function withRenames(file: ChangedFile, renames: Renames, tests?: ReadonlySet<string>): ChangedFile {
  if (renames.size === 0 || file.before === null) return file;
  const kept = new Set(file.after?.split('\n').map((line) => line.trim()));
  const renamed = (line: string): string =>
    kept.has(line.trim()) || tests?.has(DECLARED.exec(line)?.[1] ?? '')
      ? line
      : line.replace(STRING_OR_WORD, (word) => renames.get(word) ?? word);
  return { ...file, before: file.before.split('\n').map(renamed).join('\n') };
}

/** What tests do, with no name in it but their own. A swap of words that alters this, as `Errorf` to `Logf` does, is no rename. */
export function conductOf(tests: readonly Test[]): string {
  return JSON.stringify(
    tests.map(({ name, standing, behaviour: { checks, skips, focus, rows } }) => [
      [name, standing, rows.length, focus !== undefined],
      skips.map(({ always }) => always),
      checks.map((each) => [
        [each.strength, each.slack, each.dead, each.expected.length],
        [each.throws, each.isDenial, each.isOpaque, each.isIncidental, each.isConditional].map(Boolean),
      ]),
    ]),
  );
}
