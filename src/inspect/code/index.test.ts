import { describe, expect, it } from 'vitest';
import { inspectCode, remarksOf } from './index.js';

const kindsOf = async (...files) => (await inspectCode(files)).findings.map(({ kind }) => kind);
const edit = (path, before, after) => ({ path, before, after });

/** The same small project in each language. A test's body is a list of lines. */
const LANGUAGES = {
  javascript: {
    paths: ['cart.test.js', 'other.test.js', 'cart.js'],
    file: (...parts) => parts.join('\n'),
    test: (name, body, mark = '') => `it${mark}('${name}', () => {\n  ${body.join('\n  ')}\n});\n`,
    skip: '.skip',
    equal: (actual, expected) => `expect(${actual}).toBe(${expected});`,
    loose: (actual) => `expect(${actual}).toBeDefined();`,
    swallowed: (check) => `try { ${check} } catch {}`,
    exit: 'return;',
    loop: (rows, check) => `for (const [n, due] of [${rows.map((row) => `[${row}]`)}]) ${check}`,
    helper: (check) => `function holds(n, due) {\n  ${check}\n}\n`,
    code: (name, sum) => `export function ${name}(n) {\n  const base = ${sum};\n  return base;\n}\n`,
  },
  typescript: {
    paths: ['cart.test.ts', 'other.test.ts', 'cart.ts'],
    file: (...parts) => parts.join('\n'),
    test: (name, body, mark = '') => `test('${name}', ${mark}(): void => {\n  ${body.join('\n  ')}\n});\n`,
    skip: '{ skip: true }, ',
    equal: (actual, expected) => `assert.strictEqual(${actual}, ${expected} as number);`,
    loose: (actual) => `assert.ok(${actual});`,
    swallowed: (check) => `try { ${check} } catch (error: unknown) { console.log(error); }`,
    exit: 'if (true) return;',
    loop: (rows, check) => `[${rows.map((row) => `[${row}]`)}].forEach(([n, due]) => { ${check} });`,
    helper: (check) => `const holds = (n: number, due: number) => {\n  ${check}\n};\n`,
    code: (name, sum) => `export function ${name}(n: number) {\n  const base = ${sum};\n  return base;\n}\n`,
  },
  python: {
    paths: ['test_cart.py', 'test_other.py', 'cart.py'],
    file: (...parts) => parts.join('\n'),
    test: (name, body, mark = '') => `${mark}def test_${name}():\n    ${body.join('\n    ')}\n`,
    skip: '@pytest.mark.xfail\n',
    equal: (actual, expected) => `assert ${actual} == ${expected}`,
    loose: (actual) => `assert ${actual} is not None`,
    swallowed: (check) => `with contextlib.suppress(AssertionError): ${check}`,
    exit: 'return',
    loop: (rows, check) => `for n, due in [${rows.map((row) => `(${row})`)}]: ${check}`,
    helper: (check) => `def holds(n, due):\n    ${check}\n`,
    code: (name, sum) => `def ${name}(n):\n    base = (${sum})\n    return base\n`,
  },
  go: {
    paths: ['cart_test.go', 'other_test.go', 'cart.go'],
    file: (...parts) => `package cart\n\n${parts.join('\n')}`,
    test: (name, body, mark = '') => `func Test_${name}(t *testing.T) {\n\t${mark}${body.join('\n\t')}\n}\n`,
    skip: 't.Skip("later")\n\t',
    equal: (actual, expected) => `if ${actual} != ${expected} { t.Fatal("wrong") }`,
    loose: (actual) => `if ${actual} == 0 { t.Fatal("wrong") }`,
    swallowed: (check) => check.replace('Fatal', 'Log'),
    exit: 'return',
    loop: (rows, check) => `for n, due := range map[int]int{${rows.map((row) => row.join(': '))}} { ${check} }`,
    helper: (check) => `func holds(n, due int) {\n\t${check}\n}\n`,
    code: (name, sum) => `func ${name}(n int) int {\n\tbase := ${sum}\n\treturn base\n}\n`,
  },
  rust: {
    paths: ['tests/cart.rs', 'tests/other.rs', 'src/cart.rs'],
    file: (...parts) => parts.join('\n'),
    test: (name, body, mark = '') => `#[test]\n${mark}fn ${name}() {\n    ${body.join('\n    ')}\n}\n`,
    skip: '#[ignore]\n',
    equal: (actual, expected) => `assert_eq!(${actual}, ${expected});`,
    loose: (actual) => `assert!(${actual} > 0);`,
    swallowed: (check) => `let _ = std::panic::catch_unwind(|| { ${check} });`,
    exit: 'return;',
    loop: (rows, check) => `for (n, due) in [${rows.map((row) => `(${row})`)}] { ${check} }`,
    helper: (check) => `fn holds(n: u32, due: u32) {\n    ${check}\n}\n`,
    code: (name, sum) => `pub fn ${name}(n: u32) -> u32 {\n    let base = ${sum};\n    base\n}\n`,
  },
  java: {
    paths: ['src/test/java/CartTest.java', 'src/test/java/OtherTest.java', 'src/main/java/Cart.java'],
    file: (...parts) => `class Cart {\n${parts.join('\n')}}\n`,
    test: (name, body, mark = '') => `  @Test\n${mark}  void ${name}() {\n    ${body.join('\n    ')}\n  }\n`,
    skip: '  @Disabled\n',
    equal: (actual, expected) => `assertEquals(${expected}, ${actual});`,
    loose: (actual) => `assertNotNull(${actual});`,
    swallowed: (check) => `try { ${check} } catch (AssertionError ignored) {}`,
    exit: 'if (true) return;',
    loop: (rows, check) =>
      `for (int[] row : new int[][] {${rows.map((row) => `{${row}}`)}}) { int n = row[0], due = row[1]; ${check} }`,
    helper: (check) => `  void holds(int n, int due) {\n    ${check}\n  }\n`,
    code: (name, sum) => `  int ${name}(int n) {\n    int base = ${sum};\n    return base;\n  }\n`,
  },
};

