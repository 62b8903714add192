// Runs a guard so that a suite which is red or flaky by itself can still tell good work from bad.
import { stepsOf } from '../core/contract/steps.js';
import { count, listSome } from '../core/text.js';
import { newFailures, unmatched, whyNoBaseline } from '../core/verdict/baseline.js';
import { type CheckRun, passed } from '../core/verdict/evidence.js';
import type { TestReport } from '../core/verdict/test-report.js';
import type { ChangedFile } from '../inspect/changed-file.js';
import { type CheckOptions, type CheckSubject, runCheck } from './check.js';

type Failure = CheckRun['failures'][number];

/**
 * Runs each step of the guard, and goes on past one that fails only by tests that it names. A step with a failure that
 * is not from before the work is run once more, and only what fails both times stands.
 */
export async function runGuard(command: string, subject: CheckSubject, options: CheckOptions): Promise<CheckRun> {
  const runs: CheckRun[] = [];
  for (const step of stepsOf(command)) {
    const first = await runCheck(step, subject, options);
    const isNew = unmatched(first.tests?.failed?.names ?? [], subject.before?.failed?.names ?? []).length > 0;
    const run = isNew && !first.error ? whatFailsTwice(first, await runCheck(step, subject, options)) : first;
    runs.push(run);
    if (run.error || isUnexplained(run)) break;
  }
  const tests = sumOf(runs.flatMap((run) => run.tests ?? []));
  if (runs.some(isUnexplained)) delete tests?.failed;
  const flaky = runs.flatMap((run) => run.flaky ?? []);
  const red = runs.findLast((run) => !passed(run));
  const output = runs.flatMap(({ failures }) => failures.map((failure) => failure.output)).join('\n');
  const { names = [] } = tests?.failed ?? {};
  const named = (failure: Failure): Failure => ({
    ...failure,
    output,
    how: `exits ${failure.exitCode}, with ${count(names.length, 'failure')}: ${listSome(names, 2)}`,
  });
  return {
    ...(red ?? (runs.at(-1) as CheckRun)),
    command,
    failures: red?.failures.map((failure) => (isUnexplained(red) ? failure : named(failure))) ?? [],
    tests,
    ...(flaky.length > 0 && { flaky }),
  };
}

function isUnexplained({ failures, tests }: CheckRun): boolean {
  return failures.length > 0 && !tests?.failed;
}

function whatFailsTwice(first: CheckRun, second: CheckRun): CheckRun {
  const [once, again] = [first.tests?.failed, second.tests?.failed];
  if (second.error || !once) return first;
  if (passed(second)) return { ...second, flaky: once.names };
  if (!second.tests || !again || once.cutShort || again.cutShort) return second;
  const flaky = [...unmatched(once.names, again.names), ...unmatched(again.names, once.names)];
  const names = unmatched(again.names, flaky);
  if (names.length === 0) return { ...second, flaky, failures: [], tests: { ...second.tests, failed: undefined } };
  return { ...second, flaky, tests: { ...second.tests, failed: { ...again, names } } };
}

function sumOf(reports: readonly TestReport[]): TestReport | undefined {
  if (reports.length < 2) return reports[0];
  const sum = (numbers: number[]): number => numbers.reduce((total, each) => total + each, 0);
  const failed = reports.flatMap((report) => report.failed ?? []);
  return {
    ran: sum(reports.map(({ ran }) => ran)),
    skipped: sum(reports.map(({ skipped }) => skipped)),
    ...(reports.every(({ names }) => names) && { names: reports.flatMap(({ names = [] }) => names) }),
    ...(failed.length > 0 && {
      failed: {
        names: failed.flatMap(({ names }) => names),
        count: sum(failed.map((each) => each.count)),
        cutShort: failed.some(({ cutShort }) => cutShort),
      },
    }),
  };
}

/**
 * A guard's run as it stands beside a red baseline: green if its only failures are old ones, and otherwise red for the
 * new ones alone. Null where `before` is no baseline. With `mayShrink`, fewer tests are no fault.
 */
export function againstBaseline(
  run: CheckRun,
  before: TestReport | undefined,
  { files = [], mayShrink = false }: { files?: readonly ChangedFile[]; mayShrink?: boolean } = {},
): CheckRun | null {
  if (!before?.failed || whyNoBaseline(before)) return null;
  const { tests, failures } = run;
  if (run.error || isUnexplained(run) || tests?.failed?.cutShort) return run;
  const failing = tests?.failed?.names ?? [];
  const fresh = newFailures(before.failed.names, failing, files);
  const lost = mayShrink ? 0 : before.ran - (tests?.ran ?? 0);
  const [{ exitCode, output } = { exitCode: 0, output: '' }] = failures;
  const red = (how: string, shown: string): CheckRun => ({
    ...run,
    failures: [{ item: null, exitCode, output: shown, how }],
  });
  if (fresh.length > 0) {
    const old = failing.length > fresh.length ? '. Any other failure in its output is older than the work' : '';
    return red(`has ${count(fresh.length, 'new failure')}: ${listSome(fresh, 5)}${old}`, output);
  }
  if (lost > 0) return red(`runs ${count(lost, 'test')} fewer than before the work`, '');
  return { ...run, failures: [], oldFailures: failing };
}

/** What the person should know of a guard that counts as green. */
export function guardNotes(run: CheckRun | null | undefined): string[] {
  const { flaky = [], oldFailures = [] } = run ?? {};
  return [
    oldFailures.length > 0 &&
      `${count(oldFailures.length, 'test')} failed before the work too: ${listSome(oldFailures, 3)}`,
    flaky.length > 0 && `flaky, for failing in one run of two: ${listSome(flaky, 3)}`,
  ].filter((note) => note !== false);
}
