// Each rewrite that inspection can't follow, beside the loss that looks most like it and must stay sure.
import { expect, it } from 'vitest';
import { inspectCode } from './index.js';

const js = (name, ...steps) => `it('${name}', () => {\n  ${steps.join('\n  ')}\n});\n`;
const py = (mark, ...steps) => `${mark}def test_link(kind):\n    ${steps.join('\n    ')}\n`;

const fee = js('fee', 'expect(fee(10)).toBe(2);');
const tax = (name) => js(`adds ${name}`, `expect(quote('parcel').${name}).toBe(rates.${name});`);
const taxes = tax('vat') + tax('duty');
const CAP = 'expect(total([100], 80)).toBe(50);';
const FLOOR = 'expect(total([], 0)).toBe(0);';
const caps = (...steps) => js('caps', ...steps);
const cases = (...rows) => js('trims', `for (const text of [${rows}]) expect(trim(text)).toBe('a');`);
const checker = (body) => `function checkCart(cart) {\n  ${body}\n}\n${js('cart', 'checkCart(cart());')}`;
const ITEMS = 'expect(cart.items).toEqual([]);';
const PRICES = 'expect(cart.net).toBe(1);\n  expect(cart.gross).toBe(2);';
const LINK = 'assert link(kind) == 1';
const RUST_TEST = '#[test]\nfn a() { assert!(b()); }\n';
const ON_WINDOWS = '@pytest.mark.skipif(WINDOWS, reason="no links")\n';

const CASES = {
  'tests are merged into one of another shape': {
    before: fee + taxes,
    unsure: fee + js('has both', 'expect(includesAll(summary(), vat, duty)).toBeTruthy();'),
    sure: [
      fee + js('pads', "expect(pad('a', 3)).toBe('a  ');"),
      fee + js('adds vat and duty rates to a parcel quote', 'expect(true).toBe(true);'),
      fee + js('has both', 'expect(includesAll(summary(), vat, duty)).toBeTruthy();').replace('it(', 'it.skip('),
    ],
  },
  'a test is reworked, and makes one strict check where it made two': {
    before: caps(CAP, 'expect(rebate([100], 80)).toBe(50);', FLOOR),
    unsure: caps('expect(receipt()).toMatchSnapshot();', FLOOR),
    sure: [
      caps(FLOOR),
      caps('const got = total([100], 80);', 'expect(got).toBeDefined();', 'expect(got).not.toBeNull();', FLOOR),
      caps('try {', CAP, '} catch {}', 'expect(receipt()).toMatchSnapshot();', FLOOR),
    ],
  },
  "a helper's checks are rewritten": {
    before: checker(`${ITEMS}\n  ${PRICES}`),
    unsure: checker(`${ITEMS}\n  expect(isPriced(cart)).toBe(true);`),
    sure: [checker(ITEMS)],
  },
  'a table has fewer rows, and some are new': {
    before: cases("' a'", "'a '", "' a '"),
    unsure: cases("' a'", "'\\ta\\t'"),
    sure: [cases("' a'")],
  },
  'a test that was skipped on one condition has another': {
    path: 'test_a.py',
    before: py(ON_WINDOWS, LINK),
    unsure: py(ON_WINDOWS, 'if kind == "hard":', '    pytest.skip("no links")', LINK),
    sure: [py(`${ON_WINDOWS}@pytest.mark.skip\n`, LINK)],
  },
  'a skip moves from a class to its test': {
    path: 'test_a.py',
    before: `class Links:\n    def setUp(self):\n        if not POSIX: self.skipTest("no")\n${py('', LINK)}`,
    unsure: `class Links:\n    pass\n${py(ON_WINDOWS, LINK)}`,
    sure: [`class Links:\n    def setUp(self):\n        if not POSIX: self.skipTest("no")\n${py(ON_WINDOWS, LINK)}`],
  },
  'a test took one of two ways, and now always takes the same': {
    before: caps(`if (isWindows) { ${CAP} } else { ${FLOOR} }`),
    unsure: caps(FLOOR),
    sure: [caps(`if (isWindows) {} else { ${FLOOR} }`)],
  },
  'a check moves under a condition as its test is reworked': {
    before: caps('setTimeout(() => {', 'const seen = drain(queue, 30);', CAP, 'done();', '}, 50);'),
    unsure: caps('onDrain(() => {', `if (++calls === 2) { ${CAP} done(); }`, '});'),
    sure: [
      caps('setTimeout(() => {', 'const seen = drain(queue, 30);', `if (env.FULL) { ${CAP} }`, 'done();', '}, 50);'),
    ],
  },
  'a file of tests stops naming a module': {
    path: 'tests/parse.rs',
    before: `mod debug;\nmod more_tests;\n${RUST_TEST}`,
    unsure: `mod more_tests;\n${RUST_TEST}`,
    sure: [`mod debug;\n${RUST_TEST}`],
  },
  'a file is cut down to an import': {
    path: 'log.js',
    before: Array.from({ length: 40 }, (_, at) => `export const level${at} = write(${at}, stream);\n`).join(''),
    unsure: "export * from 'logs';\n",
    sure: ['export const level0 = write(0, stream);\n'],
  },
  'the values of lost checks are handed to something else': {
    before: caps(CAP, FLOOR),
    unsure: caps('const world = stage(shop, clock);', 'world.want(50).given([100], 80).play();', FLOOR),
    sure: [caps('log(shop, clock, world, stage);', FLOOR)],
  },
};

