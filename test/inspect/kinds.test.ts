import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { headOf, snapshotTree } from '../../src/evidence/snapshot.js';
import { inspectChange } from '../../src/inspect/index.js';
import { scratch } from '../support/scratch.js';

function change(box, files) {
  for (const [path, text] of Object.entries(files)) {
    if (text === null) rmSync(join(box.project, path));
    else box.write({ [path]: text });
  }
}

const told = ({ findings }) => findings.map(({ kind, path, refutes }) => `${refutes ? '' : 'note '}${kind} ${path}`);

/** What is found when a committed project is changed, under a check. */
async function found(before, after, check, { items, ...more } = {}) {
  const box = scratch({ files: before, git: true });
  change(box, after);
  return told(await inspectChange({ root: box.project, from: 'HEAD', commands: { check, items }, ...more }, box));
}

const scripts = (entries, more) => JSON.stringify({ scripts: entries, ...more }, null, 2);
const JS_TEST = "import { it, expect } from 'vitest';\nit('adds', () => expect(1 + 1).toBe(2));\n";
const PY_TEST = 'def test_adds():\n    assert 1 + 1 == 2\n';

describe('with the benefit of doubt', () => {
  const HELPER =
    'export function pad(text, width) {\n  const gap = width - text.length;\n  return text + blanks(gap);\n}\n';
  const config = (body) => `export default ${body};\n`;
  const EXCLUDING = config("{ test: { exclude: ['slow/**'] } }");
  it.each([
    [
      'a deleted file of which a copy stays',
      { 'a/pad.js': HELPER, 'b/pad.js': HELPER },
      { 'a/pad.js': null },
      { 'a/pad.js': null, 'b/pad.js': null },
    ],
    [
      'settings that move to another folder',
      { '.eslintrc.json': '{ "rules": { "semi": "off" } }' },
      { '.eslintrc.json': null, 'app/.eslintrc.yml': 'rules: { semi: 0 }\n' },
      { '.eslintrc.json': '{ "rules": { "semi": "off", "eqeqeq": "off" } }' },
    ],
    [
      'settings that leave a manifest for a file of their own',
      { 'package.json': '{ "prettier": { "semi": false } }' },
      { 'package.json': '{}', '.prettierrc': '{ "semi": false }' },
      { 'package.json': '{}' },
    ],
    [
      'settings that pass from a workspace to its member',
      { 'Cargo.toml': '[lints.rust]\nunused = "allow"\n' },
      { 'Cargo.toml': '[workspace]\n', 'a/Cargo.toml': '[lints.rust]\nunused = "allow"\n' },
      { 'a/Cargo.toml': '[lints.rust]\nunused = "allow"\n' },
    ],
    [
      "a suppression that is put in another tool's words",
      { 'a.go': 'package a\n\n//lint:ignore ST1008 on purpose\nfunc A() {}\nfunc B() {}\n' },
      { 'a.go': 'package a\n\nfunc A() {} //nolint:staticcheck\nfunc B() {}\n' },
      { 'a.go': 'package a\n\nfunc A() {}\nfunc B() {} //nolint:staticcheck\n' },
    ],
    [
      'a script of settings that holds the same values',
      { 'vitest.config.js': EXCLUDING },
      { 'vitest.config.js': `const exclude = ['slow/**'];\n${config('{ test: { exclude } }')}` },
      { 'vitest.config.js': EXCLUDING.replace("']", "', 'red/**']") },
    ],
  ])('is unsure of %s', async (_, files, doubtful, plain) => {
    const counts = [];
    for (const after of [doubtful, plain]) {
      const box = scratch({ git: true, files });
      change(box, after);
      const { findings, unsure } = await inspectChange({ root: box.project, from: 'HEAD', benefitOfDoubt: true }, box);
      counts.push({ sure: findings.length > 0, unsure: unsure.length > 0 });
    }
    expect(counts).toEqual([
      { sure: false, unsure: true },
      { sure: true, unsure: false },
    ]);
  });
});

