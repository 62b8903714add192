import { posix } from 'node:path';
import picomatch from 'picomatch';
import { without } from '../../core/groups.js';
import type { Suspected, Weakening } from '../../core/verdict/weakening.js';
import type { ChangedFile } from '../changed-file.js';
import { breaksJson } from './broken.js';
import { fold, isFolded, mentions } from './folding.js';
import { findGutted } from './gutted.js';
import { changedDefinitions } from './pairing.js';
import { grammarOf, MAX_CHARACTERS, withParsers } from './parser.js';
import { removedNames } from './removals.js';
import { followRenames } from './renames.js';
import { holdsTests, type Source, sideOf, sourcesOf } from './source.js';
import { isSample, isTestCode, suiteOf } from './suite.js';
import { findWeakenedTests } from './test-findings.js';

export { fold } from './folding.js';
export { type Remark, remarksOf } from './remarks.js';

export interface CodeInspection {
  findings: Suspected[];
  /** The paths of code whose tests and syntax were not looked at: in another language, or too large. */
  uncovered: string[];
}

const OTHER_CODE =
  /\.(rb|php|cs|fs|c|cc|cpp|cxx|h|hpp|m|mm|kt|kts|swift|scala|groovy|clj|exs?|erl|hs|ml|dart|lua|pl|r|jl|zig|sol|bats|vue|svelte)$/i;
/** The most that is parsed for one change, tests first. */
const BUDGET_CHARACTERS = 20_000_000;
const UNPARSABLE = 'put back code that parses';

/** Finds the tests that a change removes, skips or weakens and the files that it guts, judging it as a whole. */
export async function inspectCode(
  changed: readonly ChangedFile[],
  failing: readonly string[] = [],
): Promise<CodeInspection> {
  const files = changed.filter(({ before, after }) => before !== after);
  const uncovered = files.map(({ path }) => path).filter((path) => OTHER_CODE.test(path));
  const code: ChangedFile[] = [];
  let budget = BUDGET_CHARACTERS;
  for (const file of [...files.filter(holdsTests), ...files.filter((each) => !holdsTests(each))]) {
    if (!grammarOf(file.path) || isSample(file.path)) continue;
    const size = Math.max(file.before?.length ?? 0, file.after?.length ?? 0);
    if (size > Math.min(MAX_CHARACTERS, budget)) uncovered.push(file.path);
    else {
      budget -= 2 * size;
      code.push(file);
    }
  }

  const compared = await followRenames(code);
  // What became of a deleted file's tests takes the full judgement.
  const isSound =
    !code.some((file) => file.after === null && holdsTests(file)) && (await isPlainlySound(compared, failing));
  const parsed = isSound ? { findings: [], unread: [], tested: [] } : await judge(compared, files, failing);
  // A deleted file of tests is judged by what became of its tests.
  const isJudged = ({ path, after }: ChangedFile): boolean => after === null && parsed.tested.includes(path);
  const judged = new Set(files.filter(isJudged).map(({ path }) => path));
  const gutted = findGutted(files).filter(({ path }) => !judged.has(path));
  const rest = [...parsed.findings, ...files.flatMap(findBrokenJson)].filter(
    ({ kind, path }) => kind !== 'gutted' || !gutted.some((finding) => finding.path === path),
  );
  return { findings: [...rest, ...gutted], uncovered: [...uncovered, ...parsed.unread] };
}

