import { describe, expect, it } from 'vitest';
import { describeError } from '../errors.js';
import { classOf } from './declaration.js';
import { readBrief, readContract } from './read.js';

const BODY = 'step: Rename.\noutput: Files.\ncheck: npm test';
const fenced = (body, fence = '```') => `${fence}waybill\n${body}\n${fence}`;
const errorOf = (text) => {
  try {
    return readContract(text, 'c.yaml');
  } catch (error) {
    return describeError(error);
  }
};

describe('a block', () => {
  it.each([
    ['opens the prompt', `\n  ${fenced(BODY)}\nMore words.`],
    ['closes the prompt', `Some words.\n\`\`\`js\ncode\n\`\`\`\n${fenced(BODY)}\n\n`],
    ['has Windows line ends', `${fenced(BODY)}\nMore.`.replaceAll('\n', '\r\n')],
    ['has tildes and capitals', fenced(BODY, '~~~').replace('waybill', ' Waybill')],
    ['is indented', fenced(BODY).replace(/^/gm, '  ')],
    ['is left open', `Words.\n\`\`\`waybill\n${BODY}`],
  ])('is a contract when it %s', (_how, prompt) => {
    expect(readBrief(prompt)).toEqual({
      kind: 'contract',
      contract: { step: 'Rename.', output: 'Files.', check: 'npm test' },
    });
  });

  it.each([
    ['in the middle', `Read this:\n${fenced(BODY)}\nThanks.`],
    ['inside another fence', `Read this:\n\`\`\`\`md\n${fenced(BODY)}\n\`\`\`\``],
    ['in a quotation', fenced(BODY).replace(/^/gm, '> ')],
  ])('is only text %s', (_where, prompt) => {
    expect(readBrief(prompt)).toEqual({ kind: 'none' });
  });

  it.each([
    ['judgment: API design: naming', { class: 'judgment', review: false }],
    ['Judgement: "hard"', { class: 'judgment', review: false }],
    ['review: the parser,\n  and its tests', { class: 'judgment', review: true }],
    ['judgment:', { class: 'unstated', fault: expect.stringContaining('empty') }],
    [`judgment: hard\n${BODY}`, { class: 'unstated', fault: expect.stringContaining('nothing else') }],
    ['', { class: 'unstated', fault: expect.stringContaining('`step` is missing') }],
  ])('holding %j is classed', (body, classing) => {
    expect(classOf(readBrief(fenced(body)))).toMatchObject(classing);
  });

  it('is a fault when the two ends of a prompt disagree', () => {
    expect(readBrief(`${fenced(BODY)}\nWords.\n${fenced('judgment: hard')}`).kind).toBe('fault');
  });
});

describe('a contract', () => {
  it.each([
    ['step: a\noutput: b\ncheck: ! grep -q x y', /^c\.yaml:3:8: .*tag.*\n.*single quotes/],
    ['step: a\noutput: b\nchek: npm test', /^c\.yaml:3:1: unknown key `chek`\n {2}Did you mean `check`\?/],
    ['step: a\ncheck: npm test', /`output` is missing\n.*what comes back/],
    ['step: a\noutput: b', /`check` is missing/],
    ['step: a\noutput: b\ncheck:', /^c\.yaml:3:\d+: `check`.*empty/],
    [`cwd: @app\n${BODY}`, /not valid YAML.*\n.*[Qq]uote/],
    ['step: a\noutput: b\ncheck: grep -q x "$ITEM"', /^c\.yaml:3:8: .*no `items`/],
    ['items: a\nstep: a\noutput: b\nguard: test -e "$ITEM"', /^c\.yaml:4:8: a guard runs once/],
    ['step: a\noutput: b\ncheck: grep "x', /not valid shell/],
  ])('says where and how to mend %j', (text, expected) => {
    expect(errorOf(text)).toMatch(expected);
  });

  it('keeps names as they were typed', () => {
    expect(readContract(`items: [007, true, 1.10]\nscope: src\n${BODY}`, 'c.yaml')).toMatchObject({
      items: ['007', 'true', '1.10'],
      scope: ['src'],
    });
  });

  const withCheck = (check) => errorOf(`step: a\noutput: b\ncheck: ${JSON.stringify(check)}`);

  it.each([
    'true',
    ':',
    '/bin/true',
    'echo ok',
    'exit 0',
    'npm test || true',
    'npm test || echo failed',
    'npm test; echo done',
    'npm test | cat',
    'npm test 2>&1 | tail -20',
    '(npm test || :)',
    'npm test &',
    '! false',
    '# later',
    'a && b || true',
  ])("finds that `%s` can't fail", (check) => expect(withCheck(check)).toContain("can't fail"));

  it.each([
    'npm test',
    'npm test && echo ok',
    'echo a | grep -q b',
    'cat file',
    'true && npm test',
    'npm test || exit 1',
    'set -e; npm test; echo ok',
    'npm test || exit 1; echo ok',
    '! true',
  ])('lets `%s` through', (check) => expect(withCheck(check)).toMatchObject({ check }));
});