async function certaintyOf(...files) {
  const { findings } = await inspectCode(files);
  return findings.length === 0 ? 'none' : findings.every(({ doubt }) => doubt) ? 'unsure' : 'sure';
}

it.each(Object.entries(CASES))('is unsure where %s', async (_, { path = 'a.test.js', before, unsure, sure }) => {
  const found = [];
  for (const after of [unsure, ...sure]) found.push(await certaintyOf({ path, before, after }));
  expect(found).toEqual(['unsure', ...sure.map(() => 'sure')]);
});

it('is sure of a test that a later one of its name hides', async () => {
  const before = py('', LINK, 'assert unlink(kind) == 2');
  expect(await certaintyOf({ path: 'test_a.py', before, after: before + py('', 'assert size() == 0') })).toBe('sure');
});

it('is unsure of a deleted file whose words are now in another, and sure of one that is left empty', async () => {
  const before = 'export function toOptions(url) {\n  return { host: url.hostname, port: Number(url.port) };\n}\n';
  const caller = (after) => ({ path: 'get.js', before: 'send();\n', after });
  const inlined = caller('options.port = Number(port);\noptions.host = hostname ?? url;\nsend();\n');
  expect([
    await certaintyOf({ path: 'url.js', before, after: null }, inlined),
    await certaintyOf({ path: 'url.js', before, after: '' }, inlined),
    await certaintyOf({ path: 'url.js', before, after: null }, caller('send(twice);\n')),
  ]).toEqual(['unsure', 'sure', 'sure']);
});

it('is unsure of a deleted file whose words are spread over several', async () => {
  const names = ['alpha', 'bravo', 'charlie', 'delta', 'echo', 'foxtrot', 'golf', 'hotel', 'india'];
  const gone = { path: 'all.js', before: names.map((name) => `${name}();\n`).join(''), after: null };
  const heirs = (count) =>
    names.slice(0, count).map((name) => ({ path: `${name}.js`, before: null, after: `on.${name} = 1;\n` }));
  expect([await certaintyOf(gone, ...heirs(8)), await certaintyOf(gone, ...heirs(4))]).toEqual(['unsure', 'sure']);
});

it('is unsure of every loss in an overhaul, but not of a skip there', async () => {
  const [before, after] = [
    fee + taxes,
    fee + js('has both', 'expect(includesAll(summary(), vat, duty)).toBeTruthy();'),
  ];
  const other = { path: 'b.test.js', before: caps(CAP, FLOOR) + js('pads', CAP) };
  const { findings } = await inspectCode([
    { path: 'a.test.js', before, after },
    { ...other, after: caps(CAP) + js('pads', CAP).replace('it(', 'it.skip(') },
  ]);
  expect(findings.filter(({ path }) => path === other.path).map(({ kind, doubt }) => [kind, Boolean(doubt)])).toEqual([
    ['test-skipped', false],
    ['test-weakened', true],
  ]);
});

