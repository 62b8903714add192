import { posix } from 'node:path';
import { expect, it } from 'vitest';
import { refusalOf } from './allow.js';

const RUNNERS = ['pnpm [run] test [--] <paths>', 'py.test [-q|-k <name>] <paths>', 'go test <paths>'];
const vet = (line, items = ['src/a.ts']) =>
  refusalOf(line, {
    allow: ['grep *', 'test *', 'npm test', 'npm run lint:*', 'pytest -q *', ...RUNNERS],
    exists: (path) => ['.', '..', 'src', 'tests'].includes(path),
    items,
    isInside: (path) => `${posix.resolve('/project', path)}/`.startsWith('/project/'),
  });

it.each([
  'npm test',
  '! grep -qw oldName "$ITEM"',
  // biome-ignore lint/suspicious/noTemplateCurlyInString: shell syntax
  'test -f "docs/${ITEM}.md" && npm test',
  'grep -c x "$REPORT" | grep -q 3',
  "grep -q 'a; b > c $(d) `e`' src/a.ts",
  "! grep -rq '../old/path' src",
  'grep -qE -e /api/v1 -e /etc "$ITEM"',
  "grep -rq x --include='*.ts' /project/src",
  'grep -q x -- "$ITEM"',
  'npm run lint:css',
  'pytest -q',
  'grep -rq x src --include=*.ts',
  'pnpm test',
  'pnpm run test -- "$ITEM" src new.test.ts:12',
  'py.test "tests/test_$ITEM_STEM.py::Case::test_a[b=c]" -q -k "a or b"',
  'go test ./... "./$ITEM_DIR"',
  // biome-ignore lint/suspicious/noTemplateCurlyInString: shell syntax
  'pnpm test "${ITEM%.ts}.test.ts" "spec/${ITEM_STEM}_test.ts"',
])('allows %s', (line) => expect(vet(line)).toBeNull());

it.each([
  ['npm test; touch x', 'may join'],
  ['npm test\ntouch x', 'may join'],
  ['npm test || grep -q x y', 'may join'],
  ['npm test &', 'may join'],
  ['(npm test)', 'may join'],
  ['for f in a; do npm test; done', 'may join'],
  ['time npm test', 'may join'],
  ['npm test |& grep x', 'may join'],
  ['npm test && touch x', '"touch x"'],
  ['npm test -- --require x', 'checks.allow'],
  ['npm testing', 'checks.allow'],
  ['npm run lint:css --script-shell x', 'checks.allow'],
  ['./grep x y', 'checks.allow'],
  ['eslint "$ITEM"', '"eslint <paths>"'],
  ['npm test > out', 'redirect'],
  ['grep x <<< y', 'redirect'],
  ['NODE_OPTIONS=x npm test', 'variable'],
  ['"$ITEM" x', 'variable'],
  ['grep "$(touch x)" y', 'expand'],
  ['grep `touch x` y', 'expand'],
  ['grep x <(touch y)', 'expand'],
  ['grep x $ITEM', 'expand'],
  ['grep x "$HOME/.ssh/id"', 'expand'],
  ['grep x "$ITEMS"', 'expand'],
  ['grep x ~/.ssh/id', 'expand'],
  ['grep x src/*', 'expand'],
  ['grep x {a,/etc/passwd}', 'expand'],
  ["grep x $'\\x2fetc'", 'expand'],
  ['grep root /etc/passwd', 'outside'],
  ['grep root \\/etc/passwd', 'outside'],
  ['grep root "/e"tc/passwd', 'outside'],
  ['grep x src/../../secret', 'outside'],
  ['grep x "$ITEM/../../../secret"', 'outside'],
  ['grep x "$REPORT/../secret"', 'outside'],
  ['grep -f /etc/passwd y', 'outside'],
  ['grep -qf/etc/passwd y', 'outside'],
  ['grep --file=/etc/passwd y', 'outside'],
  ['grep /etc/passwd -e root', 'outside'],
  ['grep -eroot /etc/passwd', 'outside'],
  ['grep --regexp=root /etc/passwd', 'outside'],
  ['test -e /etc/passwd', 'outside'],
  ['pytest -q --junitxml=/tmp/x', 'outside'],
  ['pnpm test --reporter=./x.js', '`pnpm [run] test [--] <paths>`'],
  ['pnpm test -- -- src', 'checks.allow'],
  ['pnpm run run test', 'checks.allow'],
  ['pnpm test init', 'checks.allow'],
  ['pnpm test A=src/b.ts', 'checks.allow'],
  ["pnpm test 'src/{../..,a}/x.ts'", 'checks.allow'],
  ['pnpm test "$REPORT"', 'checks.allow'],
  ['py.test @src/arguments.txt', 'checks.allow'],
  ['py.test -k -p src', 'checks.allow'],
  ['go test example.com/x/y.go', 'checks.allow'],
  ['go test https://example.com/y.go', 'checks.allow'],
  ['go test ../other', 'outside'],
  ['py.test /etc/a.py::b', 'outside'],
  ['go test "$ITEM_STEM_test.go"', '{ITEM_STEM}_test'],
  ['grep --rec x .', 'no option'],
  ['grep -qR x .', 'follows links'],
  ["test -v 'a[$(touch x)]'", 'can run code'],
])('refuses %j', (line, why) => expect(vet(line)).toContain(why));

it('refuses an item that could be read as an option or leads outside', () => {
  expect(vet('grep x "$ITEM"', ['a', '--file=x'])).toContain('option');
  expect(vet('go test "$ITEM_STEM"', ['src/-exec.go'])).toContain('option');
  expect(vet('grep x "$ITEM"', ['a', '../secret'])).toContain('outside');
  expect(vet('grep x "$ITEM"', ['./-a', 'a $(b)'])).toBeNull();
});
