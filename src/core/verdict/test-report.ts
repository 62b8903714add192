// What a test runner's own output says that it ran. A test that ran before the work and no longer does is hard evidence.
import type { FailedTests } from './failed-tests.js';

export interface TestReport {
  /** Tests that passed or failed. */
  ran: number;
  skipped: number;
  /** Those that ran, where the runner names each. */
  names?: string[];
  /** Of a red run, where the runner names every failure. */
  failed?: FailedTests;
}

const MOST_NAMES = 2000;

/** Each runner's line of totals. */
const TOTALS = [
  /^=* ?((?:\d+ (?:passed|failed|skipped|deselected|xfailed|xpassed|warnings?|errors?|subtests? \w+|reruns?),? )+)in [\d.]+s/gm, // pytest
  /^\s*Tests:?\s+(\d+ (?:passed|failed|skipped|todo|expected).*)$/gm, // Vitest and Jest
  /^test result: \w+\. (.*)$/gm, // Cargo
  /^\s+(\d+ (?:passing|failing|pending))\b/gm, // Mocha
];

/** Null when the output holds no runner's report. */
export function readTestReport(output: string): TestReport | null {
  const sum = (text: string, pattern: RegExp): number =>
    [...text.matchAll(pattern)].reduce((total, [, digits]) => total + Number(digits), 0);
  const totals = TOTALS.flatMap((pattern) => [...output.matchAll(pattern)].map(([, line]) => line)).join('\n');
  let ran = sum(totals, /(\d+) (?:passed|failed|passing|failing)/g);
  let skipped = sum(totals, /(\d+) (?:skipped|deselected|xfailed|todo|ignored|filtered out|pending)/g);

  // Node's runner, unittest, Maven's last line, and Go with -v.
  ran += sum(output, /^[#ℹ] (?:pass|fail) (\d+)$/gm);
  skipped += sum(output, /^[#ℹ] (?:skipped|todo) (\d+)$/gm);
  const unrun =
    sum(output, /^(?:OK|FAILED) \(.*?skipped=(\d+)/gm) + sum(output, /^(?:\[\w+\] )?Tests run: .*Skipped: (\d+)$/gm);
  ran +=
    sum(output, /^Ran (\d+) tests? in /gm) + sum(output, /^(?:\[\w+\] )?Tests run: (\d+),.*Skipped: \d+$/gm) - unrun;
  if (output.includes('=== RUN')) ran += output.match(/^--- (PASS|FAIL): /gm)?.length ?? 0;
  // A hook or a subtest that fails is counted as a test, and is none once it passes.
  ran -= output.match(/^SUBFAIL|^\s+\d+\) "(before|after) (all|each)" hook/gm)?.length ?? 0;
  skipped += unrun + (output.match(/^--- SKIP: /gm)?.length ?? 0);
  if (ran + skipped === 0 && totals === '' && !/^([#ℹ] tests|Ran) 0\b/m.test(output)) return null;

  const named = [
    /^test (\S+)(?: - should panic)? \.\.\. (?:ok|FAILED)$/gm,
    /^\s*(?:not )?ok \d+ - (?!.* # (?:SKIP|TODO))(.+)$/gm,
    /^\s*[✔✖✓✕] (.+?) \([\d.]+ ?ms\)$/gm,
    /^\S+::(\S+) (?:PASSED|FAILED)\b/gm,
    /^--- (?:PASS|FAIL): (\S+)/gm,
  ].flatMap((pattern) => [...output.matchAll(pattern)].map(([, name = '']) => name));
  const names = [...new Set(named)];
  // A runner that names only its failures, or output that was cut, gives no list to compare.
  return { ran, skipped, ...(named.length >= ran && names.length <= MOST_NAMES && { names }) };
}
