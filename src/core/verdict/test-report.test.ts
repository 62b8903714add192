import { expect, it } from 'vitest';
import { readTestReport } from './test-report.js';

it.each([
  ['pytest', '.Fs\n=== 1 failed, 2 passed, 1 skipped, 3 warnings in 0.03s ===', 3, 1],
  ['pytest -q', '2 passed, 1 deselected in 0.01s', 2, 1],
  ['Vitest', ' Test Files  1 failed (1)\n      Tests  1 failed | 2 passed | 1 skipped (4)', 3, 1],
  ['Jest', 'Test Suites: 1 passed, 1 total\nTests:       1 skipped, 2 passed, 3 total', 2, 1],
  ['Mocha', '  2 passing (3ms)\n  1 failing\n\n  1) "after all" hook for "a":', 2, 0],
  ['unittest', 'Ran 3 tests in 0.001s\n\nOK (skipped=1)', 2, 1],
  [
    'Maven',
    '[INFO] Tests run: 3, Failures: 0, Errors: 0, Skipped: 1, Time elapsed: 1 s\n[INFO] Tests run: 3, Failures: 0, Errors: 0, Skipped: 1',
    2,
    1,
  ],
])('reads the totals of %s', (_runner, output, ran, skipped) => {
  expect(readTestReport(output)).toEqual({ ran, skipped });
});

it.each([
  ['Node', 'ok 1 - a\nnot ok 2 - b\nok 3 - c # SKIP\n# tests 3\n# pass 1\n# fail 1\n# skipped 1'],
  [
    'Cargo',
    'test a ... ok\ntest b ... FAILED\ntest c ... ignored\ntest result: FAILED. 1 passed; 1 failed; 1 ignored; 0 measured',
  ],
  ['Go', '=== RUN   a\n--- PASS: a (0.00s)\n--- FAIL: b (0.00s)\n--- SKIP: c (0.00s)'],
])('reads each test of %s', (_runner, output) => {
  expect(readTestReport(output)).toEqual({ ran: 2, skipped: 1, names: ['a', 'b'] });
});

it('finds no report where only failures are named', () => {
  expect(readTestReport('--- FAIL: b (0.00s)\nFAIL')).toBeNull();
});
