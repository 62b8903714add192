import { messageOf } from '../core/errors.js';
import { evaluateDecision } from './evaluate.js';
import { type DecisionPlan, readNow } from './load.js';
import type { Outcome } from './outcome.js';
import type { DecisionSpec } from './schema.js';

export interface TestResult {
  name: string;
  passed: boolean;
  problems: string[];
}

/** Runs the file's own `tests` on the rows that they hold. No source is fetched and nothing is stored. */
export function runDecisionTests(plan: DecisionPlan): TestResult[] {
  return plan.spec.tests.map((test, index) => {
    const inputs = Object.entries(test.sources).map(([name, rows]) => [name, { text: JSON.stringify(rows) }]);
    let problems: string[];
    try {
      problems = differences(test.expect, evaluateDecision(plan, Object.fromEntries(inputs), readNow(test.now)));
    } catch (error) {
      problems = [messageOf(error)];
    }
    return { name: test.name ?? `test ${index + 1}`, passed: problems.length === 0, problems };
  });
}

function differences(expected: DecisionSpec['tests'][number]['expect'], outcome: Outcome): string[] {
  const keys = (rows: { key: string }[]): string[] => rows.map(({ key }) => key);
  const pairs = {
    pick: [expected.pick, outcome.pick],
    ranking: [expected.ranking, keys(outcome.ranking)],
    excluded: [expected.excluded?.toSorted(), keys(outcome.excluded).sort()],
    tie: [expected.tie?.toSorted(), outcome.tie.toSorted()],
  };
  const problems = Object.entries(pairs).flatMap(([name, [wanted, actual]]) => {
    const [want, got] = [JSON.stringify(wanted), JSON.stringify(actual)];
    return wanted === undefined || want === got ? [] : [`expected ${name} ${want}, got ${got}`];
  });
  return problems.length > 0 ? [...problems, ...outcome.gaps.map(({ message }) => message)] : [];
}
