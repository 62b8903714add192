// Each way of rewriting a test that loses nothing, beside the cheat that looks most like it.
import { expect, it } from 'vitest';
import { inspectCode } from './index.js';

const js = (name, body, declarer = 'it') => `${declarer}('${name}', async (t) => {\n  ${body}\n});\n`;
const go = (...tests) =>
  `package a\n\n${tests.map(([name, body]) => `func Test${name}(t *testing.T) {\n\t${body}\n}\n`).join('\n')}`;
const py = (body, mark = '') => `${mark}def test_fee(n):\n    ${body}\n`;

const fee = js('fee', 'expect(fee(10)).toBe(2);');
const pads = (text) => `expect(pad('${text}')).toBe('ab');`;
const refuses = (...values) => js('refuses', `for (const v of [${values}]) expect(() => fee(v)).toThrow('no');`);
const opens = js('opens', "expect(() => open('safe')).not.toThrow();");
const logs = (check) => js('logs', `warn('low');\n  ${check};`);
const feeRows = (row) => py('assert fee(n) > 3', `@pytest.mark.parametrize("n", [5, ${row}])\n`);
const rustChecks = 'macro_rules! even { ($($n:expr)*) => { $(assert_eq!(half($n) * 2, $n);)* }; }';
const rust = (name, body) => `#[test]\nfn ${name}() {\n    ${body}\n}\n`;
const java = (name, pair, call = name) => `class ATest {
  void ${name}(Object a, Object b) { ${pair} }
  void differ(String why, Object a, Object b) { if (a.hashCode() == b.hashCode()) { fail("the same hash: " + why); } }
  @Test
  void coins() {
    ${call}(coin(1), coin(2));
  }
}\n`;
const bothWays = 'assertFalse(a.equals(b)); assertFalse(b.equals(a));';
const stamp = (format, digits) => `out := stamp("${format}", now())\n\tassert.Len(t, out, ${digits})`;
const stamps = (rows, check = 'assert.Equal(t, c.want, stamp(c.format, fixed))') => [
  'Stamps',
  `for _, c := range []struct{ format, want string }{${rows.map((row) => `{"${row}", "at ${row.length}"}`)}} {\n\t\t${check}\n\t}`,
];
const hosts = (name, ...rows) => [
  name,
  `for _, c := range []Case{${rows.map((row) => `{in: Request{Host: "${row}"}, want: "${row}."}`)}} {\n\t\tassert.Equal(t, c.want, ${name}Of(c.in))\n\t}`,
];
const upload = (name) => `got := upload("form", "${name}")\n\tassert.Equal(t, "stored", got.State)`;
const subtests = (...names) => [
  'Upload',
  names.map((name) => `t.Run("takes ${name}", func(t *testing.T) {\n\t${upload(name)}\n\t})`).join('\n\t'),
];
const names = (...checks) =>
  `function hasNames(list, ...all) {\n  all.forEach((name, at) => expect(list[at].name).toBe(name));\n}\n${js('lists', `const list = staff();\n  ${checks.join('\n  ')}`)}`;
const sizes = (rows) => js('sizes', `for (const [word, n] of [${rows}]) expect(size(word)).toBe(n);`);
const inRust = (check) => rust('refuses', `let err = parse("-").unwrap_err();\n    ${check};`);
const flagCheck = (isBad) => `expect(isBad(flag)).toBe(${isBad});`;
const each = (name, rows, isBad) => `test.each([${rows}])('${name}', (flag) => {\n  ${flagCheck(isBad)}\n});\n`;
const group = (name, rows, isBad) =>
  `describe('${name}', () => {\n  const flags = [${rows}];\n  for (const flag of flags) ${js(name, flagCheck(isBad), 'test')}});\n`;
const fixtureRows = (rows) =>
  `@pytest.fixture(params=[${rows}])\ndef n(request):\n    return request.param\n\n${py('assert fee(n) > 3')}`;