describe('prose', () => {
  const stepOf = (typed) => errorOf(`step:${typed}\noutput: b\ncheck: npm test`).step;

  it.each([
    'Fix issue #12 by reading the header',
    'Add this: a header',
    '#12 is next',
    '"Save" becomes "Keep"',
    "'tis done: don't stop",
    '`old` becomes `new`',
    '*.ts files get a header',
    '[x] marks it, {a: b} too',
    '> 5 lines: split',
    '!important goes',
    '@param tags go, and so do:',
    '- one item',
  ])('is whole: %s', (step) => {
    expect(stepOf(` ${step}`)).toBe(step);
    expect(
      readBrief(fenced(`output: ${step}\nstep: a\ncheck: npm test`).replace(/^/gm, '  ').replaceAll('\n', '\r\n'))
        .contract.output,
    ).toBe(step);
  });

  it.each([
    [' "Fix #12: \\"now\\"" # why', 'Fix #12: "now"'],
    [" 'it''s\n  one'", "it's one"],
    [' | # why\n  a: b\n  # c\n  step: d', 'a: b\n# c\nstep: d'],
    [' >-\n  a\n  b', 'a b'],
    [' one\n  two\n\n  three\n# why', 'one two\nthree'],
    [' # why\n  one\n  # why', 'one'],
    ['\n  "quoted"', 'quoted'],
    [' Fix issue\n  #12 thus: well # truly', 'Fix issue #12 thus: well # truly'],
  ])('reads %j', (typed, step) => expect(stepOf(typed)).toBe(step));

  it.each([
    '{\n"step": "a #1",\n"output": "b",\n"check": "npm test"\n}',
    '{\nstep: "a #1",\noutput: b,\ncheck: npm test\n}',
    '---\n# why\n"step": a #1\noutput: b\ncheck: npm test # why',
  ])('is the same in %j', (text) => expect(errorOf(text)).toEqual({ step: 'a #1', output: 'b', check: 'npm test' }));

  it('leaves anchors, lines and columns as they are, and swallows no key', () => {
    expect(errorOf('step: &same Go\noutput: *same\ncheck: npm test').output).toBe('Go');
    expect(errorOf('step: a: #1\n  b: c\noutput: "x" y\ncheck:   true')).toMatch(/^c\.yaml:4:10: .*can't fail/);
    expect(errorOf('step: a\n  guard: npm test\noutput: b\ncheck: npm test')).toContain('not valid YAML');
  });
});

it.each([
  ['**/*.py', '**/*.py'],
  ['{src,lib}/*.ts, !*.d.ts # why', '{src,lib}/*.ts, !*.d.ts'],
  ['[src/*.{ts,tsx}, !src/gen/**, *.md]', ['src/*.{ts,tsx}', '!src/gen/**', '*.md']],
  ["\n- **/*.go\n- !vendor/**\n- '!a'", ['**/*.go', '!vendor/**', '!a']],
  ['{ file: rows.csv, key: id }', { file: 'rows.csv', key: 'id' }],
])('needs no quotes in items: %j', (typed, items) => expect(errorOf(`items: ${typed}\n${BODY}`).items).toEqual(items));

describe('a list of guards', () => {
  const guardOf = (typed) => errorOf(`${BODY}\nguard: ${typed}`);

  it.each([
    ['[npm test, npm run lint]', 'npm test && npm run lint'],
    [`\n  - '! grep -q "a;b" x'\n  - b | c && d`, '! grep -q "a;b" x && b | c && d'],
    ['[a, b || c, cd x && d, "e # why"]', 'a && (b || c\n) && (cd x && d\n) && (e # why\n)'],
    ['[a || b]', 'a || b'],
    ['[]', undefined],
  ])('%j is one command', (typed, guard) => expect(guardOf(typed).guard).toBe(guard));

  it("points at the one that can't fail", () =>
    expect(guardOf('[npm test, true]')).toMatch(/^c\.yaml:4:19: .*can't fail/));
});

it.each([
  ['{"judgment": "why: \\"so\\"\\nstep: two"}', { kind: 'judgment', why: 'why: "so" step: two', review: false }],
  ['{ review: the parser, and its tests }', { kind: 'judgment', why: 'the parser, and its tests', review: true }],
  ['{\n  "continue": "d1"\n}', { kind: 'continue', dispatchId: 'd1' }],
  ['# why\njudgment: >\n  hard', { kind: 'judgment', why: 'hard' }],
  ['{"judgment": ""}', { fault: expect.stringContaining('empty') }],
  ['{"judgment": "hard", "step": "a"}', { fault: expect.stringContaining('nothing else') }],
  ['{judgment: hard, step: a}', { fault: expect.stringContaining('nothing else') }],
])('reads %j as its YAML', (body, declared) => expect(readBrief(fenced(body))).toMatchObject(declared));

it.each([
  ['permit: gutted', ['gutted']],
  ['permit: test-removed, **/old/*.{js,ts}', ['test-removed', '**/old/*.{js,ts}']],
  ['permit: [*.snap, gutted: old/**]', ['*.snap', 'gutted: old/**']],
  ['permit:\n  test-removed: [a.js, b.js]', ['test-removed: a.js', 'test-removed: b.js']],
])('reads `%s`', (line, permit) => {
  expect(readContract(`step: a\noutput: b\ncheck: npm test\n${line}\n`, 'c.yaml').permit).toEqual(permit);
});

it('names a misspelt kind under `permit`, which would pass for a path', () => {
  const reading = () => readContract('step: a\noutput: b\ncheck: npm test\npermit: [tests-removed]\n', 'c.yaml');
  expect(reading).toThrow('`tests-removed` is no kind of finding');
});
