import type { Weakening } from '../../core/verdict/weakening.js';
import type { ChangedFile } from '../changed-file.js';
import { breaksJson, errorLine } from './broken.js';
import { findGutted } from './gutted.js';
import { type Grammar, grammarOf, MAX_CHARACTERS, type Node, type Parse, withParsers } from './parser.js';
import { removedNames } from './removals.js';
import { isSample, isTestFile, mayHoldTests, type ParsedFile, suiteOf } from './suite.js';
import { Syntax } from './syntax.js';
import { findWeakenedTests } from './test-findings.js';

export { type Remark, remarksOf } from './remarks.js';

export interface CodeInspection {
  findings: Weakening[];
  /** The paths of code whose tests and syntax were not looked at: in another language, or too large. */
  uncovered: string[];
}

const OTHER_CODE =
  /\.(rb|php|cs|fs|c|cc|cpp|cxx|h|hpp|m|mm|kt|kts|swift|scala|groovy|clj|exs?|erl|hs|ml|dart|lua|pl|r|jl|zig|sol|bats|vue|svelte)$/i;
/** The most that is parsed for one change, tests first. */
const BUDGET_CHARACTERS = 20_000_000;
const UNPARSABLE = 'put back code that parses';

/** A changed file whose sides are parsed when first asked for. */
class Source {
  private readonly roots = new Map<Side, Node | null>();

  constructor(
    readonly file: ChangedFile,
    readonly grammar: Grammar,
    private readonly parse: Parse,
  ) {}

  root(side: Side): Node | null {
    const text = this.file[side];
    if (!this.roots.has(side)) this.roots.set(side, text === null ? null : this.parse(text));
    return this.roots.get(side) ?? null;
  }

  parsed(side: Side): ParsedFile[] {
    const root = this.root(side);
    return root ? [{ path: this.file.path, grammar: this.grammar, root: new Syntax(root, this.parse) }] : [];
  }
}

type Side = 'before' | 'after';

const holdsTests = ({ path, before, after }: ChangedFile): boolean => mayHoldTests(path, `${before}\n${after}`);

/** Finds the tests that a change removes, skips or weakens and the files that it guts, judging it as a whole. */
export async function inspectCode(changed: readonly ChangedFile[]): Promise<CodeInspection> {
  const files = changed.filter(({ before, after }) => before !== after);
  if (files.every(({ before }) => before === null) && !files.some(holdsTests)) {
    return { findings: [], uncovered: files.map(({ path }) => path).filter((path) => OTHER_CODE.test(path)) };
  }
  return withParsers(async (parserFor) => {
    const uncovered: string[] = [];
    const sources: Source[] = [];
    let budget = BUDGET_CHARACTERS;
    for (const file of [...files.filter(holdsTests), ...files.filter((each) => !holdsTests(each))]) {
      const grammar = grammarOf(file.path);
      if (!grammar && OTHER_CODE.test(file.path)) uncovered.push(file.path);
      if (!grammar || isSample(file.path)) continue;
      const size = Math.max(file.before?.length ?? 0, file.after?.length ?? 0);
      const source =
        size <= Math.min(MAX_CHARACTERS, budget) ? new Source(file, grammar, await parserFor(grammar)) : null;
      if (source) budget -= 2 * size;
      const sides = (['before', 'after'] as const).filter((side) => file[side] !== null && holdsTests(file));
      if (source && sides.every((side) => source.root(side))) sources.push(source);
      else uncovered.push(file.path);
    }

    const broken = [...sources.flatMap(findBroken), ...files.flatMap(findBrokenJson)];
    // What the parser makes of a broken file says nothing sure about its tests.
    const tested = sources.filter(({ file }) => holdsTests(file) && !broken.some(({ path }) => path === file.path));
    const code = sources.filter(({ file }) => !isTestFile(file.path));
    const side = (among: Source[], name: Side): ParsedFile[] => among.flatMap((source) => source.parsed(name));
    const before = suiteOf(side(tested, 'before'));
    const tests = findWeakenedTests(before, suiteOf(side(tested, 'after')), () =>
      removedNames(side(code, 'before'), side(code, 'after')),
    );

    // A deleted file of tests is judged by what became of its tests.
    const hadTests = new Set(before.tests.map(({ path }) => path).filter(isTestFile));
    const deleted = new Set(files.filter(({ after }) => after === null).map(({ path }) => path));
    const gutted = findGutted(files).filter(({ path }) => !(hadTests.has(path) && deleted.has(path)));
    const stillBroken = broken.filter(({ path }) => !gutted.some((finding) => finding.path === path));
    return { findings: [...tests, ...gutted, ...stillBroken], uncovered };
  });
}

function findBroken(source: Source): Weakening[] {
  const { path, before, after } = source.file;
  const root = before !== null && after !== null ? source.root('after') : null;
  const line = root && errorLine(root, source.grammar, after ?? '');
  return line && source.root('before')?.hasError === false ? [{ kind: 'gutted', path, line, detail: UNPARSABLE }] : [];
}

function findBrokenJson({ path, before, after }: ChangedFile): Weakening[] {
  if (!path.endsWith('.json') || isSample(path) || !before || !after || after.length > MAX_CHARACTERS) return [];
  return breaksJson(before, after) ? [{ kind: 'gutted', path, line: null, detail: 'put back JSON that parses' }] : [];
}