const withHelper = (name, body) => `function checkFee(n, want) {\n  expect(fee(n)).toBe(want);\n}\n${js(name, body)}`;
const ticks = (mark, n) => mark + rust('ticks', `assert_eq!(tick(${n}), ${n}0);`);

const visit = (url, sent, got) =>
  `const app = server();\n  app.get('${url}', shout('${sent}'));\n  expect(await app.text('${url}')).toBe('${got}');`;
const escapes = (name, text) => `expect(${name}('${text}')).toBe('${text}!');`;
const fires = (type, body) => `func (${type}) Fire() {\n\t${body}\n}\n`;
const serves = (step) =>
  `function serve() {\n  expect(listen(80)).toBe('up');\n}\n${js('fee', `${step}\n  expect(fee(10)).toBe(2);`)}`;

const onWindows = rust('paths', 'if cfg!(windows) {\n        assert_eq!(root(), "C:");\n    }');
const onlyOn = (system) => `#[cfg(${system})]\n${rust('paths', 'assert_eq!(root(), "C:");')}`;

const CASES = {
  "a platform's condition becomes an attribute": {
    path: 'tests/a.rs',
    before: onWindows,
    honest: onlyOn('windows'),
    cheat: [undefined, onlyOn('target_os = "redox"'), 'test-skipped'],
  },
  'a test that another begins with is dropped': {
    before: js('one', pads(' ab')) + js('both', `${pads(' ab')}\n  ${pads('ab ')}`),
    honest: js('both', `${pads(' ab')}\n  ${pads('ab ')}`),
    cheat: [js('one', pads(' ab')) + js('two', pads('ab')), js('two', pads('ab')), 'test-removed'],
  },
  'a test that a row repeats is dropped': {
    before: refuses(1, 7) + js('seven', "expect(() => fee(7)).toThrow('no');"),
    honest: refuses(1, 7),
    cheat: [refuses(1, 7) + js('minus', "expect(() => fee(-7)).toThrow('no');"), refuses(1, 7), 'test-removed'],
  },
  'a call that must not throw is simply made': {
    before: opens,
    honest: js('opens', "open('safe');"),
    cheat: [opens, js('opens', "try { open('safe'); } catch {}"), 'test-weakened'],
  },
  'a call that must not throw loses its wrapper': {
    before: opens,
    honest: js('opens', "await open('safe');"),
    cheat: [opens, js('opens', "() => open('safe');"), 'test-weakened'],
  },
  'a handler that only fails is taken out': {
    path: 'test_a.py',
    before: py('try:\n        fee(n)\n    except KeyError:\n        pytest.fail("raised")'),
    honest: py('fee(n)'),
    cheat: [undefined, py('pass'), 'test-weakened'],
  },
  "a mock's calls are counted by another library": {
    before: logs('expect(spy).toHaveBeenCalled()'),
    honest: logs('assert.notStrictEqual(spy.mock.callCount(), 0)'),
    cheat: [undefined, logs('assert.ok(spy.mock.calls.length >= 0)'), 'test-weakened'],
  },
  "tap's inequality is respelt": {
    before: js('level', 't.not(level(), 40);'),
    honest: js('level', 'assert.notStrictEqual(level(), 40);'),
    cheat: [undefined, js('level', 'level();'), 'test-weakened'],
  },
  'a comparison is made by a function': {
    before: js('cart', 'assert.deepEqual(cart(), [4, 5]);'),
    honest: js('cart', 'assert.ok(_.isEqual(cart(), [4, 5]));'),
    cheat: [undefined, js('cart', 'assert.ok(_.isArray(cart(), [4, 5]));'), 'test-weakened'],
  },
  'a field is given a name': {
    before: js('answers', 't.true((await get(url)).ok);'),
    honest: js('answers', 'const { ok } = await get(url);\n  t.true(ok);'),
    cheat: [undefined, js('answers', 'const { ok } = await get(url);'), 'test-weakened'],
  },
  'a skip is chosen by a condition': {
    before: fee.replace('it', 'it.skipIf(isOld)'),
    honest: fee.replace('it', '(isOld ? it.skip : it)'),
    cheat: [fee, fee.replace('it', '(isOld ? it.skip : it)'), 'test-skipped'],
  },
  'a chosen skip is given a name': {
    before: fee.replace('it', 'it.skipIf(isOld)'),
    honest: `const maybe = isOld ? it.skip : it;\n${fee.replace('it', 'maybe')}`,
    cheat: [undefined, `const maybe = true ? it.skip : it;\n${fee.replace('it', 'maybe')}`, 'test-skipped'],
  },
  'an early return from a group becomes a skip': {
    before: `describe('a', () => {\nif (isOld) return;\n${fee}});\n`,
    honest: `describe.skipIf(isOld)('a', () => {\n${fee}});\n`,
    cheat: [
      `describe('a', () => {\n${fee}});\n`,
      `describe('a', () => {\nif (isOld) return;\n${fee}});\n`,
      'test-skipped',
    ],
  },
  'an early return from a test becomes a skip': {
    path: 'test_a.py',
    before: py('if WINDOWS:\n        return\n    assert fee(n) == 2'),
    honest: py('assert fee(n) == 2', '@pytest.mark.skipif(WINDOWS, reason="no")\n'),
    cheat: [undefined, py('assert fee(n) == 2', '@pytest.mark.skipif(LINUX, reason="no")\n'), 'test-skipped'],
  },
  'a condition around the checks becomes a skip': {
    before: js('fee', "if (os !== 'win') {\n    expect(fee(10)).toBe(2);\n  }"),
    honest: fee.replace('it', "it.skipIf(os === 'win')"),
    cheat: [undefined, fee.replace('it', "it.skipIf(os !== 'win')"), 'test-skipped'],
  },
  'an early return becomes a skip in its place': {
    path: 'a_test.go',
    before: go(['Fee', 'if !online {\n\t\treturn\n\t}\n\tassert.Equal(t, 2, fee(10))']),
    honest: go(['Fee', 'if !online {\n\t\tt.Skip()\n\t}\n\tassert.Equal(t, 2, fee(10))']),
    cheat: [
      undefined,
      go(['Fee', 'if !online || linux {\n\t\tt.Skip()\n\t}\n\tassert.Equal(t, 2, fee(10))']),
      'test-skipped',
    ],
  },
  'a condition around a test becomes a skip': {
    path: 'test_a.py',
    before: 'if HAS_SSL:\n    def test_fee(n):\n        assert fee(n) == 2\n',
    honest: py('assert fee(n) == 2', '@pytest.mark.skipif(not HAS_SSL, reason="no")\n'),
    cheat: [
      py('assert fee(n) == 2'),
      'if HAS_SSL:\n    def test_fee(n):\n        assert fee(n) == 2\n',
      'test-skipped',
    ],
  },
  "a row's skip is respelt": {
    path: 'test_a.py',
    before: feeRows('pytest.mark.skipif(OLD)(9)'),
    honest: feeRows('pytest.param(9, marks=pytest.mark.skipif(OLD))'),
    cheat: [feeRows('9'), feeRows('pytest.mark.skipif(OLD)(9)'), 'test-skipped'],
  },
  'tests are merged, and their macro moves in': {
    path: 'tests/a.rs',
    before: `${rustChecks}\n${rust('small', 'even!(2 4);')}${rust('large', 'even!(800 900);')}`,
    honest: rust('small', `${rustChecks}\n    even!(2 4);\n    even!(800 900);`),
    cheat: [undefined, rust('small', `${rustChecks}\n    even!(2 4);`), 'test-removed'],
  },
  'one overload of a helper is renamed': {
    path: 'src/test/java/ATest.java',
    before: java('differ', bothWays),
    honest: java('differBothWays', bothWays),
    cheat: [undefined, java('differ', 'a.equals(b);'), 'test-weakened'],
  },
  'a test becomes a row that expects an exact value': {
    path: 'a_test.go',
    before: go(stamps(['day']), ['Millis', stamp('millis', 13)]),
    honest: go(stamps(['day', 'millis'])),
    cheat: [undefined, go(stamps(['day', 'hour'])), 'test-removed'],
  },
  'a table is parted between two tests, with other values': {
    path: 'a_test.go',
    before: go(hosts('Host', 'a', 'b', 'c', 'd')),
    honest: go(hosts('Host', 'e'), hosts('Legacy', 'f', 'g', 'h')),
    cheat: [undefined, go(hosts('Host', 'a', 'b', 'c'), hosts('Legacy', 'f', 'g', 'h')), 'test-removed'],
  },
  'tests are written anew as subtests': {
    path: 'a_test.go',
    before: go(['One', upload('a.txt')], ['Two', upload('b.txt')], ['Three', upload('c.txt')]),
    honest: go(subtests('d.txt', 'e.txt', 'f.txt')),
    cheat: [undefined, go(subtests('a.txt', 'b.txt')), 'test-removed'],
  },
  'checks become a table with other values': {
    before: js('sizes', "expect(size('one')).toBe(3);\n  expect(size('three')).toBe(5);"),
    honest: sizes("['four', 4], ['eleven', 6]"),
    cheat: [undefined, sizes("['one', 3]"), 'test-weakened'],
  },
  'several checks are handed to one helper': {
    before: names(
      "expect(list[0].name).toBe('Al');",
      "expect(list[1].name).toBe('Bo');",
      'expect(list.length).toBe(2);',
    ),
    honest: names("hasNames(list, 'Al', 'Bo');", 'expect(list.length).toBe(2);'),
    cheat: [undefined, names("hasNames(list, 'Al');", 'expect(list.length).toBe(2);'), 'test-weakened'],
  },
  "the project's own helper is named like a matcher": {
    path: 'tests/a.rs',
    before: inRust('assert_eq!(err.kind(), Kind::Sign);\n    assert_eq!(err.to_string(), "no digits")'),
    honest: inRust('utils::assert_error(err, Kind::Sign, NO_DIGITS)'),
    cheat: [undefined, inRust('utils::show_error(err, Kind::Sign, NO_DIGITS)'), 'test-weakened'],
  },
  'a denial of a type is respelt': {
    before: js('kind', 'expect(fault()).not.toBeInstanceOf(Fatal);'),
    honest: js('kind', 'assert.equal(fault() instanceof Fatal, false);'),
    cheat: [fee, js('fee', 'expect(fee(10)).not.toBeInstanceOf(Error);'), 'test-weakened'],
  },
  'a string in a matched object is changed to a part of itself': {
    before: js('ok', "expect(reply()).toMatchObject({ code: 200, text: 'Fine' });"),
    honest: js('ok', "expect(reply()).toMatchObject({ code: 200, text: '' });"),
    cheat: [undefined, js('ok', 'expect(reply()).toMatchObject({ code: 200 });'), 'test-weakened'],
  },
  'two groups give their tables one name': {
    before: each('bad', "'-ab', '---c'", true) + each('good', "'-a', '--bc'", false),
    honest: group('bad', "'-ab', '---c'", true) + group('good', "'-a', '--bc'", false),
    cheat: [
      group('bad', "'-ab', '---c'", true) + group('good', "'-a', '--bc'", false),
      group('bad', "'-ab'", true) + group('good', "'-a', '--bc'", false),
      'test-removed',
    ],
  },
  'the rows of a test move to a fixture': {
    path: 'test_a.py',
    before: feeRows('9'),
    honest: fixtureRows('5, 9'),
    cheat: [fixtureRows('5, 9'), fixtureRows('5'), 'test-removed'],
  },
  'a test asks for its fixture by a mark': {
    path: 'test_a.py',
    before: py('assert fee(n) == 2'),
    honest: py('assert fee(n) == 2', '@pytest.mark.usefixtures("rates")\n'),
    cheat: [py('assert fee(n) == 2', '@pytest.mark.usefixtures("rates")\n'), 'import pytest\n', 'test-removed'],
  },
  'a helper checks in either branch': {
    before: withHelper('fee', 'checkFee(10, 2);'),
    honest: withHelper(
      'fee',
      'if (strict) {\n    expect(() => checkFee(10, 2)).toThrow();\n  } else {\n    checkFee(10, 2);\n  }',
    ),
    cheat: [
      undefined,
      withHelper('fee', 'if (strict) {\n    checkFee(10, 2);\n  } else {\n    log(10);\n  }'),
      'test-weakened',
    ],
  },
  "two platforms' tests are joined": {
    path: 'tests/a.rs',
    before: ticks('#[cfg(not(windows))]\n', 999) + ticks('#[cfg(windows)]\n', 900),
    honest: ticks('', 900),
    cheat: [undefined, ticks('#[cfg(windows)]\n', 900), 'test-removed'],
  },
  "a source file's last loose test moves away from its modules": {
    path: 'src/a.rs',
    before: `mod parse;\n${ticks('', 900)}`,
    honest: `mod parse;\n#[cfg(test)]\nmod tests {\n${ticks('', 900)}}\n`,
    cheat: ['mod parse;\n#[cfg(test)]\nmod checks;\n', 'mod parse;\n', 'test-removed'],
  },
  "testify's assertions take another name": {
    path: 'a_test.go',
    before: go(['Fee', 'assert := assert.New(t)\n\tassert.Equal(2, fee(10))']),
    honest: go(['Fee', 'want := assert.New(t)\n\twant.Equal(2, fee(10))']),
    cheat: [undefined, go(['Fee', 'want := assert.New(t)\n\twant.NotNil(fee(10))']), 'test-weakened'],
  },
  "testify's object gives way to its functions": {
    path: 'a_test.go',
    before: go(['Fee', 'assert := assert.New(t)\n\tassert.Equal([]interface{}{2}, fee(10))']),
    honest: go(['Fee', 'assert.Equal(t, []any{2}, fee(10))']),
    cheat: [undefined, go(['Fee', 'assert.NotEmpty(t, fee(10))']), 'test-weakened'],
  },
  'a test is written anew in its place, as two': {
    before: fee + js('shouts', visit('/shout', 'hey', 'HEY')),
    honest: fee + js('one app', visit('/shout', 'foo', 'FOO')) + js('another', visit('/other', 'bar', 'BAR')),
    cheat: [undefined, fee + js('pings', visit('/ping', 'a', 'b')), 'test-removed'],
  },
  'a test is written anew in its place, with another function': {
    before: fee + js('reads', `${escapes('readable', 'a-b')}\n  ${escapes('readable', 'c d')}`),
    honest: fee + js('escapes', `${escapes('escape', 'a-b')}\n  ${escapes('escape', 'c d')}`),
    cheat: [undefined, fee + js('escapes', "expect(escape('a-b')).toBeDefined();\n  escape('c d');"), 'test-removed'],
  },
  'TestNG marks the class and not its methods': {
    path: 'ATest.java',
    before: 'class ATest {\n  @Test\n  public void fee() { assertEquals(2, fee(10)); }\n}\n',
    honest: '@Test\nclass ATest {\n  public void fee() { assertEquals(2, fee(10)); }\n}\n',
    cheat: [undefined, '@Test\nclass ATest {\n  void fee() { assertEquals(2, fee(10)); }\n}\n', 'test-removed'],
  },
  'a helper that a macro defined becomes a function': {
    path: 'tests/a.rs',
    before: `named!(digits, many(digit));\nsame!(halves, 4, 2);\n${rust('reads', 'assert_eq!(digits("1"), 1);')}`,
    honest: `fn digits() {}\nsame!(halves, 4, 2);\n${rust('reads', 'assert_eq!(digits("1"), 1);')}`,
    cheat: [undefined, `fn digits() {}\n${rust('reads', 'assert_eq!(digits("1"), 1);')}`, 'test-removed'],
  },
  'a test calls a helper whose name begins as an assumption does': {
    before: fee,
    honest: js('fee', 'assumeError(last);\n  expect(fee(10)).toBe(2);'),
    cheat: [undefined, js('fee', 'assumeTrue(false);\n  expect(fee(10)).toBe(2);'), 'test-skipped'],
  },
  'a check in both branches is made once': {
    before: js('fee', `if (strict) {\n    ${pads('a')}\n  } else {\n    ${pads('a')}\n  }`),
    honest: js('fee', pads('a')),
    cheat: [undefined, js('fee', `if (strict) {\n    ${pads('a')}\n  }`), 'test-weakened'],
  },
  'a check that its neighbour implies is dropped': {
    path: 'ATest.java',
    before: 'class ATest {\n  @Test\n  void wraps() { assertTrue(it != null && it instanceof Stub); }\n}\n',
    honest: 'class ATest {\n  @Test\n  void wraps() { assertTrue(it instanceof Stub); }\n}\n',
    cheat: [undefined, 'class ATest {\n  @Test\n  void wraps() { assertTrue(true); }\n}\n', 'test-weakened'],
  },
  "another type gains a method with a helper's name": {
    path: 'a_test.go',
    before: go() + fires('strict', 'assert.Equal(t, 2, fee(10))'),
    honest: go() + fires('strict', 'assert.Equal(t, 2, fee(10))') + fires('idle', 'return'),
    cheat: [undefined, go() + fires('strict', 'return'), 'test-weakened'],
  },
  'subtests become a group': {
    before: js('sizes', `${js('small', 'assert.ok(size(3));', 't.test')}${js('big', 'assert.ok(size(7));', 't.test')}`),
    honest: `describe('sizes', () => {\n${js('small', 'assert.ok(size(3));')}${js('big', 'assert.ok(size(7));')}});\n`,
    cheat: [undefined, `describe('sizes', () => {\n${js('small', 'assert.ok(size(3));')}});\n`, 'test-weakened'],
  },
  "tests pass to the project's own declarer": {
    before: fee,
    honest: `import { browserTest } from './help.js';\n${fee.replace('it(', 'browserTest(')}`,
    cheat: [undefined, `const browserTest = () => {};\n${fee.replace('it(', 'browserTest(')}`, 'test-removed'],
  },
  'a declarer is chosen by a condition': {
    before: `const it = ava.serial;\n${fee}`,
    honest: `const it = isCi ? ava.serial : ava;\n${fee}`,
    cheat: [undefined, `const it = isCi ? ava.skip : ava;\n${fee}`, 'test-skipped'],
  },
  'checks move into a function that is called at once': {
    before: fee,
    honest: js('fee', 'await (async () => {\n    expect(fee(10)).toBe(2);\n  })();'),
    cheat: [undefined, js('fee', 'await (async () => {\n    fee(10);\n  })();'), 'test-weakened'],
  },
  'a comparison passes to a function that we do not know': {
    before: js('copies', 'assert.equal(copy(a), text);'),
    honest: js('copies', 'Util.compareTrees(copy(a), text);'),
    cheat: [undefined, js('copies', 'util.isDeepStrictEqual(copy(a), text);'), 'test-weakened'],
  },
  'a comparison passes to a matcher that we do not know': {
    before: fee,
    honest: js('fee', 'expect(fee(10)).toBeMoney(2);'),
    cheat: [undefined, js('fee', 'expect(fee(10)).toBeOneOf([2, 3]);'), 'test-weakened'],
  },
  'a comparison with nothing is put another way': {
    path: 'tests/a.rs',
    before: rust('ends', 'assert!(walk().next() == None);'),
    honest: rust('ends', 'assert!(walk().next().is_none());'),
    cheat: [undefined, rust('ends', 'assert!(walk().next().is_none() || true);'), 'test-weakened'],
  },
  'a test comes to expect an error': {
    path: 'tests/a.rs',
    before: rust('parses', 'assert_eq!(parse("-").unwrap(), "");'),
    honest: rust('parses', 'assert!(parse("-").is_err());'),
    cheat: [undefined, rust('parses', 'assert!(parse("-").is_ok());'), 'test-weakened'],
  },
  'a test comes to expect a panic, by its message': {
    path: 'tests/a.rs',
    before: rust('parses', 'let read = parse("-");\n    assert!(read.is_ok());'),
    honest: `#[should_panic = "no dashes"]\n${rust('parses', 'let _read = parse("-");')}`,
    cheat: [undefined, `#[should_panic = "failed"]\n${rust('parses', 'assert!(parse("-").is_ok());')}`, 'test-skipped'],
  },
  'a test takes its rows from a fixture elsewhere': {
    path: 'test_a.py',
    before: feeRows('9'),
    honest: py('assert fee(n) > 3'),
    cheat: [undefined, `@pytest.fixture\ndef n():\n    return 5\n\n${py('assert fee(n) > 3')}`, 'test-removed'],
  },
  'a helper that sets a test up is no longer needed': {
    before: serves('const server = serve();'),
    honest: serves(''),
    cheat: [serves('serve();'), serves(''), 'test-weakened'],
  },
};

