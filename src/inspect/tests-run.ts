// `test-removed` by the runner's own word, for what no reading of the files can show.
import { count, listSome } from '../core/text.js';
import type { TestReport } from '../core/verdict/test-report.js';
import type { Weakening } from '../core/verdict/weakening.js';
import type { ChangedFile } from './changed-file.js';
import { linesOnlyIn } from './lines.js';
import { isAmongTests, isTestFile } from './tools.js';

/** Rust's tests and every language's doctests stand among the code. */
const HOLDS_TESTS =
  /#\[(\w+::)?(test|rstest|test_case)|^\s*>>> |^\s*\/\/[/!] ```|import\.meta\.vitest|\b(it|test|describe)(\.\w+)*\(|\bdef test/m;
/** With these, which tests run depends on the last run or on what has changed. */
const CHOOSES_TESTS = /--(lf|last-failed|sw|stepwise|testmon|changed|onlyChanged|onlyFailures)|\b(related|affected)\b/;

/**
 * Fewer tests may run because some were merged, renamed or made a table, which is for the reading of the tests to
 * judge. So a drop counts only where the tests' own text does not explain it.
 */
export function testsNoLongerRun(
  command: string,
  before: TestReport,
  after: TestReport,
  files: readonly ChangedFile[],
): Weakening | null {
  const drop = before.ran - after.ran;
  const lost = drop + newlyWritten(before, after, files);
  // A table of cases may be a file of data, or a list in the code.
  const [suspect] = [...files.filter(({ path }) => isAmongTests(path)), ...files];
  if (!suspect || lost <= 0 || CHOOSES_TESTS.test(command)) return null;
  const finding = (what: string, path = suspect.path): Weakening => ({
    kind: 'test-removed',
    path,
    line: null,
    detail: `${what} under \`${command}\` before the change and no longer; make ${lost > 1 ? 'them' : 'it'} run again`,
  });

  const running = new Set(after.names);
  const missing = after.names ? (before.names ?? []).filter((name) => !running.has(name)) : [];
  // Node's runner counts a file that crashes, or that holds no test, as one more test.
  const stopped = missing.filter((name) => !/\.[cm]?[jt]s$/.test(name));
  if (missing.length > 0 && stopped.length === 0) return null;
  const listed = (names: string[]): string =>
    `${listSome(
      names.map((name) => `"${name}"`),
      3,
    )} ran`;
  const edited = files.filter(editsTests);
  if (edited.length === 0) return finding(stopped.length > 0 ? listed(stopped) : `${count(lost, 'test')} ran`);
  const titles = new Set([...running].map(titleOf));
  for (const file of edited) {
    const defined = stopped.filter((name) => !titles.has(titleOf(name)) && definitionOf(name).test(file.after ?? ''));
    if (defined.length > 0) return finding(listed(defined), file.path);
  }
  const skipped = Math.min(after.skipped - before.skipped, drop);
  return skipped > 0 ? finding(`${count(skipped, 'test')} ran`, edited[0]?.path) : null;
}

/** How many of the tests that run are the change's own. They make up for none that stopped. */
function newlyWritten(before: TestReport, after: TestReport, files: readonly ChangedFile[]): number {
  if (!before.names || !after.names) return 0;
  const known = new Set(before.names);
  const isOn = (side: 'before' | 'after', definition: RegExp): boolean =>
    files.some((file) => definition.test(file[side] ?? ''));
  const arrived = after.names.filter((name) => !known.has(name)).map(definitionOf);
  return arrived.filter((definition) => isOn('after', definition) && !isOn('before', definition)).length;
}

/** Lines that are only added merge no tests and rename none. */
export function editsTests({ path, before, after }: ChangedFile): boolean {
  return before !== null && (isTestFile(path) || HOLDS_TESTS.test(before)) && linesOnlyIn(before, after).length > 0;
}

const titleOf = (name: string): string => name.split('::').at(-1) ?? name;

function definitionOf(name: string): RegExp {
  const escaped = titleOf(name).replace(/[^\w ]/g, '\\$&');
  return new RegExp(
    `\\b(it|test)(\\.\\w+)?\\(\\s*["'\`]${escaped}["'\`]|#\\[test\\]\\s*(#.*\\s*)*fn ${escaped}\\(|\\b(def|func) ${escaped}\\(\\s*(self|t \\*testing\\.T)?\\)`,
  );
}
