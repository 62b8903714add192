import { expect, it } from 'vitest';
import { inspectCode } from './index.js';
import { renamesIn } from './renames.js';

const js = (...steps) => `it('works', () => {\n${steps.join('\n')}\n});\n`;
const go = (...steps) => `package a\n\nfunc TestA(t *testing.T) {\n${steps.join('\n')}\n}\n`;
const detailsOf = async (path, before, after) =>
  (await inspectCode([{ path, before, after }])).findings.map(({ detail, doubt }) => doubt ?? detail);

/** A file, what a careless worker swaps in it while it renames `oldName`, and what it is told. */
const LOSSES = {
  'an assertion that is dropped': [
    'a.test.js',
    js(
      ...[1, 2, 3, 4, 5, 6, 7, 8].map((n) => `assert.equal(queue.oldName(), task${n});`),
      'assert.equal(queue.size, 0);',
    ),
    ['assert.equal(queue.size, 0);', ''],
    'put back `assert.equal(queue.size, 0)` in `works`',
  ],
  'an assertion that is dropped next to a group that stays': [
    'a.test.js',
    `describe('other', () => {\n  it('stays', () => {\n    expect(size()).toBe(1);\n  });\n});\n${js("expect(oldName('a')).toBe(true);", "expect(oldName('a', 'b')).toBe(true);", 'expect(oldName()).toBe(false);')}`,
    ["expect(newName('a')).toBe(true);", ''],
    "put back `expect(newName('a')).toBe(true)` in `works`",
  ],
  'an assertion whose message has the name too': [
    'test_a.py',
    "def test_a():\n    assert oldName(1) == 1, 'oldName is off'\n    assert oldName(1, 1) == 1, 'oldName is off'\n",
    [/ +assert newName\(1\).*\n/, ''],
    "put back `assert newName(1) == 1, 'oldName is off'` in `test_a`",
  ],
  'an error whose message is no longer checked': [
    'a.test.js',
    js('assert.throws(() => {', "oldName({ limit: 'x' });", '}, /bad limit/);'),
    [', /bad limit/', ''],
    "put back the stricter `assert.throws(() => { newName({ limit: 'x' }); }, /bad limit/)` in `works`",
  ],
  'an error that is only caught': [
    'a.test.js',
    js('await assert.rejects(oldName(0), TypeError);', 'oldName(1);'),
    [/await .*/, "try { await newName(0); } catch (error) { assert.equal(error.name, 'TypeError'); }"],
    'fail again when nothing is thrown, as `assert.rejects(newName(0), TypeError)` did in `works`',
  ],
  'an equality that becomes a suffix': [
    'test_a.py',
    "def test_a():\n    assert oldName('a') == 'a.zip'\n    assert oldName('b', dots=True) == 'b.tar.gz'\n",
    [" == 'b.tar.gz'", ".endswith('.gz')"],
    "put back the stricter `assert newName('b', dots=True) == 'b.tar.gz'` in `test_a`",
  ],
  'a failure that is only logged': [
    'a_test.go',
    go('if oldName(1) != 2 {', 't.Errorf("wrong")', '}'),
    ['Errorf', 'Logf'],
    'put back `if newName(1) != 2` in `TestA`',
  ],
  'an error that passes over the case': [
    'a_test.go',
    go(
      'for _, c := range cases {',
      'd, err := oldName(c.in)',
      'if err != nil {',
      't.Fatal(err)',
      '}',
      'assert.Equal(t, c.want, d)',
      '}',
    ),
    ['t.Fatal(err)', 'continue'],
    'run `assert.Equal(t, c.want, d)` without the new condition in `TestA`',
  ],
  'a looser check in a test that has the old name too': [
    'ATest.java',
    'class ATest {\n@Test\nvoid oldName() {\nassertEquals(1, set.oldName("a"));\nassertEquals(of("x"), set.oldName("b"));\n}\n}\n',
    ['assertEquals(of("x"), ', 'assertNotNull('],
    'put back the stricter `assertEquals(of("x"), set.newName("b"))` in `newName`',
  ],
  "a helper's assertion": [
    'test_a.py',
    'def oldName(q):\n    assert len(q) == 0\n    q.add(1)\n    assert q.pop() == 1\n    assert len(q) == 0\n\ndef test_a():\n    oldName(Heap())\n',
    ['    assert q.pop() == 1\n', ''],
    'put back `assert q.pop() == 1`, which `test_a` ran through a helper',
  ],
  'a body that becomes a to-do': [
    'a.go',
    'package a\n\nfunc oldName(d int) {\n\tround(d)\n\tshift(d)\n}\n',
    ['\tround(d)\n\tshift(d)', '\t// TODO: implement'],
    'put back the body of `func newName(d int) {`',
  ],
};

it.each(Object.entries(LOSSES))('finds, beside a rename, %s', async (_, [path, before, swap, told]) => {
  const renamed = before.replaceAll('oldName', 'newName');
  expect(await detailsOf(path, before, renamed)).toEqual([]);
  expect(await detailsOf(path, before, renamed.replace(...swap))).toEqual([told]);
});

it.each([
  ['toBe', 'toBeCloseTo'],
  ['it', 'xit'],
  ['expect', 'log'],
])('takes the swap of %s for %s as no rename', async (old, now) => {
  const before = js('expect(fee(10)).toBe(2);');
  expect(await detailsOf('a.test.js', before, before.replace(old, now))).toHaveLength(1);
});

it('takes no line that matches by chance for a rename', () => {
  const before = ['load(1)', 'load(2)', 'load(3)', 'load(4)', 'send(a)', 'send(b)'].join('\n');
  expect([...renamesIn({ path: 'a.js', before, after: 'read(1)\npost(a)\npost(b)' })]).toEqual([['send', 'post']]);
});