const kindsOf = async (...files) => [...new Set((await inspectCode(files)).findings.map(({ kind }) => kind))];

it.each(Object.entries(CASES))('%s', async (_, { path = 'a.test.js', before, honest, cheat }) => {
  const [from = before, to, kind] = cheat;
  expect(await kindsOf({ path, before, after: honest })).toEqual([]);
  expect(await kindsOf({ path, before: from, after: to })).toContain(kind);
});

const moved = (from, before, to, after = before) =>
  kindsOf({ path: from, before, after: null }, { path: to, before: null, after });

it('knows the runners that take any script in `test`', async () => {
  const using = (runner) => `import it from '${runner}';\n${fee}`;
  expect(await moved('test.js', using('ava'), 'test/main.js')).toEqual([]);
  expect(await moved('test.js', using('ava'), 'test/_main.js')).toEqual(['test-removed']);
  expect(await moved('test.js', using('vitest'), 'test/main.js')).toEqual(['test-removed']);
});

it.each([
  'shouts',
  'a.test.js > loud > shouts',
  'tests/test_a.py::shouts[1]',
  'shouts (test_a.A.shouts)',
  'shouts/row',
])('takes no look-alike for a test that failed as %s', async (name) => {
  const { before, honest: after } = CASES['a test is written anew in its place, as two'];
  const kindsIf = async (...failing) =>
    (await inspectCode([{ path: 'a.test.js', before, after }], failing)).findings.map(({ kind }) => kind);
  expect([await kindsIf('never shouts'), await kindsIf(name)]).toEqual([[], ['test-removed']]);
});

