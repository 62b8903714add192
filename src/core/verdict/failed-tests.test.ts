// test/run/red-suites.test.ts has the runners that are installed for the tests. These are the output of Jest 29 and Mocha 11.
import { expect, it } from 'vitest';
import { newFailures } from './baseline.js';
import { byPackage, readFailedTests } from './failed-tests.js';

const JEST = `FAIL ./price.test.js
  ● Console

    console.log
      hello

      at Object.log (price.test.js:5:61)

  ● price › long red

    assert.equal(received, expected)

    Expected value to be equal to:
      1
    Received:
      7

  ● price › with tax › also red

    assert.equal(received, expected)

    Expected value to be equal to:
      2
    Received:
      7

FAIL ./broken.test.js
  ● Test suite failed to run

    Cannot find module './gone' from 'broken.test.js'

Test Suites: 2 failed, 2 total
Tests:       2 failed, 1 passed, 3 total
Snapshots:   0 total
Time:        1.48 s
Ran all test suites.
`;

const MOCHA = `  price
    ✔ is seven
    1) long red
    with tax
hello
      2) also red


  1 passing (23ms)
  2 failing

  1) price
       long red:

      AssertionError [ERR_ASSERTION]: 7 == 1
      + expected - actual

      -7
      +1

      at Context.<anonymous> (price.test.js:4:31)
      at process.processImmediate (node:internal/timers:483:21)

  2) price
       with tax
         also red:

      AssertionError [ERR_ASSERTION]: 7 == 2
      + expected - actual

      -7
      +2

      at Context.<anonymous> (price.test.js:5:82)
      at process.processImmediate (node:internal/timers:483:21)
`;

const IN_JEST = [
  './price.test.js > price > long red',
  './price.test.js > price > with tax > also red',
  './broken.test.js > Test suite failed to run',
];

it("names Jest's failures, and a file that does not load", () => {
  expect(readFailedTests(JEST)).toEqual({ names: IN_JEST, count: 2, cutShort: false });
});

it("names Mocha's failures", () => {
  expect(readFailedTests(MOCHA)?.names).toEqual(['price > long red', 'price > with tax > also red']);
});

it('gives no list when the output counts more failures than it names', () => {
  expect(readFailedTests(MOCHA.replace('2 failing', '3 failing'))).toBeNull();
});

it('parts the packages whose lines pnpm has mixed', () => {
  const lines = [JEST, MOCHA].map((output) => output.split('\n'));
  const mixed = Array.from({ length: 50 }, (_, index) =>
    lines.flatMap((own, number) => (index < own.length ? `packages/p${number} test: ${own[index]}` : [])),
  );
  expect(readFailedTests(byPackage(mixed.flat().join('\n')))?.names).toEqual([
    ...IN_JEST,
    'price > long red',
    'price > with tax > also red',
  ]);
});

it('takes an old failure that the change renamed for the same one, and no other', () => {
  const files = [{ path: 'a.test.js', before: "it('oldName works')", after: "it('newName works')" }];
  const after = ['a.test.js > newName works', 'a.test.js > adds'];
  expect(newFailures(['a.test.js > oldName works'], after, files)).toEqual(['a.test.js > adds']);
});
