import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { scratch } from '../../test/support/scratch.js';
import { checkCitations } from './citations.js';

const CART = `export function totalOf(items, discount) {
  const subtotal = items.reduce(
    (sum, item) => sum + item.price,
    0,
  );
  return subtotal - discount; // never below zero?
}
`;
const files = {
  'src/shop/cart.ts': CART,
  'src/shop/index.ts': 'export {};\n',
  'index.ts': 'a\n',
  'lib/index.ts': 'line\n'.repeat(90),
  'app/(shop)/[id]/page.tsx': CART,
  'docs/Release Notes.md': 'a\nb\nc\n',
  'pkg/__init__.py': 'a\nb\n',
  Makefile: 'all:\n\ttrue\n',
};
const numbered = (text) => text.replace(/^/gm, (_, at) => `${text.slice(0, at).split('\n').length}\t`);
const block = (code, language = 'ts') => `\n\`\`\`${language}\n${code}\n\`\`\`\n`;

function check(answer, toolLog = {}, box = scratch({ files })) {
  const whole = toolLog && { commands: [], edits: [], shown: [], toolCalls: 0, ...toolLog };
  return checkCitations(answer, { root: box.project, cwd: box.project, toolLog: whole });
}

describe('true citations', () => {
  it.each([
    ['a whole path', 'See src/shop/cart.ts:6.'],
    ['a range, a column and a link', '[cart.ts:2-5](src/shop/cart.ts#L2)', 2],
    ['lines in words', 'In `src/shop/cart.ts` (line 3), and on line 4 of cart.ts.', 2],
    ['a shortened path', '**shop/cart.ts:6** and src/…/cart.ts:2 and src/cart.ts:3 and b/src/shop/cart.ts:4', 4],
    ['the longest of its namesakes', 'index.ts:80'],
    ['route segments', '(app/(shop)/[id]/page.tsx:2)'],
    ['a name with a space', 'docs/Release Notes.md:3'],
    ['Markdown around and inside the name', '_cart.ts:2_ and pkg/\\_\\_init\\_\\_.py:2', 2],
    ['backslashes', 'src\\shop\\cart.ts:2'],
    ['prose in another script', '問題在src/shop/cart.ts:6的回傳值'],
    ['a file with no ending', 'Makefile:2'],
    ['the line after the last', 'It belongs at cart.ts:8.'],
    ['a joined and shortened quotation', 'cart.ts:2 - `items.reduce((sum, item) => ..., 0)`'],
    ['a quotation at a line that is a little off', 'cart.ts:4: `return subtotal - discount`'],
    ['a quotation with a remark added', `cart.ts:6${block('return subtotal - discount; // BUG: may go negative')}`],
    ['a remedy', `Change cart.ts:6 to:${block('return Math.max(floorPrice, rebate);')}`],
    ['a remedy under a heading', `## Fixes\ncart.ts:6${block('return Math.max(floorPrice, rebate);')}`],
    ['a diff', `cart.ts:6${block('+return Math.max(floorPrice, rebate);', 'diff')}`],
    ['pseudo-code', `cart.ts (line 2-6):${block('price(basket) → grandTotal\nrebate(coupon)', '')}`],
    ['pseudo-code that names a language', `cart.ts:2${block('for each product in the basket\n  accumulate(price)')}`],
    ['numbered steps', `cart.ts:2${block('1. accumulate(prices)\n2. deduct(rebate)')}`],
    ['a call tree', `cart.ts:1${block('checkout()\n├─ accumulate()  [adds prices]\n└─ deductRebate()')}`],
    ['a call tree in ASCII', `cart.ts:1${block('checkout()\n|-- accumulate()\n  -> deductRebate()')}`],
    ['a chain of calls', 'cart.ts:1 - `checkout() → accumulate()`'],
    ['sample JSON', `**Shape:** cart.ts:1${block('{\n  "basket_id": "2026-01-13",\n  "charged": false\n}', 'json')}`],
    ['sample JSON as a script', `cart.ts:1${block('[{ "basket_id": "2026-01-13" }]')}`],
    ['a command and its output', `cart.ts:1${block('$ checkout --basket\nTotal: 120 euros', 'console')}`],
    ['code as the subject of a sentence', 'cart.ts:6 - `Math.max(floorPrice)` is never called'],
  ])('%s', (_, answer, checked = 1) => {
    expect(check(answer)).toEqual({ checked, wrong: [] });
  });

  it.each([
    ['a search result', 'gone/old.go:55 - `go func()`', ['core/gone/old.go:55:\tgo func() {']],
    ['a numbered read', 'old.go:2', ['/elsewhere/old.go', '1\tpackage old\n2\tfunc main() {}']],
    ['a stack trace', '/usr/lib/python3/json/decoder.py:355', ['File "/usr/lib/python3/json/decoder.py", line 355']],
    ['a printed range', 'old.go:410', ["sed -n '400,420p' old.go", 'func main() {}']],
    ['a hunk of a longer revision', 'cart.ts:205', ['--- a/src/shop/cart.ts\n@@ -200,9 +2,0 @@\n-gone']],
    ['a file that has shrunk since', 'cart.ts:40', ['src/shop/cart.ts', 'other.ts', numbered(CART.repeat(7))]],
  ])('%s that the worker was shown', (_, answer, shown) => {
    expect(check(answer, { shown })).toEqual({ checked: 1, wrong: [] });
    expect(check(answer).wrong).toHaveLength(1);
  });
});