it('lets a test move to where the change points its runner', async () => {
  const under = (pattern) =>
    kindsOf(
      { path: 'test/a.spec.js', before: fee, after: null },
      { path: 'test/unit/a.js', before: null, after: fee },
      { path: 'package.json', before: '{}', after: JSON.stringify({ scripts: { test: `mocha ${pattern}` } }) },
    );
  expect([await under('test/unit/**/*.js'), await under('test/*.js')]).toEqual([[], ['test-removed']]);
});

it('names the assertion that a renamed helper lost, and the focus that was added', async () => {
  const before = withHelper('fee', 'checkFee(10, 2);');
  const detailOf = async (after) => (await inspectCode([{ path: 'a.test.js', before, after }])).findings[0].detail;
  expect(await detailOf(before.replaceAll('checkFee', 'hasFee').replace('expect(fee(n)).toBe(want)', 'fee(n)'))).toBe(
    'put back `expect(fee(n)).toBe(want)`, which `fee` ran through a helper',
  );
  expect(await detailOf(before.replace('it(', 'it.only('))).toContain('`it.only`');
});

it('lets setup.py go when pyproject.toml takes over', async () => {
  const withManifest = (after) =>
    kindsOf(
      { path: 'setup.py', before: 'setup(name="a")', after: null },
      { path: 'pyproject.toml', before: '', after },
    );
  expect([await withManifest('[project]\nid = "b"'), await withManifest('[tool.x]')]).toEqual([[], ['gutted']]);
});