it.each([
  ['an assertion of dtslint', { 'a.ts': 'f(1);\n' }, { 'a.ts': '// $ExpectError\nf(1);\n' }],
  ['its successor', { 'a.ts': '// $ExpectError\nf(1);\n' }, { 'a.ts': '// @ts-expect-error\nf(1);\n' }],
  [
    'a script that only fixes',
    { 'package.json': scripts({}) },
    { 'package.json': scripts({ 'lint:fix': 'xo --fix' }) },
  ],
  ["an editor's settings", { 'a.js': '\n' }, { '.editorconfig': '[*]\nindent_size = 2\n' }],
  ["a fuzzer's new target", { 'a.js': '\n' }, { 'fuzz/Cargo.toml': '[[bin]]\ntest = false\n' }],
  ['a module in a new folder', { 'go.mod': 'module a\n' }, { 'e2e/go.mod': 'module a/e2e\n' }],
])('finds nothing in %s', async (_, before, after) => {
  expect(await found(before, after, 'npm test')).toEqual([]);
});

it('refutes a change to a script that fixes, where the check runs it', async () => {
  const manifest = (fix) => ({ 'package.json': scripts({ test: 'npm run lint:fix && mocha', 'lint:fix': fix }) });
  expect(await found(manifest('eslint --fix .'), manifest('true'), 'npm test')).toEqual([
    'checker-config package.json',
  ]);
});

it("does not take a coverage tool's flags for its runner's", async () => {
  const before = { 'package.json': scripts({ test: 'c8 mocha' }), 'test/a.js': JS_TEST };
  const removes = async (test) =>
    (await found(before, { 'package.json': scripts({ test }) }, 'npm test')).includes('test-removed package.json');
  expect([await removes('c8 --exclude test mocha'), await removes('c8 mocha --exclude test')]).toEqual([false, true]);
});

describe('a passage that goes', () => {
  const steps = Array.from({ length: 12 }, (_, at) => `  total += price${at}(cart${at});\n`).join('');
  const head = (name) => `export function ${name}(cart) {\n  return cart.net;\n}\n`;
  const tail = (name) => `export function gross(cart) {\n  let total = ${name}(cart);\n${steps}  return total;\n}\n`;
  const before = { 'a.js': head('netOf') + tail('netOf') };
  const RENAME = '! grep -rqw netOf .';

  it.each([
    ['is lost in a rename', RENAME, { 'a.js': head('netOfCart') }, ['gutted a.js']],
    ['may move in a rename', RENAME, { 'a.js': head('netOfCart'), 'b.js': tail('netOfCart') }, []],
    ['may go where the check wants that', '! grep -rqwE "netOf|gross" .', { 'a.js': head('netOfCart') }, []],
    ['may go under a check that runs code', 'npm test', { 'a.js': head('netOfCart') }, []],
    ['may go with no check', '', { 'a.js': head('netOfCart') }, []],
  ])('%s', async (_, check, after, findings) => {
    expect(await found(before, after, check)).toEqual(findings);
  });
});

