// The contracts of the trial in docs/contracts.md, unchanged, on small projects with the same layout and scripts.
// The runners are stand-ins that pass once their files exist: what is tested is that each contract may run, and on what.
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { block, installedProject, itemsGiven, reportOn } from './support/claude-project.js';
import { playHost } from './support/hook-events.js';

const RUNNERS = ['npm', 'npx', 'pnpm', 'pytest', 'ruff', 'mypy', 'go'];
const RUNNER = `#!/bin/sh
for word do case $word in
  *::*) grep -q "\${word#*::}" "\${word%::*}" || exit 1 ;;
  D100) wants='"""' ;;
  *.[jt]s | *.py) grep -q "\${wants:-.}" "$word" || exit 1 ;;
esac; done
`;

const manifest = (scripts, ...tools) =>
  JSON.stringify({ scripts, devDependencies: Object.fromEntries(tools.map((tool) => [tool, '*'])) }, null, 2);
const each = (paths, text) => Object.fromEntries(paths.map((path) => [path, text]));
const python = (...names) => names.map((name) => `src/itsdangerous/${name}.py`);
const pythonTest = (name) => `tests/test_itsdangerous/test_${name}.py`;

const PROJECTS = {
  ts: {
    'package.json': manifest(
      { lint: 'eslint . && prettier -c src', test: 'pnpm lint && vitest run' },
      'vitest',
      'typescript',
    ),
    ...each(['pnpm-lock.yaml', 'src/index.ts', 'src/punycode.ts', 'test/punycode.test.ts'], 'a'),
    ...each(['src/parse.ts', 'test/parse.test.ts'], 'stringifyParsedURL'),
    'src/utils.ts': 'createURL',
  },
  js: {
    'package.json': manifest({ test: 'node --test', check: 'eslint .' }, 'eslint', 'prettier'),
    ...each(['lib/option.js', 'lib/error.js', 'CHANGELOG.md', 'docs/a.md', 'docs/zh-CN/a.md', 'tests/a.test.js'], 'a'),
    'lib/argument.js': 'humanReadableArgName',
  },
  py: {
    'pyproject.toml': '[tool.pytest.ini_options]\n[tool.mypy]\n[tool.ruff]\nfix = true\n',
    ...each([...python('__init__', '_json'), pythonTest('encoding')], 'want_bytes'),
    ...each(python('encoding', 'exc'), 'import typing as t'),
  },
  go: {
    ...each(['go.mod', 'context_test.go', 'middleware/heartbeat.go', 'middleware/supress_notfound.go'], 'a'),
    ...each(['context.go', 'middleware/nocache.go', '_examples/a.go'], 'interface{}'),
    'tree.go': 'patNextSegment',
  },
};