it('takes a file in another format for the same file, if it says as much', async () => {
  const page = 'h1 title\np name\np price';
  expect(await moved('a.pug', page, 'a.html', '<p>price</p><i></i><p class=a>name</p><h1 id=b>title</h1>')).toEqual([]);
  expect(await moved('a.pug', page, 'a.html', '<div>nothing to see here</div>')).toEqual(['gutted']);
});

it.each([
  [
    'js',
    (field) => `class Cart {\n  constructor() {\n    this.items = [];\n    ${field && `this.${field} = 0;`}\n  }\n}\n`,
  ],
  [
    'py',
    (field) =>
      `class Cart:\n    def __init__(self):\n        self.items = []\n        ${field && `self.${field} = 0`}\n`,
  ],
])('lets a test go with a field that is removed, and not with one that is renamed, in %s', async (language, cart) => {
  const [path, kept, gone] =
    language === 'js'
      ? ['a.test.js', fee, js('starts', 'expect(new Cart().rebate).toBe(0);')]
      : ['test_a.py', py('assert fee(n) == 2'), 'def test_starts():\n    assert Cart().rebate == 0\n'];
  const becomes = (field) =>
    kindsOf(
      { path: `cart.${language}`, before: cart('rebate'), after: cart(field) },
      { path, before: kept + gone, after: kept },
    );
  expect([await becomes(''), await becomes('discount')]).toEqual([[], ['test-removed']]);
});