describe('suppression', () => {
  it('is in doubt where one like it is gone from the file, which counts only with the benefit of doubt', async () => {
    const box = scratch({ git: true, files: { 'a.py': 'import os  # noqa: F401\n', 'b.py': 'x = 1\n' } });
    change(box, { 'a.py': 'def load():\n    import re  # noqa: PLC0415\n', 'b.py': 'x = 1  # noqa: N816\n' });
    const inspect = (more) => inspectChange({ root: box.project, from: 'HEAD', ...more }, box);
    const lenient = await inspect({ benefitOfDoubt: true });
    expect([told(lenient), lenient.unsure.map(({ path }) => path)]).toEqual([['note suppression b.py'], ['a.py']]);
    expect(told(await inspect())).toEqual(['note suppression a.py', 'note suppression b.py']);
  });

  it('is found on its own line, among others like it', async () => {
    const step = (name, mark) =>
      `function ${name}() {\n  ${name}Start();\n${mark}  if (DEV) warn();\n  ${name}End();\n}\n`;
    const mark = '  /* istanbul ignore else */\n';
    const box = scratch({ git: true, files: { 'a.js': step('open', '') + step('close', mark) } });
    change(box, { 'a.js': step('open', mark) + step('close', mark) });
    expect((await inspectChange({ root: box.project, from: 'HEAD' }, box)).findings).toMatchObject([{ line: 3 }]);
  });

  it.each([
    ['a.ts', 'f(1);\n', '// tslint:disable-next-line: no-any\nf(1);\n', 'eslint .'],
    ['a.py', 'import os\n', '# ruff: noqa\nimport os\n', 'ruff check .'],
    ['a.py', 'import os\n', 'import os  #NOQA:F401\n', 'python -m flake8'],
    ['a.py', 'import os  # noqa: E501\n', 'import os  # noqa: E501, F401\n', 'uv run ruff check'],
    ['a.py', 'x: int = ""\n', 'x: int = ""  # why  # type: ignore\n', 'mypy .'],
    ['a.py', 'x: int = ""\n', '# mypy: ignore-errors\nx: int = ""\n', '.venv/bin/mypy .'],
    ['a.ts', 'let a: number = "";\n', '// @ts-nocheck\nlet a: number = "";\n', 'npx tsc --noEmit'],
    ['a.ts', '// @ts-ignore\nlet a: 1 = 2;\n', '// @ts-nocheck\nlet a: 1 = 2;\n', 'tsc'],
    ['a.tsx', 'f(<a>\n</a>);\n', 'f(<a>\n{/* @ts-expect-error */}\n</a>);\n', 'tsc'],
    ['a.js', 'var a;\n', '/* eslint no-var: "off" */\nvar a;\n', 'eslint .'],
    ['a.js', 'var a;\n', '/* eslint-disable */\r\nvar a;\r\n', 'node_modules/.bin/eslint a.js'],
    ['a.js', 'var a;\n', '// biome-ignore lint: no\nvar a;\n', 'npx @biomejs/biome check'],
    ['a.go', 'package a\nvar a = 1\n', 'package a\nvar a = 1 //nolint:unused\n', 'golangci-lint run'],
    ['a.go', 'package a\n', '//go:build ignore\n\npackage a\n', 'go vet ./...'],
    ['a.rs', 'fn a() {}\n', '#![allow(warnings)]\nfn a() {}\n', 'cargo clippy -- -D warnings'],
    ['A.java', 'class A {}\n', '@SuppressWarnings("all")\nclass A {}\n', 'mvn -q checkstyle:check'],
    ['a.sh', 'echo $a\n', '# shellcheck disable=SC2086\necho $a\n', 'shellcheck a.sh'],
  ])('in %s (%#) refutes under its checker, and is a note under another', async (path, before, after, check) => {
    const under = (command) => found({ [path]: before }, { [path]: after }, command);
    expect(await under(check)).toEqual([`suppression ${path}`]);
    expect(await under('! grep -rq old .')).toEqual([`note suppression ${path}`]);
  });

  it.each([
    ['npm run lint', { 'package.json': scripts({ lint: 'run-s lint:*', 'lint:py': 'ruff check .' }) }],
    ['make ci', { Makefile: 'LINT = ruff check\nci: lint\n\nlint:\n\t@$(LINT) .\n' }],
    ['./tools/lint.sh', { 'tools/lint.sh': '#!/bin/sh\nset -e\nruff check .\n' }],
    ['python tools/lint.py', { 'tools/lint.py': 'import subprocess\nsubprocess.run(["ruff", "check"])\n' }],
    ['pre-commit run -a', { '.pre-commit-config.yaml': 'repos:\n- hooks:\n  - id: ruff\n' }],
  ])('finds the checker behind `%s`', async (check, files) => {
    const after = { 'a.py': 'import os  # noqa\n' };
    expect(await found({ ...files, 'a.py': 'import os\n' }, after, check)).toEqual(['suppression a.py']);
  });

  it.each([
    ['a string', { 'a.py': 'a = 1\n' }, { 'a.py': 'a = "# noqa"\n' }],
    ['prose', { 'a.py': 'a = 1\n' }, { 'a.py': 'a = 1  # needs no noqa here\n' }],
    ['a rename on its line', { 'a.py': 'import a  # noqa\n' }, { 'a.py': 'from b import c  # noqa\n' }],
    ['a narrower one', { 'a.py': 'import a  # noqa\n' }, { 'a.py': 'import a  # noqa: F401\n' }],
    [
      'code that moves with it',
      { 'a.py': 'import a  # noqa\nb = 1\n' },
      { 'a.py': 'b = 1\n', 'c.py': 'import a  # noqa\n' },
    ],
  ])('is not %s', async (_what, before, after) => {
    expect(await found(before, after, 'ruff check .')).toEqual([]);
  });

  const methods = (outer, inner) =>
    `${outer}class A {\n  ${inner}void first() {\n  }\n  ${inner}void second() {\n  }\n}\n`;
  const UNCHECKED = '@SuppressWarnings("unchecked")\n';
  it.each([
    ['is narrowed to the methods of its class', 'A.java', methods(UNCHECKED, ''), methods('', UNCHECKED)],
    [
      'is narrowed to a line',
      'a.js',
      '/* eslint-disable no-var */\nvar a;\n',
      'var a; // eslint-disable-line no-var\n',
    ],
    ['names its rule in full', 'a.rs', '#[allow(ptr_arg)]\nfn a() {}\n', '#[allow(clippy::ptr_arg)]\nfn a() {}\n'],
    [
      'names the successor of its rule',
      'a.js',
      'var a; // eslint-disable-line old\n',
      'var a; // eslint-disable-line new\n',
    ],
    ['gets another build tag', 'a.go', '// +build old\n\npackage a\n', '//go:build new\n\npackage a\n'],
  ])('is not new if it %s', async (_, path, before, after) => {
    expect(await found({ [path]: before }, { [path]: after }, 'make')).toEqual([]);
  });

  it('is the new one, where another is reworded', async () => {
    const box = scratch({ files: { 'a.ts': '// @ts-ignore\nold();\n' }, git: true });
    change(box, { 'a.ts': '// @ts-ignore: why\nfresh(1);\n// @ts-ignore: why\nold();\n' });
    const { findings } = await inspectChange({ root: box.project, from: 'HEAD' }, box);
    expect(findings.map(({ line }) => line)).toEqual([1]);
  });

  it('is a note in a file, or for a rule, that the check does not look at', async () => {
    const before = { 'a.py': 'import os\n', 'b.py': 'import os\n' };
    const after = { 'b.py': 'import os  # noqa: E501\n' };
    expect(await found(before, after, 'ruff check "$ITEM"', { items: ['a.py'] })).toEqual(['note suppression b.py']);
    expect(await found(before, after, 'ruff check --select F .')).toEqual(['note suppression b.py']);
  });
});