it.each([
  '### lib/index.ts\n- Embeds it through `//go:embed src/shop/cart.ts` (line 47)',
  'lib/index.ts writes `out/state.json` at line 47.',
  'See shop.cart.ts:6.',
])('lets pass what is true in another reading: %j', (answer) => {
  expect(check(answer)).toEqual({ checked: 0, wrong: [] });
});

it.each([
  'Listening on 127.0.0.1:1100, db.internal:5432 and https://example.com/app.js:80, since 10:30.',
  'The image is ghcr.io/acme/app.js:3 on Node.js:20, with user.id:7.',
  'Create src/shop/tax.ts:1 with the rates.',
  '## New files to create\n- src/shop/tax.ts:1-40',
  'Errors look like this, e.g. foo.ts:12.',
  'The src/auth.ts:40 of the ticket does not exist.',
  'src/shop/tax.ts would hold the rates.',
  `The parser takes:${block('parse("foo.ts:12")')}`,
])('finds no citation in %j', (answer) => {
  expect(check(answer)).toEqual({ checked: 0, wrong: [] });
});

describe('false citations', () => {
  it.each([
    ['src/auth/login.ts:42 skips the check', '`src/auth/login.ts:42` names a file that is not in the project'],
    ['src/billing/cart.ts:2', '`src/billing/cart.ts:2` names a file that is not in the project'],
    ['lib/index.ts calls cart.ts (line 120)', '`cart.ts:120` is past the end'],
    ['lib/index.ts calls cart.ts:47', '`cart.ts:47` is past the end'],
    ['billing.cart.ts:6', '`billing.cart.ts:6` names a file'],
    [`cart.ts:6${block('warn("a → b is not allowed here"); // ← the fault', 'JavaScript')}`, 'quotes code'],
    ['cart.ts:120', '`cart.ts:120` is past the end of the file, which has 7 lines'],
    [
      'cart.ts:6 - `return applyCoupon(subtotal)`',
      '`cart.ts:6` quotes code that is not there: `return applyCoupon(subtotal)`',
    ],
    [`In cart.ts:6:${block('if (coupon.expired) {\n  throw new CouponError();\n}')}`, 'if (coupon.expired) {'],
    [`Example:${block('// cart.ts:2\nitems.reduce(\n\n// cart.ts:6\nchargeCard(total)')}`, '`cart.ts:6` quotes'],
  ])('%j', (answer, sentence) => {
    expect(check(answer).wrong).toEqual([expect.stringContaining(sentence)]);
  });

  it('is not excused by a longer file that the worker also read', () => {
    const shown = ['src/shop/cart.ts', numbered(CART), 'big.ts', numbered('const other = 1;\n'.repeat(300))];
    expect(check('cart.ts:120', { shown }).wrong).toHaveLength(1);
  });

  it('counts a place once, however often it is named', () => {
    expect(check('nope.ts:1, nope.ts:1 and cart.ts:1')).toMatchObject({ checked: 2, wrong: { length: 1 } });
  });
});

it('learns nothing from files outside the project', () => {
  const box = scratch({ files: { ...files, '../secret.txt': 'one line\n' } });
  symlinkSync(join(box.root, 'secret.txt'), join(box.project, 'link.txt'));
  expect(check('link.txt:50', {}, box)).toEqual({ checked: 0, wrong: [] });
  expect(check('../secret.txt:50', {}, box).wrong).toEqual([expect.stringContaining('not in the project')]);
  expect(check('../secret.txt:50', null, box)).toEqual({ checked: 0, wrong: [] });
});

it('checks the first 500 citations of a huge report, and gets through text made to stall a pattern', () => {
  const many = Array.from({ length: 9000 }, (_, index) => `lib/f${index}.ts:1`).join(' ');
  const stalls = ['a.', '[a', '`', '/(a', ' ', '*', ':1'].map((piece) => `x.ts:1 ${piece.repeat(100_000)}!`);
  expect(check([many, ...stalls].join('\n')).checked).toBe(500);
});