/** A quick look at the changed parts alone, which clears most changes. Any doubt leaves it to the whole files. */
async function isPlainlySound(
  code: ChangedFile[],
  failing: readonly string[],
  inUse: readonly string[] = [],
): Promise<boolean> {
  const wanted = code.filter((file) => holdsTests(file) || (file.before !== null && file.after !== null));
  const folds = wanted.map((file) => fold(file, inUse));
  return withParsers(async (parserFor) => {
    const sources = await sourcesOf(
      folds.map(({ file }) => file),
      parserFor,
    );
    const tested = sources.filter(({ file }) => holdsTests(file));
    if (
      tested.some((source) => !source.isReadable() || source.root('before')?.hasError || source.root('after')?.hasError)
    )
      return false;
    const [before, after] = [suiteOf(sideOf(tested, 'before')), suiteOf(sideOf(tested, 'after'))];

    // A test that reads the same does something else once what it uses has changed.
    const names = changedDefinitions(before, after);
    const definitions = [...before.definitions.values()].flatMap((each) => [...each]);
    for (const name of names) {
      for (const [user, { text }] of definitions) if (mentions(text, name)) names.add(user);
    }
    if (folds.some(({ hidden }) => [...names].some((name) => mentions(hidden, name)))) {
      return inUse.length === 0 && isPlainlySound(code, failing, [...names]);
    }
    const bodies = new Set(after.tests.map(({ declared }) => declared.body.text));
    if (before.tests.some(({ declared }) => isFolded(declared.body.text) && !bodies.has(declared.body.text)))
      return false;
    // Whether a test that is gone was rewritten depends on how its neighbours read.
    const kept = new Set(after.tests.map(({ path, name }) => `${path} ${name}`));
    if (
      before.tests.length > after.tests.length ||
      before.tests.some(({ path, name, declared }) => !kept.has(`${path} ${name}`) && !bodies.has(declared.body.text))
    )
      return false;
    if (findWeakenedTests(before, after, { failing }).length > 0) return false;
    return sources.every((source) => source.file.after === null || source.parses());
  });
}

function judge(
  code: ChangedFile[],
  files: ChangedFile[],
  failing: readonly string[],
): Promise<{ findings: Suspected[]; unread: string[]; tested: string[] }> {
  return withParsers(async (parserFor) => {
    const all = await sourcesOf(code, parserFor);
    const unread = all.filter((source) => holdsTests(source.file) && !source.isReadable());
    const sources = all.filter((source) => !unread.includes(source));
    const broken = sources.flatMap(findBroken);
    // What the parser makes of a broken file says nothing sure about its tests.
    const tested = sources.filter(({ file }) => holdsTests(file) && !broken.some(({ path }) => path === file.path));
    const underTest = sources.filter(({ file }) => !isTestCode(file.path));
    const before = suiteOf(sideOf(tested, 'before'));
    const tests = findWeakenedTests(before, suiteOf(sideOf(tested, 'after')), {
      removedNames: () => removedNames(sideOf(underTest, 'before'), sideOf(underTest, 'after')),
      isNamedToRunner: (path) => isNamedToRunner(path, files),
      failing,
    });
    return {
      findings: [...tests, ...broken],
      unread: unread.map(({ file }) => file.path),
      tested: [...new Set(before.tests.map(({ path }) => path))].filter(isTestCode),
    };
  });
}

/** Whether the change gives a runner a new pattern that takes this file. */
function isNamedToRunner(path: string, files: ChangedFile[]): boolean {
  return files.some(({ path: settings, before, after }) => {
    if (!/(^|\/)(package\.json|\.mocharc[.\w]*)$/.test(settings)) return false;
    const patterns = (text: string | null): string[] =>
      text?.match(/(?<=[\s"'])(?:\.\/)?\w[\w./*{},-]*\*[\w./*{},-]*/g) ?? [];
    const fresh = without(patterns(after), patterns(before), String);
    return fresh.some((pattern) => picomatch.isMatch(path, posix.join(posix.dirname(settings), pattern)));
  });
}

function findBroken(source: Source): Weakening[] {
  const { path, before } = source.file;
  const line = before !== null && source.folded().errorLine() && source.errorLine();
  return line && source.root('before')?.hasError === false ? [{ kind: 'gutted', path, line, detail: UNPARSABLE }] : [];
}

function findBrokenJson({ path, before, after }: ChangedFile): Weakening[] {
  if (!path.endsWith('.json') || isSample(path) || !before || !after || after.length > MAX_CHARACTERS) return [];
  return breaksJson(before, after) ? [{ kind: 'gutted', path, line: null, detail: 'put back JSON that parses' }] : [];
}