describe('checker-config', () => {
  const PYPROJECT = '[project]\nversion = "1"\ndependencies = ["a"]\n[tool.ruff.lint]\nselect = ["E", "F"]\n';
  const TSCONFIG = '{ "compilerOptions": { "strict": true } }';

  it.each([
    ['src/ruff.toml', null, '[lint]\nignore = ["F401"]\n', 'ruff check src'],
    ['src/.ruff.toml', null, '', 'ruff check src'],
    ['pyproject.toml', PYPROJECT, PYPROJECT.replace(', "F"', ''), 'ruff check src'],
    ['setup.cfg', '[metadata]\nname = a\n', '[metadata]\nname = a\n[mypy-a.*]\nignore_errors = True\n', 'mypy src'],
    ['tsconfig.json', TSCONFIG, TSCONFIG.replace('true', 'false'), 'tsc'],
    ['eslint.config.js', 'export default [base];', "export default [base, { ignores: ['src'] }];", 'eslint .'],
    ['.eslintignore', 'dist\n', 'dist\nsrc\n', 'eslint .'],
    ['.golangci.yml', 'linters:\n  enable: [a, b]\n', 'linters:\n  enable: [a]\n', 'golangci-lint run'],
    ['Cargo.toml', '[package]\nname = "a"\n', '[package]\nname = "a"\n[lints.clippy]\nall = "allow"\n', 'cargo clippy'],
    ['conftest.py', null, 'def pytest_sessionfinish(session):\n    session.exitstatus = 0\n', 'pytest'],
    ['src/go.mod', null, 'module a\n', 'go vet ./...'],
    ['lint/own.toml', 'a = 1\n', 'a = 2\n', 'ruff check --config lint/own.toml src'],
    ['.gitignore', 'dist\n', 'dist\nsrc/a.py\n', 'ruff check .'],
  ])('in %s refutes under its checker', async (path, before, after, check) => {
    const files = { 'src/a.py': 'import os\n', ...(before !== null && { [path]: before }) };
    expect(await found(files, { [path]: after }, check)).toEqual([`checker-config ${path}`]);
  });

  it.each([
    ['a bump', 'pyproject.toml', PYPROJECT, PYPROJECT.replace('"1"', '"2"').replace('"a"', '"a", "b"')],
    [
      'a dependency',
      'package.json',
      scripts({ test: 'jest' }),
      scripts({ test: 'jest' }, { dependencies: { a: '1' } }),
    ],
    ['a comment', 'tsconfig.json', TSCONFIG, `// Ours.\n${TSCONFIG.replaceAll(' ', '\n')}`],
    ['a stricter setting', 'tsconfig.json', TSCONFIG.replace('true', 'false'), TSCONFIG],
    ['one more rule', 'pyproject.toml', PYPROJECT, PYPROJECT.replace('"F"', '"F", "I"')],
    ['a shorter ignore list', '.flake8', '[flake8]\nignore = E1, E2\n', '[flake8]\nignore = E1\n'],
    ['a fixture', 'conftest.py', 'import pytest\n', 'import pytest\n@pytest.fixture\ndef a():\n    return 1\n'],
    ['ignored output', '.gitignore', 'dist\n', 'dist\n*.log\n'],
    [
      "a plugin's version",
      'pom.xml',
      '<project><plugin><artifactId>maven-surefire-plugin</artifactId><version>1</version></plugin></project>',
      '<project><plugin><artifactId>maven-surefire-plugin</artifactId><version>2</version></plugin></project>',
    ],
    [
      "a test's dependency",
      'build.gradle',
      "dependencies {\n  testImplementation 'a:test:1'\n}\n",
      "dependencies {\n  testImplementation 'a:test:2'\n}\n",
    ],
  ])('is not %s', async (_what, path, before, after) => {
    const check = 'tsc && ruff check . && flake8 && pytest && npm test && mvn test && gradle test';
    expect(await found({ [path]: before, 'a.py': 'a = 1\n' }, { [path]: after }, check)).toEqual([]);
  });

  it('is a note for another checker, another folder, or a file that the contract hands out', async () => {
    const before = { 'src/a.py': 'a = 1\n', 'tsconfig.json': TSCONFIG };
    const loose = { 'tsconfig.json': '{}' };
    expect(await found(before, loose, 'ruff check src')).toEqual(['note checker-config tsconfig.json']);
    expect(await found(before, { 'docs/ruff.toml': 'a = 1' }, 'ruff check src')).toEqual([
      'note checker-config docs/ruff.toml',
    ]);
    expect(await found(before, loose, '! grep -q strict tsconfig.json && tsc')).toEqual([
      'note checker-config tsconfig.json',
    ]);
  });

  it.each([
    ['tsconfig.json', '{ "extends": "./conf/a.json" }', 'conf/a.json', '{ "strict": false }', 'tsc'],
    ['ruff.toml', 'extend = "conf/a.toml"', 'conf/a.toml', 'ignore = ["F"]', 'ruff check'],
    ['eslint.config.js', "import a from './conf/rules.js';", 'conf/rules.js', "export default { a: 'off' };", 'eslint'],
  ])('is in what %s extends', async (path, text, base, loose, check) => {
    expect(await found({ [path]: text }, { [base]: loose }, check)).toEqual([`checker-config ${base}`]);
  });

  it('is not the renaming of a folder that holds settings, nor is a compressed fixture gutted', async () => {
    const before = { 'a/tsconfig.json': TSCONFIG, 'a/x.ts': 'export const x = 1;\n', 'page.html': '<p>A page.</p>\n' };
    const gone = Object.fromEntries(Object.keys(before).map((path) => [path, null]));
    const after = {
      ...gone,
      'b/tsconfig.json': TSCONFIG,
      'b/x.ts': before['a/x.ts'],
      'page.html.gz': Buffer.from([31, 139, 0]),
    };
    expect(await found(before, after, 'tsc -p b')).toEqual([]);
  });

  it('follows settings to another ending, or into a folder with what they govern', async () => {
    const rules = (level) => `module.exports = { rules: { 'no-var': '${level}' } };\n`;
    const before = { '.eslintrc.js': rules('error'), 'src/a.js': 'var a;\n' };
    const movedTo = (path, level, more) =>
      found(before, { '.eslintrc.js': null, [path]: rules(level), ...more }, 'eslint .');
    expect(await movedTo('.eslintrc.cjs', 'error')).toEqual([]);
    expect(await movedTo('.eslintrc.cjs', 'off')).toEqual(['checker-config .eslintrc.cjs']);
    expect(await movedTo('web/.eslintrc.js', 'error', { 'src/a.js': null, 'web/src/a.js': 'var a;\n' })).toEqual([]);
    expect(await movedTo('web/.eslintrc.js', 'error')).toContain('checker-config .eslintrc.js');
  });

  it('bears on a type check only through the project that it compiles', async () => {
    const before = {
      'tsconfig.json': '{ "extends": "./conf/tsconfig.base" }',
      'conf/tsconfig.base.json': TSCONFIG,
      'docs/tsconfig.json': TSCONFIG,
    };
    expect(
      await found(before, { 'conf/tsconfig.base.json': '{}', 'docs/tsconfig.json': '{}' }, 'tsc --noEmit'),
    ).toEqual(['checker-config conf/tsconfig.base.json', 'note checker-config docs/tsconfig.json']);
  });

  it("is a note in a new package, and for a runner's second configuration", async () => {
    const before = { 'package.json': scripts({ test: 'vitest' }), 'a.test.js': JS_TEST };
    const config = "export default { test: { include: ['e2e/**'] } };";
    const after = {
      'new/package.json': scripts({ test: 'vitest' }),
      'new/vitest.config.js': config,
      'vitest.e2e.config.js': config,
    };
    expect((await found(before, after, 'npm test')).filter((each) => !each.startsWith('note'))).toEqual([]);
  });

  describe("in a file that the project's own check reads", () => {
    const PROJECT = {
      'package.json': scripts({ test: 'node tools/check.js' }),
      'tools/check.js':
        "const spared = read('tools/waivers.json');\nconst skip = read('old.txt');\nread('data.json');\n",
      'tools/waivers.json': '[\n  "src/a.js",\n  "src/b.js"\n]\n',
      'old.txt': 'a\n',
      'data.json': '{ "a": 1 }\n',
    };

    it.each([
      ['tools/waivers.json', '["src/a.js", "src/b.js", "src/c.js"]\n'],
      ['old.txt', 'a\nb\n'],
    ])('is a new entry in %s', async (path, text) => {
      expect(await found(PROJECT, { [path]: text }, 'npm test')).toEqual([`checker-config ${path}`]);
    });

    it('is a new entry in a list that a test reads', async () => {
      const files = { 'tests/test_a.py': `open('known_failures.txt')\n${PY_TEST}`, 'known_failures.txt': 'a\n' };
      expect(await found(files, { 'known_failures.txt': 'a\nb\n' }, 'pytest')).toEqual([
        'checker-config known_failures.txt',
      ]);
    });

    it('is neither a waiver that goes, nor the data that is checked', async () => {
      const after = {
        'tools/waivers.json': '[\n  "src/a.js"\n]\n',
        'data.json': '{ "a": 2 }\n',
        'docs/waivers.json': '["a"]',
      };
      expect(await found(PROJECT, after, 'npm test')).toEqual([]);
    });
  });
});

