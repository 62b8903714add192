// A suite that was red before the work still guards it: no failure may be new, and no fewer tests may run.
import { without } from '../groups.js';
import type { TestReport } from './test-report.js';

/** A changed file's text on each side. Null where there is no file. */
interface Edited {
  path: string;
  before: string | null;
  after: string | null;
}

/** Why the report of a red run can't be what later runs are held to. Null when it can. */
export function whyNoBaseline(tests: TestReport | undefined): string | null {
  if (!tests?.failed) return 'it fails without naming each test that failed';
  if (tests.failed.cutShort) return 'its runner stopped before the end of the suite';
  return tests.ran > tests.failed.count ? null : 'none of its tests passes';
}

/** The failures in `after` that are not in `before`. A failing test that the change renamed or moved is the same test. */
export function newFailures(before: readonly string[], after: readonly string[], files: readonly Edited[]): string[] {
  const gone = unmatched(before, after);
  return unmatched(after, before).filter((name) => {
    const index = gone.findIndex((old) => isRenamed(old, name, files));
    return index < 0 || gone.splice(index, 1).length === 0;
  });
}

/** Two tests may have one name, so each of `others` cancels only one. */
export function unmatched(names: readonly string[], others: readonly string[]): string[] {
  return without(names, others, String);
}

/** Each part that differs is one that the change took out, for one that it brought in. */
function isRenamed(old: string, name: string, files: readonly Edited[]): boolean {
  const [from, to] = [partsOf(old), partsOf(name)];
  const uses = (part: string, side: 'before' | 'after'): number =>
    files.reduce(
      (sum, file) => sum + (file[side] === null ? 0 : `${file.path}\n${file[side]}`.split(part).length - 1),
      0,
    );
  const isSwapped = (was: string, now: string): boolean =>
    uses(was, 'after') < uses(was, 'before') && uses(now, 'after') > uses(now, 'before');
  return from.length === to.length && from.every((was, index) => was === to[index] || isSwapped(was, to[index] ?? ''));
}

/** unittest writes `name (module.Class.name)`. */
function partsOf(name: string): string[] {
  return /^\w+ \([\w.]+\)/.test(name) ? name.split(/[ ().]+/) : name.split(/ > |::/);
}
