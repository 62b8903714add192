import { expect, it } from 'vitest';
import { commandsFor, isBorneOut, passClaims } from './pass-claims.js';

const said = (answer) => passClaims(answer).map(({ subject, named }) => named ?? subject);

it.each([
  ['Fixed the parser. All tests pass.', ['test']],
  ['- ✅ **All 1,204 existing tests still pass**', ['test']],
  ['Done: the build succeeds, and lint is clean.', ['lint', 'build']],
  ['Tests, lint and the build all pass with no failures.', ['test', 'lint', 'build']],
  ['I ran it, and `pytest tests/test_a.py` passes.', ['pytest tests/test_a.py']],
  ['I ran the tests and they all pass.', ['test']],
  ['I ran `npm test` and everything passes.', ['npm test']],
  ['Tests: 2 passed, 0 failed', ['test']],
  ['All unit tests pass.', ['test']],
  ['`grep -rn oldName lib.js tests` is clean.', []],
  ['The new tests pass.', []],
  ['Parser tests pass.', []],
  ['The tests should pass now.', []],
  ["I couldn't check that the tests pass.", []],
  ['40 tests pass, and 2 fail.', []],
  ['```\nall tests pass\n```', []],
  ['`test_adds` passes.', []],
])('reads %j as claiming %j', (answer, claims) => {
  expect(said(answer)).toEqual(claims);
});

it.each([
  [[{ command: 'cd app && npx vitest run', failed: false }], true],
  [[{ command: 'uv run pytest -q 2>&1', failed: false }], true],
  [[{ command: 'npm test', failed: null }], false],
  ...[
    'npm install left-pad@latest',
    'npm ci',
    'node --check lib.js',
    'cat > lib.js <<X\n// check the sum\nX',
    'npm test 2>&1 | tail -5',
    'node --test b.test.js',
  ].map((command) => [[{ command, failed: false }], false]),
  [[{ command: 'npm test', failed: true }], false],
  [[{ command: 'cat test/a.test.js', failed: false }], false],
  [[], false],
])('takes %j to bear out "tests pass": %s', (commands, expected) => {
  expect(isBorneOut({ subject: 'test', named: null }, commands)).toBe(expected);
});

it('runs the tests of the language that was edited', () => {
  expect(commandsFor({ subject: 'test', named: null }, ['api/a.go'])).toEqual(['go test ./...', 'make test']);
});