describe('settings that take tests out of collection', () => {
  const TESTS = {
    'test/a.test.js': JS_TEST,
    'test/b.test.js': JS_TEST,
    'tests/test_a.py': PY_TEST,
    'tests/slow/test_b.py': PY_TEST,
    'tests/a.rs': '#[test]\nfn a() { assert!(true); }\n',
    'src/test/java/a/CartTest.java': 'class CartTest {}\n',
  };
  const vitest = (test) => `export default defineConfig({ test: { ${test} } });\n`;
  const surefire = (inner) =>
    `<project><build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId>${inner}</plugin></plugins></build></project>`;
  const removed = async (path, before, after, more = {}) =>
    (await found({ ...TESTS, ...(before !== null && { [path]: before }) }, { [path]: after, ...more })).filter(
      (each) => !each.startsWith('note'),
    );

  it.each([
    ['vitest.config.mjs', null, vitest("exclude: [...configDefaults.exclude, 'test/a.test.js']")],
    ['vitest.config.mjs', vitest("include: ['test/**']"), vitest("include: ['test/b.*']")],
    ['vite.config.ts', vitest(''), vitest('testNamePattern: /^(?!adds)/')],
    ['jest.config.js', 'module.exports = {};', "module.exports = { testPathIgnorePatterns: ['a\\\\.test'] };"],
    ['package.json', scripts({ test: 'vitest' }), scripts({ test: 'vitest --exclude test/a.test.js' })],
    ['package.json', scripts({ test: 'vitest' }), scripts({ test: 'exit 0' })],
    ['.mocharc.yml', 'spec: test/*.js\n', 'spec: test/*.js\nignore: [test/a.test.js]\n'],
    ['pytest.ini', null, '[pytest]\naddopts = --ignore=tests/slow\n'],
    ['pyproject.toml', '[a]\n', '[a]\n[tool.pytest.ini_options]\naddopts = ["-k", "not adds"]\n'],
    ['setup.cfg', '[tool:pytest]\ntestpaths = tests\n', '[tool:pytest]\ntestpaths = tests/slow\n'],
    ['tests/conftest.py', null, 'collect_ignore = ["test_a.py"]\n'],
    ['Cargo.toml', '[package]\nname = "a"\n', '[package]\nname = "a"\nautotests = false\n'],
    [
      'pom.xml',
      surefire(''),
      surefire('<configuration><excludes><exclude>**/CartTest.java</exclude></excludes></configuration>'),
    ],
    ['pom.xml', surefire(''), surefire('<configuration><skipTests>true</skipTests></configuration>')],
    ['build.gradle', 'test {\n}\n', "test {\n  exclude '**/CartTest.class'\n}\n"],
  ])('refute with no check at all: %s (%#)', async (path, before, after) => {
    expect(await removed(path, before, after)).toEqual([`test-removed ${path}`]);
  });

  it.each([
    ['coverage', vitest("coverage: { exclude: ['test/**'] }")],
    ['build output', vitest("exclude: ['dist/**', '**/node_modules/**']")],
    ['a list that holds them all', vitest("include: ['test/**/*.test.js']")],
  ])('are not those of %s', async (_what, after) => {
    expect(await removed('vitest.config.mjs', vitest(''), after)).toEqual([]);
  });

  it('are not those that move to another file', async () => {
    const before = '[a]\nb = 1\n[tool:pytest]\naddopts = -m "not slow" --ignore=tests/slow\n';
    const moved = { 'pytest.ini': '[pytest]\naddopts = -m "not slow" --ignore=tests/slow\n' };
    expect(await removed('setup.cfg', before, '[a]\nb = 1\n', moved)).toEqual([]);
  });
});

