import type { Policy } from '../core/policy/policy.js';
import { readPolicy } from '../core/policy/read.js';
import type { PolicyTestResult } from '../core/policy/run-tests.js';
import { shellQuote } from '../core/text.js';

export function formatPolicyTests(tests: PolicyTestResult[]): string {
  const show = (outcome: object): string =>
    Object.entries(outcome)
      .map(([key, value]) => `${key} ${value ?? 'none'}`)
      .join(', ');
  const lines = tests.flatMap(({ name, passed, expected, actual, unevaluated }) =>
    passed
      ? [`ok    ${name}: ${show(expected)}`]
      : [
          `FAIL  ${name}: expected ${show(expected)}`,
          `      got ${show(actual)}`,
          ...unevaluated.map(({ rule, why }) => `      rule ${rule} could not be evaluated: ${why}`),
        ],
  );
  const failed = tests.filter(({ passed }) => !passed).length;
  return [...lines, `${tests.length - failed} passed, ${failed} failed`].join('\n');
}

/** All that a policy can start or send. Values are shown as JSON, so that none can hide behind a line break or an escape. */
export function powersOf(policy: Policy): string[] {
  const builtIn = readPolicy('version: 1', '').workers;
  return [
    ...policy.checks.allow.map((pattern) => `a model's check: ${JSON.stringify(pattern)}`),
    ...policy.checks.env.map((name) => `a variable for a model's check: ${JSON.stringify(name)}`),
    ...policy.guard.map((command) => `after all editing work: ${JSON.stringify(command)}`),
    ...Object.entries(policy.workers)
      .filter(([name, spec]) => JSON.stringify(spec) !== JSON.stringify(builtIn[name]))
      .map(([name, spec]) => `the worker ${JSON.stringify(name)}: ${JSON.stringify(spec)}`),
    ...(policy.notify ? [`to notify you: ${JSON.stringify(policy.notify.map(shellQuote).join(' '))}`] : []),
  ];
}