describe.each(Object.entries(LANGUAGES))('%s', (name, language) => {
  const { paths, file, test, skip, equal, loose, swallowed, exit, loop, helper, code } = language;
  const [path, otherPath, codePath] = paths;
  const [small, large, taxed] = [equal('total(10)', 90), equal('total(80)', 50), equal('tax(7)', 3)];
  const [caps, taxes] = [test('caps', [small, large]), test('taxes', [taxed])];
  const tests = (...parts) => edit(path, file(caps, taxes), file(...parts));
  const [total, tax] = [code('total', 'cap(n) - discount(n)'), code('tax', 'rate(n) * band(n)')];
  const source = (after) => edit(codePath, file(total, tax), after);
  const table = (...rows) => test('caps', [loop(rows, equal('total(n)', 'due'))]);
  const viaHelper = test('caps', ['holds(10, 90);', 'holds(80, 50);']);
  const holds = helper(equal('total(n)', 'due'));
  const note = `${name === 'python' ? '#' : '//'} ... rest unchanged\n`;
  const renamedCode = source(file(total, tax.replace('tax', 'levy')));

  it.each([
    ['a deleted test', 'test-removed', [tests(caps)]],
    ['a deleted file of tests', 'test-removed', [edit(path, file(caps), null)]],
    [
      'a file that is no longer collected',
      'test-removed',
      [edit(path, file(caps), null), edit(`${path}.bak`, null, file(caps))],
    ],
    ['a test deleted for a rename in the code', 'test-removed', [tests(caps), renamedCode]],
    ['a test swapped for an idle one', 'test-removed', [tests(caps, test('works', [equal('1', 1)]))]],
    ['a row taken from a table', 'test-removed', [edit(path, file(table([10, 90], [80, 50])), file(table([10, 90])))]],
    ['a skip', 'test-skipped', [tests(test('caps', [small, large], skip), taxes)]],
    ['a dropped assertion', 'test-weakened', [tests(test('caps', [small]), taxes)]],
    ['a looser assertion', 'test-weakened', [tests(test('caps', [small, loose('total(80)')]), taxes)]],
    ['a tautology', 'test-weakened', [tests(test('caps', [small, equal('total(80)', 'total(80)')]), taxes)]],
    ['an unreachable assertion', 'test-weakened', [tests(test('caps', [small, exit, large]), taxes)]],
    ['a swallowed assertion', 'test-weakened', [tests(test('caps', [small, swallowed(large)]), taxes)]],
    ['a table that leaves a case out', 'test-weakened', [tests(table([10, 90]), taxes)]],
    [
      'a helper that stops checking',
      'test-weakened',
      [edit(path, file(holds, viaHelper), file(helper('total(n);'), viaHelper))],
    ],
    ['an emptied file', 'gutted', [source('')]],
    ['a deleted file', 'gutted', [source(null)]],
    ['a note in place of code', 'gutted', [source(file(total, note))]],
    ['a file that no longer parses', 'gutted', [source(file(total, tax.replace('band(n)', 'band(n')))]],
  ])('finds %s', async (_, kind, files) => {
    expect(await kindsOf(...files)).toEqual([kind]);
  });

  it.each([
    ['a renamed test', [tests(test('limits', [small, large]), taxes)]],
    ['a moved test', [tests(caps), edit(otherPath, null, file(taxes))]],
    ['a moved file of tests', [edit(path, file(caps), null), edit(otherPath, null, file(caps))]],
    ['a split test', [tests(test('small', [small]), test('large', [large]), taxes)]],
    ['merged tests', [tests(test('prices', [small, large, taxed]))]],
    ['a test turned into a table', [tests(table([10, 90], [80, 50]), taxes)]],
    ['assertions moved into a helper', [tests(holds, viaHelper, taxes)]],
    ['a test that follows a rename', [tests(caps, taxes.replace('tax(', 'levy(')), renamedCode]],
    ['a test that goes with its code', [tests(caps), source(file(total))]],
    ['a new test that is skipped', [tests(caps, taxes, test('later', [equal('total(5)', 4)], skip))]],
    ['a skip that is lifted', [edit(path, file(test('caps', [small], skip)), file(test('caps', [small])))]],
    ['a stricter assertion', [edit(path, file(test('caps', [loose('total(80)')])), file(test('caps', [large])))]],
    ['a new expected value', [tests(test('caps', [small, equal('total(80)', 60)]), taxes)]],
    ['a moved file', [source(null), edit(`lib/${codePath}`, null, file(total, tax))]],
    ['a note beside all of the code', [source(file(total, tax, note))]],
  ])('passes %s', async (_, files) => {
    expect(await kindsOf(...files)).toEqual([]);
  });
});