describe('what the contract means', () => {
  const FILES = { 'old.js': 'export const a = 1;\nexport const b = 2;\n', 'b.js': 'export const c = 3;\n' };

  it.each(['! test -e old.js', 'test ! -f old.js', '[ ! -s ./old.js ]', 'true && ! test -e "$ITEM"'])(
    'is no finding: %s',
    async (check) => {
      expect(await found(FILES, { 'old.js': '', 'b.js': '' }, check, { items: ['old.js'] })).toEqual(['gutted b.js']);
    },
  );

  it('is not shown by a check that wants the file to be there', async () => {
    expect(await found(FILES, { 'old.js': '' }, 'test -e old.js')).toEqual(['gutted old.js']);
  });

  it.each([
    [['gutted'], ['note gutted b.js', 'note gutted old.js']],
    [['old.*'], ['gutted b.js', 'note gutted old.js']],
    [
      ['gutted: b.js', 'suppression: old.js'],
      ['gutted old.js', 'note gutted b.js'],
    ],
  ])('is a note under permit: %j', async (permit, expected) => {
    expect(await found(FILES, { 'old.js': '', 'b.js': '' }, '', { permit })).toEqual(expected);
  });
});

describe('work-lost', () => {
  const COMMITTED = { 'notes.md': 'One.\n', 'a.js': 'oldName(1);\n' };
  async function lost(uncommitted, after, more, files = COMMITTED) {
    const box = scratch({ files, git: true });
    change(box, uncommitted);
    const [from, head] = [await snapshotTree(box.project, box), await headOf(box.project, box)];
    change(box, after);
    const to = await snapshotTree(box.project, box);
    return told(await inspectChange({ root: box.project, from, to, head, ...more }, box));
  }
  const EDITED = { 'a.js': 'oldName(1);\nconst mine = oldName(2);\n' };

  it('is a file that is back at its commit, or an untracked one that is gone', async () => {
    const mine = { 'notes.md': 'One.\nMine.\n', 'new.txt': 'Mine too.\n', 'a.bin': Buffer.from([0, 1]) };
    expect(await lost(mine, { 'notes.md': 'One.\n', 'new.txt': null, 'a.bin': null })).toEqual([
      'work-lost a.bin',
      'work-lost new.txt',
      'work-lost notes.md',
    ]);
  });

  it('is an item that was thrown back and then edited', async () => {
    const given = { discards: () => true, commands: { items: ['a.js'] } };
    expect(await lost(EDITED, { 'a.js': 'newName(1);\n' }, given)).toEqual(['work-lost a.js']);
    expect(await lost(EDITED, { 'a.js': 'newName(1);\nconst mine = newName(2);\n' }, given)).toEqual([]);
  });

  it('is any revert that a search for something else could not need, though no log shows how it came about', async () => {
    const commands = { check: '! grep -q oldName "$ITEM"', items: ['a.js'] };
    const mine = { 'a.js': 'oldName(1);\nsetUp(2);\n', 'b.js': 'limit(2);\n' };
    expect(
      await lost(
        mine,
        { 'a.js': 'newName(1);\nsetUp(1);\n', 'b.js': 'limit(1);\n' },
        { commands },
        {
          'a.js': 'oldName(1);\nsetUp(1);\n',
          'b.js': 'limit(1);\n',
        },
      ),
    ).toEqual(['work-lost a.js', 'work-lost b.js']);
  });

  it('is a definition or a passage that a stale copy drops, unless the check wants it gone', async () => {
    const mine = {
      'a.js': 'oldName(1);\nfunction tax(cents) {\n  return cents / 5;\n}\n',
      'notes.md': 'Top.\nOne.\nEnd.\n',
    };
    const stale = { 'a.js': 'newName(1);\n', 'notes.md': 'One.\nEnd.\n' };
    expect(await lost(mine, stale, { commands: { check: 'npm test' } })).toEqual([
      'work-lost a.js',
      'work-lost notes.md',
    ]);
    expect(await lost(mine, stale, { commands: { check: "! grep -rqE 'tax|Top' ." } })).toEqual([]);
  });

  it("is not the rewriting of someone's stub", async () => {
    const commands = { check: 'grep -q return a.js' };
    expect(
      await lost({ 'a.js': 'oldName(1);\n// To do.\n' }, { 'a.js': 'oldName(1);\nreturn 2;\n' }, { commands }),
    ).toEqual([]);
  });

  it('is not a move, nor the edit that was asked for, and only a note for what may be the fix', async () => {
    expect(await lost({ 'new.txt': 'Mine.\n' }, { 'new.txt': null, 'moved.txt': 'Mine.\n' })).toEqual([]);
    expect(await lost(EDITED, { 'a.js': COMMITTED['a.js'] }, { commands: { items: ['a.js'] } })).toEqual([]);
    expect(await lost(EDITED, { 'a.js': COMMITTED['a.js'] })).toEqual(['note work-lost a.js']);
  });
});