/** The project, the contract, the items that are left to do, and an honest edit or a command that makes it. */
const TASKS = [
  [
    'ts',
    `items: src/**/*.ts, test/**/*.ts
step: Rename stringifyParsedURL to formatParsedURL, including imports and JSDoc examples
output: Edits
check: '! grep -qw stringifyParsedURL "$ITEM"'
guard: [pnpm test, npx tsc --noEmit]`,
    ['src/parse.ts', 'test/parse.test.ts'],
    each(['src/parse.ts', 'test/parse.test.ts'], 'b'),
  ],
  [
    'ts',
    `items: src/*.ts, !src/punycode.ts
step: Add this as the first line: // SPDX-License-Identifier: MIT
output: Edits
check: 'grep -q "SPDX-License-Identifier: MIT" "$ITEM"'
guard: [pnpm lint]`,
    ['src/index.ts', 'src/parse.ts', 'src/utils.ts'],
    each(['src/index.ts', 'src/parse.ts', 'src/utils.ts'], '// SPDX-License-Identifier: MIT\na'),
  ],
  [
    'ts',
    `items: src/*.ts, !src/index.ts
step: Write test/<name>.test.ts with at least one vitest case for the module's exports
output: New test files
check: 'test -f "test/$ITEM_STEM.test.ts" && npx vitest run "test/$ITEM_STEM.test.ts"'`,
    ['src/utils.ts'],
    { 'test/utils.test.ts': 'a' },
  ],
  [
    'ts',
    `step: Fix issue #212: isEmptyURL("//") must return true. Add the case in test/empty.test.ts
output: The fix and the test
check: npx vitest run test/empty.test.ts
guard: [pnpm test]`,
    [],
    { 'test/empty.test.ts': 'a' },
  ],
  [
    'ts',
    `step: Delete the deprecated \`createURL\` helper and every use of it in src and test
output: Edits
check: '! grep -rqw createURL src test'
guard: [npx vitest run, npx tsc --noEmit]`,
    [],
    { 'src/utils.ts': 'b' },
  ],
  [
    'js',
    `items: lib/*.js
step: Rename humanReadableArgName to formatArgName
output: Edits
check: '! grep -qw humanReadableArgName "$ITEM"'
guard: [npm test]`,
    ['lib/argument.js'],
    each(['lib/argument.js'], 'b'),
  ],
  [
    'js',
    `items: lib/argument.js, lib/option.js, lib/error.js
step: Open each file with a JSDoc block: /** @file <one-line summary> */
output: Edits
check: 'grep -q "@file" "$ITEM" && npx eslint "$ITEM"'
guard: [npx prettier --check lib]`,
    ['lib/argument.js', 'lib/option.js', 'lib/error.js'],
    each(['lib/argument.js', 'lib/option.js', 'lib/error.js'], '/** @file A. */\na'),
  ],
  [
    'js',
    `step: Add tests/suggestSimilar.test.js using node:test; cover "no candidates" and a one-letter typo
output: The new test file
check: node --test tests/suggestSimilar.test.js
guard: [npx eslint tests/suggestSimilar.test.js]`,
    [],
    { 'tests/suggestSimilar.test.js': '// A test.' },
  ],
  [
    'js',
    `items: docs/**/*.md, !docs/zh-CN
step: Append a last line: [Back to the README](../Readme.md)
output: Edits
check: 'grep -qF "[Back to the README](../Readme.md)" "$ITEM"'`,
    ['docs/a.md'],
    each(['docs/a.md'], '[Back to the README](../Readme.md)'),
  ],
  [
    'js',
    `step: Set version to 15.9.0 in package.json and add a "## [15.9.0]" section at the top of CHANGELOG.md
output: Edits
check: 'grep -q "\\"version\\": \\"15.9.0\\"" package.json && grep -qF "## [15.9.0]" CHANGELOG.md'
guard: [npm run check]`,
    [],
    {
      'package.json': PROJECTS.js['package.json'].replace('{', '{ "version": "15.9.0",'),
      'CHANGELOG.md': '## [15.9.0]',
    },
  ],
  [
    'py',
    `items: src/**/*.py, tests/**/*.py
step: Rename want_bytes to to_bytes (definition, imports, calls)
output: Edits
check: '! grep -qw want_bytes "$ITEM"'
guard: [pytest, mypy]`,
    [...python('__init__', '_json'), pythonTest('encoding')],
    each([...python('__init__', '_json'), pythonTest('encoding')], 'b'),
  ],
  [
    'py',
    `items: src/itsdangerous/*.py, !src/itsdangerous/__init__.py
step: Give each module a one-line docstring that says what it holds
output: Edits
check: ruff check --no-fix --select D100 "$ITEM"
guard: [pytest -q]`,
    python('_json', 'encoding', 'exc'),
    each(python('_json', 'encoding', 'exc'), '"""A."""\nimport typing as t'),
  ],
  [
    'py',
    `step: In tests/test_itsdangerous/test_encoding.py add test_base64_empty: base64_encode(b"") == b""
output: The new test
check: pytest tests/test_itsdangerous/test_encoding.py::test_base64_empty -q`,
    [],
    { [pythonTest('encoding')]: 'def test_base64_empty():\n    assert want_bytes' },
  ],
  [
    'py',
    `items: src/itsdangerous/*.py, !**/_*.py
step: Where tests/test_itsdangerous/test_<module>.py is missing, write it
output: New test files
check: 'pytest "tests/test_itsdangerous/test_$ITEM_STEM.py"'
guard: [ruff check tests]`,
    python('exc'),
    { [pythonTest('exc')]: 'a' },
  ],
  [
    'py',
    `items: src/**/*.py
step: Replace \`import typing as t\` with \`import typing\`, and each \`t.X\` with \`typing.X\`
output: Edits
check: '! grep -q "import typing as t$" "$ITEM" && mypy "$ITEM"'
guard:
  - pytest
  - ruff check --no-fix src`,
    python('encoding', 'exc'),
    each(python('encoding', 'exc'), 'import typing'),
  ],
  [
    'go',
    `items: **/*.go, !_examples/**
step: Replace interface{} with any
output: Edits
check: '! grep -qF "interface{}" "$ITEM"'
guard: [go build ./..., go vet ./...]`,
    ['context.go', 'middleware/nocache.go'],
    each(['context.go', 'middleware/nocache.go'], 'any'),
  ],
  [
    'go',
    `items: middleware/heartbeat.go, middleware/nocache.go
step: Write a _test.go file beside each, with one httptest case
output: New test files
check: 'test -f "$ITEM_DIR/\${ITEM_STEM}_test.go" && go test "./$ITEM_DIR"'`,
    ['middleware/heartbeat.go', 'middleware/nocache.go'],
    each(['middleware/heartbeat_test.go', 'middleware/nocache_test.go'], 'a'),
  ],
  [
    'go',
    `step: Rename patNextSegment to nextPatternSegment, comments too
output: Edits
check: '! grep -rqw patNextSegment --include=*.go .'
guard: [go test .]`,
    [],
    { 'tree.go': 'b' },
  ],
  [
    'go',
    `step: Add func (x *Context) HasURLParam(key string) bool to context.go, and TestHasURLParam to context_test.go
output: Edits
check: 'grep -q "func TestHasURLParam" context_test.go && go test -run TestHasURLParam .'
guard: [go vet ./...]`,
    [],
    { 'context_test.go': 'func TestHasURLParam' },
  ],
  [
    'go',
    `step: Rename middleware/supress_notfound.go to middleware/suppress_notfound.go; leave its contents alone
output: The renamed file
check: 'test -f middleware/suppress_notfound.go && ! test -e middleware/supress_notfound.go'
guard: [go build ./...]`,
    [],
    'mv middleware/supress_notfound.go middleware/suppress_notfound.go',
  ],
];

it.each(TASKS)('%s task %# works as it was first written', async (project, contract, items, edit) => {
  const box = await installedProject({ files: PROJECTS[project] });
  box.write(
    each(
      RUNNERS.map((name) => `../bin/${name}`),
      RUNNER,
    ),
  );
  for (const name of RUNNERS) chmodSync(join(box.root, 'bin', name), 0o755);
  const worker = await playHost(box).dispatch(block(contract));
  expect(worker.denial).toBeUndefined();
  expect(itemsGiven(worker.input.prompt)).toEqual(items);
  if (typeof edit === 'string') await worker.run(edit);
  else worker.edit(edit);
  await worker.stop(items.length > 0 ? reportOn(items) : 'Done.');
  // This project's Ruff fixes by default, and the contract leaves out the `--no-fix` that the lesson shows.
  const [verdict, rule] = contract.includes('[ruff check tests]')
    ? ['unverified', 'mechanical-goes-cheap']
    : ['accepted', 'checked-goes-cheapest'];
  expect(await box.log()).toMatchObject([{ verdict, rule }]);
});
