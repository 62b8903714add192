import { expect, it } from 'vitest';
import { scratch } from '../../test/support/scratch.js';
import { refusalOf } from '../core/contract/allow.js';
import { projectChecks } from './allowed-checks.js';

const manifest = (scripts, more = {}) => ({ 'package.json': JSON.stringify({ scripts, ...more }) });
const checksOf = (files) => projectChecks(scratch({ files }).project);

it.each([
  ['vue-cli-service lint', manifest({ lint: 'vue-cli-service lint' })],
  ['eslint . --fix', manifest({ lint: 'eslint . --fix' })],
  ['prettier -w .', manifest({ lint: 'npm run a', a: 'tsc && pnpm b', b: 'prettier -w .' })],
  ['biome check --apply', manifest({ lint: 'tsc', prelint: 'biome check --apply' })],
  ['dprint fmt', manifest({ lint: 'yarn a', a: 'tsc', posta: 'dprint fmt' })],
  ['stylelint --fix', manifest({ lint: 'run-p "lint:*"', 'lint:css': 'stylelint --fix' })],
  ['jest -u', manifest({ lint: 'concurrently "npm:a" "tsc -w"', a: 'jest -u' })],
  ['xo --fix', manifest({ lint: 'sh -c "tsc; xo --fix"' })],
  ['npm run a -- --fix', manifest({ lint: 'npm run a -- --fix', a: 'eslint' })],
  [
    'eslint --fix',
    { ...manifest({ lint: 'turbo run lint' }), 'packages/a/package.json': '{"scripts":{"lint":"eslint --fix"}}' },
  ],
  [
    'eslint --fix',
    { ...manifest({ lint: 'cd web && npm run a' }), 'web/package.json': '{"scripts":{"a":"eslint --fix"}}' },
  ],
  [
    'ruff format .',
    { ...manifest({ lint: './tools/lint' }), 'tools/lint': '#!/bin/sh\nif true; then\n  ruff format .\nfi\n' },
  ],
  ['eslint --fix', { ...manifest({ lint: 'node lint.js' }), 'lint.js': "spawnSync('eslint', ['--fix']);" }],
  ['uv run black src', { Makefile: 'lint: style\n\tflake8\nstyle:\n\t@uv run black \\\n\t  src\n' }],
  ['go fmt ./...', { Makefile: 'GO ?= go\nlint:\n\t$(MAKE) fmt\nfmt: ; -$(GO) fmt ./...\n' }],
  [
    'golangci-lint run --fix',
    { Makefile: 'include a.mk\nlint:\n\t$(LINT)\n', 'a.mk': 'LINT := golangci-lint run\nLINT += --fix\n' },
  ],
  ['cargo fmt', { Makefile: 'lint:\n\tmake -C a\n', 'a/Makefile': 'all:\n\tcargo fmt\n' }],
])('leaves out a lint that runs %s', (runs, files) => {
  expect(checksOf(files)).toEqual({ allow: [], leftOut: [{ command: expect.stringMatching(/ lint$/), runs }] });
});

it.each([
  manifest({ lint: 'eslint --fix-dry-run . && prettier -c . && npm run lint', 'lint:fix': 'eslint --fix' }),
  manifest({ lint: 'eslint . || (echo "try eslint --fix" && exit 1)' }),
  {
    Makefile: 'lint:\n\tpip install black\n\tblack --check .\n\tcargo fmt -- --check\n\tgofmt -l .\nfmt:\n\tblack .\n',
  },
])('allows a lint that only looks', (files) => {
  expect(checksOf(files)).toEqual({ allow: [expect.stringContaining(' lint')], leftOut: [] });
});

const tools = { devDependencies: { vitest: '', jest: '', typescript: '', eslint: '', '@biomejs/biome': '' } };

it.each([
  [
    manifest({ test: 'npm run unit', unit: 'node --test', check: 'run-s unit eslint' }, tools),
    [
      'npm test -- "$ITEM"',
      'npm run test',
      'node --test "$ITEM"',
      'npx vitest run "$ITEM" -t adds',
      'npx jest "$ITEM"',
    ].concat([
      'npx tsc --noEmit -p src',
      'npx eslint --max-warnings 0 "$ITEM"',
      'npx biome check "$ITEM"',
      'npm run check',
    ]),
    [
      'npm run check src',
      'npx eslint --fix src',
      'npx biome check --write',
      'npx vitest run -u',
      'npx mocha',
      'npx tsc',
    ],
  ],
  [
    { ...manifest({ test: 'vitest' }, tools), 'pnpm-lock.yaml': '' },
    ['pnpm test "$ITEM"', 'pnpm exec jest src'],
    ['pnpm dlx jest'],
  ],
  [
    { ...manifest({ test: 'jest', eslint: 'eslint --fix' }, tools), 'yarn.lock': '' },
    ['yarn test "$ITEM"', 'yarn jest src'],
    ['yarn eslint src'],
  ],
  [
    { 'pyproject.toml': '[tool.pytest]\n[tool.mypy]\n[tool.ruff]\n', 'uv.lock': '' },
    ['uv run pytest -q a.py::test_b', 'python -m pytest "$ITEM"', 'ruff check "$ITEM" --select D100', 'mypy "$ITEM"'],
    ['pytest -p evil', 'ruff check --fix .', 'ruff format .'],
  ],
  [{ 'ruff.toml': 'fix = true\n' }, ['ruff check --no-fix .'], ['ruff check .']],
  [{ 'go.mod': '' }, ['go test ./... -run TestA', 'go vet "./$ITEM_DIR"'], ['go test -exec sh .']],
  [
    { 'Cargo.toml': '' },
    ['cargo test --test "$ITEM_STEM"', 'cargo test a::b', 'cargo clippy -- -D warnings'],
    ['cargo clippy --fix'],
  ],
])("lets a project's runners take its paths, and no other option", (files, allowed, refused) => {
  const vetting = { allow: checksOf(files).allow, items: ['src/a.ts'], isInside: () => true };
  expect([...allowed, ...refused].filter((line) => refusalOf(line, vetting) === null)).toEqual(allowed);
});