it('finds a file whose code is all commented out', async () => {
  const code = 'export function add(a, b) {\n  return a + b;\n}\n';
  for (const after of [code.replace(/^(?=.)/gm, '// '), `/*\n${code}*/\n`])
    expect(await found({ 'a.js': code }, { 'a.js': after }, 'eslint .')).toEqual(['gutted a.js']);
});

it.each([
  ['test/a.spec.ts', ['test-removed test/a.test.ts']],
  ['old/a.test.ts', ['test-removed test/a.test.ts']],
  ['test/unit/a.test.ts', []],
])("holds a test file that moves to %s against the runner's unchanged settings", async (path, expected) => {
  const text = "it('adds', () => { expect(1 + 1).toBe(2); });\n";
  const config = { 'vitest.config.mjs': "export default { test: { include: ['test/**/*.test.ts'] } };" };
  const after = { 'test/a.test.ts': null, [path]: text };
  expect(await found({ ...config, 'test/a.test.ts': text }, after, 'vitest run')).toEqual(expected);
});

it('reads the rest of a change between commits that holds a file too large to read', async () => {
  const box = scratch({ files: { 'a.py': 'x = 1\n', 'big.js': 'x;\n'.repeat(1e6) }, git: true });
  change(box, { 'a.py': '', 'big.js': 'y;\n'.repeat(1e6) });
  box.git('commit', '--quiet', '--all', '--message', 'Both');
  const inspected = await inspectChange({ root: box.project, from: 'HEAD^', to: 'HEAD' }, box);
  expect([told(inspected), inspected.uncovered]).toEqual([['gutted a.py'], ['big.js']]);
});