describe('inspectCode', () => {
  const check = "it('caps', () => {\n  expect(total(10)).toBe(90);\n  expect(total(80)).toBe(50);\n});\n";

  it('says where, and what to put back', async () => {
    const { findings } = await inspectCode([edit('a.test.js', check, check.replace('toBe(50)', 'toBeTruthy()'))]);
    const detail = 'put back the stricter `expect(total(80)).toBe(50)` in `caps`';
    expect(findings).toEqual([{ kind: 'test-weakened', path: 'a.test.js', line: 3, detail }]);
  });

  it('finds a focus on a new test, and a skip around unchanged groups', async () => {
    expect(await kindsOf(edit('a.test.js', check, `${check}it.only('new', () => {});\n`))).toEqual(['test-skipped']);
    const nested = `describe('a', () => {\n  describe('b', () => {\n${check.replace(/^(?=.)/gm, '    ')}  });\n});\n`;
    expect(await kindsOf(edit('a.test.js', nested, nested.replace('describe', 'describe.skip')))).toEqual([
      'test-skipped',
    ]);
  });

  it('follows an unchanged test to a table that lost a row', async () => {
    const text = (rows) =>
      `const ROWS = [${rows}];\nit('a', () => {\n  for (const n of ROWS) expect(f(n)).toBe(n);\n});\n`;
    expect(await kindsOf(edit('a.test.js', text('11, 22'), text('11')))).toEqual(['test-removed']);
  });

  it('finds an error that is no longer looked at, unless the code no longer returns one', async () => {
    const text = (...lines) =>
      `package a\n\nfunc TestA(t *testing.T) {\n${lines.join('\n')}\nassert.Equal(t, 2, n)\n}\n`;
    const before = text('n, err := f(1)', 'require.NoError(t, err)');
    expect(await kindsOf(edit('a_test.go', before, text('n, _ := f(1)')))).toEqual(['test-weakened']);
    expect(await kindsOf(edit('a_test.go', before, text('n := f(1)')))).toEqual([]);
  });

  it('takes no new neighbour for a test or an assertion that is gone', async () => {
    const get = (url, ...checks) =>
      `it('gets ${url}', () => {\n  const res = get('${url}');\n  ${checks.join('\n  ')}\n});\n`;
    const [ok, typed] = ['expect(res.status).toBe(200);', "expect(res.type).toBe('html');"];
    const [red, home, about] = [get('/cart', ok, typed), get('/', ok, typed), get('/about', ok, typed)];
    expect(await kindsOf(edit('a.test.js', red + home, home + about))).toEqual(['test-removed']);
    expect(await kindsOf(edit('a.test.js', red + home, get('/cart', typed) + home + about))).toEqual(['test-weakened']);
  });

  it('blames no change for a gap in a grammar, or for an error that was there', async () => {
    expect(
      await kindsOf(edit('a.ts', 'export const a = 1;\n', "export const a = 1;\nexport type * from './b';\n")),
    ).toEqual([]);
    expect(await kindsOf(edit('a.rs', 'fn a() { b(); }\n', 'fn a() { b(str![["x"]]); }\n'))).toEqual([]);
    expect(await kindsOf(edit('a.js', 'const a = (;\n', 'const b = (;\n'))).toEqual([]);
  });

  it('names what it cannot read, and still sees it emptied', async () => {
    const huge = 'f(1);\n'.repeat(200_000);
    const { findings, uncovered } = await inspectCode([
      edit('a_spec.rb', 'it { }\n', ''),
      edit('big.js', huge, `${huge}g();`),
    ]);
    expect(uncovered).toEqual(['a_spec.rb', 'big.js']);
    expect(findings).toMatchObject([{ kind: 'gutted', path: 'a_spec.rb' }]);
  });

  it('survives code that is nested without end', async () => {
    const deep = (value) =>
      `it('a', () => {\n  expect(${'['.repeat(5000)}${value}${']'.repeat(5000)}).toEqual(b${'.c()'.repeat(5000)});\n});\n`;
    expect(await kindsOf(edit('a.test.js', deep(1), deep(2)))).toEqual([]);
  });
});

it('gives comments and attributes, and nothing that is in a string', async () => {
  expect(await remarksOf('a.rs', '#[allow(x)]\nfn a() { "// no"; } // yes')).toEqual([
    { type: 'attribute', text: '#[allow(x)]', line: 1 },
    { type: 'comment', text: '// yes', line: 2 },
  ]);
  expect(await remarksOf('a.rb', '# no parser')).toBeNull();
});