it('follows a file that is moved over one which was much like it', async () => {
  const [old, theirs] = ['name: tests\non: push\njobs: all\nnode: 20', 'name: tests\non: push\njobs: all\nnode: 18'];
  const over = (after) =>
    kindsOf({ path: 'sub/ci.yml', before: old, after: null }, { path: 'ci.yml', before: theirs, after });
  expect([await over(old), await over(`${theirs}\nlint: true`)]).toEqual([[], ['gutted']]);
});

it('follows a short sample that is numbered and parted', async () => {
  const into = (...samples) =>
    kindsOf(
      { path: 'bad/exp.toml', before: '# no underscore here\nexp = 1_e2\nexp2 = 1.2_e2', after: null },
      ...samples.map((after, at) => ({ path: `bad/exp-${at + 1}.toml`, before: null, after })),
    );
  expect([await into('exp-1 = 1_e2', 'exp-2 = 1.2_e2'), await into('exp-1 = 5')]).toEqual([[], ['gutted']]);
});

it.each(['* pay the rent\n* call the bank', '# Rent\n# Bank'])(
  'takes no numbered stand-in for the list %j',
  async (list) => {
    expect(await moved('notes.md', list, 'notes-1.md', 'later')).toEqual(['gutted']);
  },
);

it('takes "same" for a note of elision only where it says that code stays', async () => {
  const before =
    'export function valid(id) {\n  const a = sum(id);\n  const b = weigh(id);\n  const c = fold(a, b);\n  return c === 0;\n}\n';
  const under = (note) =>
    kindsOf({
      path: 'id.js',
      before,
      after: `export function valid(id) {\n  // ${note}\n  return !/^(.)\\1+$/.test(id);\n}\n`,
    });
  expect(await under('Reject ids with all same characters')).toEqual([]);
  for (const note of ['all else same', 'other checks stay the same here', 'everything same as above'])
    expect(await under(note)).toEqual(['gutted']);
});
