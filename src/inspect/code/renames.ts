// A rename makes every line that it touches look rewritten, which would hide a loss among them.
import { groupsOf } from '../../core/groups.js';
import type { ChangedFile } from '../changed-file.js';
import { linesOnlyIn } from '../lines.js';
import { fold } from './folding.js';
import { withParsers } from './parser.js';
import { holdsTests, type Source, sourcesOf } from './source.js';
import { isTestCode, suiteOf, type Test } from './suite.js';

/** New names by old ones, the best attested first. */
type Renames = ReadonlyMap<string, string>;

const STRING_OR_WORD = /"[^"]*"|'[^']*'|`[^`]*`|[\p{L}_$][\p{L}\d_$]*/gu;
const DECLARED = /\b(?:void|def|fn|func(?: \([^)]*\))?) ([\p{L}\d_$]+)/u;
/** Each costs a parse. */
const RENAMES_TRIED_ALONE = 5;
const FUNCTION_NAME = /(?<=^(?:export )?(?:const|(?:async )?(?:function|def)|func|(?:pub )?fn) )\w+/gm;
const MAX_LINE = 400;
const LOOKED_AHEAD = 8;
/** The share of a word's lost uses that must give way to the new one. Among many deleted lines, one may match by chance. */
const ATTESTED = 1 / 3;

const isString = (token: string): boolean => /^["'`]/.test(token);
const namesIn = (line: string): string[] => (line.match(STRING_OR_WORD) ?? []).filter((each) => !isString(each));

function changedLines(text: string | null, other: string | null): string[] {
  const isCode = (line: string): boolean => line.length < MAX_LINE && !/^(\/\/|#|\/?\*) /.test(line);
  return linesOnlyIn(text, other).flatMap((line) => (isCode(line.text) ? line.text : []));
}

/** The words that give way to a new one, in changed lines that otherwise read the same. */
export function renamesIn({ before, after }: ChangedFile): Renames {
  if (before === null || after === null) return new Map();
  const [struck, written] = [changedLines(before, after), changedLines(after, before)];
  const uses = groupsOf(struck.flatMap(namesIn), String);
  const shapeOf = (line: string): string => line.replace(STRING_OR_WORD, (each) => (isString(each) ? '"' : '_'));
  const waiting = groupsOf(written.toReversed(), shapeOf);

  const swaps = struck.flatMap((line) => {
    const [names, alike] = [namesIn(line), waiting.get(shapeOf(line)) ?? []];
    const fits = (other: string): boolean => namesIn(other).every((name, at) => name === names[at] || !uses.has(name));
    const nearest = alike.slice(-LOOKED_AHEAD);
    const found = nearest.findLastIndex(fits);
    const [heir = ''] = found < 0 ? [] : alike.splice(found - nearest.length, 1);
    return namesIn(heir).flatMap((now, at) => (now === names[at] || now === '_' ? [] : { old: names[at] ?? '', now }));
  });
  const kept = groupsOf(written.flatMap(namesIn), String);
  const renames = new Map<string, string>();
  const taken = new Set<string>();
  const votes = [...groupsOf(swaps, ({ old, now }) => `${old} ${now}`).values()];
  for (const same of votes.sort((one, other) => other.length - one.length)) {
    const { old = '', now = '' } = same[0] ?? {};
    const lost = (uses.get(old)?.length ?? 0) - (kept.get(old)?.length ?? 0);
    if (same.length >= ATTESTED * lost && !renames.has(old) && !taken.has(now)) renames.set(old, now);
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
  const swapped = (line: string, names: Renames): string =>
    line.replace(STRING_OR_WORD, (word) => names.get(word) ?? word);
  const undone = new Map([...renames].map(([old, now]) => [now, old]));
  const lines = file.after?.split('\n').map((line) => line.trim()) ?? [];
  const kept = new Set(lines);
  // A word may be renamed in one place of a line and stay in another, so a line's own heir is the best guide.
  const heirs = new Map(lines.map((line) => [swapped(line, undone), line]));
  function renamed(line: string): string {
    const [text, declared] = [line.trim(), DECLARED.exec(line)?.[1]];
    if (kept.has(text) || (declared && tests?.has(declared))) return line;
    return line.replace(text, () => heirs.get(text) ?? swapped(text, renames));
  }
  const before = file.before.split('\n').map(renamed).join('\n');
  return before === file.before ? file : { ...file, before };
}

/** The files, where those that hold tests have the change's new names on both sides. */
export async function followRenames(code: readonly ChangedFile[]): Promise<ChangedFile[]> {
  const compared: ChangedFile[] = [];
  let known: Set<string> | undefined;
  // To call another helper that was there already is no rename.
  const helpers = (): Set<string> =>
    (known ??= new Set(code.flatMap(({ path, before }) => (isTestCode(path) && before?.match(FUNCTION_NAME)) || [])));
  for (const file of code) compared.push(await followingRenames(file, helpers));
  return compared;
}

/** Only the renames that leave the old tests doing what they did. */
async function followingRenames(file: ChangedFile, helpers: () => Set<string>): Promise<ChangedFile> {
  const renames = holdsTests(file) ? [...renamesIn(file)].filter(([, now]) => !helpers().has(now)) : [];
  const isTestsName = ([old]: [string, string]): boolean => /^test/i.test(old) && file.before?.split(old).length === 2;
  if (renames.every(isTestsName)) return file;
  return withParsers(async (parserFor) => {
    const [source] = await sourcesOf([fold(file).file], parserFor);
    if (!source) return file;
    const { tests } = suiteOf(source.parsed('before'));
    const names = new Set(tests.map(({ name }) => name));
    let conduct: string | undefined;
    function areHarmless(folded: Source, some: [string, string][]): boolean {
      const renamed = withRenames(folded.file, new Map(some), names);
      if (renamed === folded.file) return true;
      conduct ??= conductOf(tests);
      return conductOf(suiteOf(folded.with(renamed).parsed('before')).tests) === conduct;
    }
    if (areHarmless(source, renames)) return withRenames(file, new Map(renames), names);
    const kept: [string, string][] = [];
    for (const each of renames.slice(0, RENAMES_TRIED_ALONE)) if (areHarmless(source, [...kept, each])) kept.push(each);
    return withRenames(file, new Map(kept), names);
  });
}

/** What tests do, with no name in it but their own. A swap of words that alters this, as `Errorf` to `Logf` does, is no rename. */
function conductOf(tests: readonly Test[]): string {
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