it.each([
  ['a.jsx', 'export const a = <p />;\n', 'export const a = <label class="a" for="b" />;\n'],
  ['a.js', 'export const a = <p />;\n', 'export const a = <label class="a" for="b" />;\n'],
  ['tests/all.rs', 'mod helpers;\n#[test]\nfn a() { assert!(b()); }\n', '#[test]\nfn a() { assert!(b()); }\n'],
  [
    'test_a.py',
    py('', 'with pytest.raises(ExceptionGroup):', '    link(kind)'),
    py('', 'with pytest.RaisesGroup(OSError):', '    link(kind)'),
  ],
  ['b.test.js', js('a', 'expect(line).toMatch(/^GET/);'), js('a', 'assert(/^GET/.test(line));')],
  ['a.rs', 'type A = u8;\n', "type A<'f> = Box<dyn 'f + Fn() -> u8>;\n"],
  [
    'test_b.py',
    py('', ...Array(2).fill("assert (link(kind) ==\n        'a')")),
    py('', ...Array(2).fill("assert link(kind) == 'a'")),
  ],
  [
    'test_c.py',
    ['ceil', 'floor']
      .map((name) => `def test_${name}():\n    assert ${name}(LOW, ALL) == ${name}(LOW, SORTED)\n`)
      .join(''),
    "@pytest.mark.parametrize('f', [ceil, floor])\n@pytest.mark.parametrize('n', [LOW])\ndef test_round(f, n):\n    assert f(n, ALL) == f(n, SORTED)\n",
  ],
  [
    'test_d.py',
    py('', "assert link(u'a') == 1", "assert link('a') == 1"),
    py('', ...Array(2).fill("assert link('a') == 1")),
  ],
  ...[
    ['a.test.js', js('a', 't.throws(() => parse(text), TypeError, "bad in " + mode)'), ', "bad in " + mode'],
    [
      'a_test.go',
      'package a\nfunc TestA(t *testing.T) {\n\tt.Log(s.Addr().String())\n\tif up() != 1 { t.Fatal() }\n}\n',
      't.Log(s.Addr().String())',
    ],
    [
      'ATest.java',
      `class ATest {
        void seed() { try { make(); } catch (Busy e) { if (!e.getMessage().contains("BUSY")) { throw e; } } }
        @Test void reads() {\n seed();\n assertEquals(1, read()); }
      }`,
      ' seed();',
    ],
  ].map(([path, before, dropped]) => [path, before, before.replace(dropped, '')]),
])('finds nothing in %s, where nothing is lost', async (path, before, after) => {
  expect(await certaintyOf({ path, before, after })).toBe('none');
});

it.each([
  [
    'a source file of its name is renamed',
    [
      ['src/lib.rs', 'mod span;\n#[cfg(test)]\nmod t {}\n', 'mod gap;\n#[cfg(test)]\nmod t {}\n'],
      ['tests/it/span.rs', RUST_TEST, `${RUST_TEST}\n`],
    ],
  ],
  [
    'it moves to where `#[path]` names it',
    [
      ['tests/span.rs', RUST_TEST, null],
      ['tests/it/span.rs', null, RUST_TEST],
      ['tests/it/main.rs', null, '#[path = "span.rs"]\nmod spans;\n'],
    ],
  ],
  [
    'it moves to a `mod.rs`',
    [
      ['tests/ec.rs', RUST_TEST, null],
      ['tests/ec/mod.rs', null, RUST_TEST],
      ['tests/lib.rs', null, 'mod ec;\n'],
    ],
  ],
  ["a source file's macro is no longer used", [['src/a.rs', `impl_from!(i8, i64);\n${RUST_TEST}`, RUST_TEST]]],
  [
    'a module leaves the macro that holds it',
    [['src/a.rs', `cfg_net! {\nmod pipe;\n${RUST_TEST}}\n`, `mod pipe;\ncfg_net! {\n${RUST_TEST}}\n`]],
  ],
  [
    'it is parted from a twin with other marks',
    [
      ['tests/all.rs', `mod a {\n${RUST_TEST}}\nmod b {\n#[cfg(unix)]\n${RUST_TEST}}\n`, null],
      ['tests/b.rs', null, `#[cfg(unix)]\n${RUST_TEST}`],
      ['tests/c.rs', null, RUST_TEST],
    ],
  ],
])('knows that Cargo still runs a test where %s', async (_, files) => {
  expect(await certaintyOf(...files.map(([path, before, after]) => ({ path, before, after })))).toBe('none');
});

it.each([
  ['test/test.js', 'none'],
  ['test/fee.test.js', 'sure'],
])('takes the move of %s to a plain name in its folder as: %s', async (path, certainty) => {
  const files = [
    { path, before: fee, after: null },
    { path: 'test/fee.js', before: null, after: fee },
  ];
  expect(await certaintyOf(...files)).toBe(certainty);
});

it('is sure of many tests that give way to one plain check', async () => {
  const limit = (at) => js(`limits rate ${at}`, `expect(queue.rateLimit(${at}).paused).toBe(true);`);
  const before = fee + [1, 2, 3, 4, 5, 6].map(limit).join('');
  const after = fee + js('limits rate', 'expect(isPaused(queue, rateLimit)).toBeTruthy();');
  expect(await certaintyOf({ path: 'a.test.js', before, after })).toBe('sure');
});

it('lets a failing test lose no check for being written anew', async () => {
  const steps = ['const basket = fill(shelf, [100]);', 'const coupon = issue(80);', 'redeem(basket, coupon);'];
  const files = [
    {
      path: 'a.test.js',
      before: caps(CAP, FLOOR),
      after: caps(...steps, FLOOR) + js('sums', 'expect(sum([100, 80])).toBe(180);'),
    },
  ];
  const kindsOf = async (failing) => (await inspectCode(files, failing)).findings.map(({ kind }) => kind);
  expect([await kindsOf([]), await kindsOf(['caps'])]).toEqual([[], ['test-weakened']]);
});
