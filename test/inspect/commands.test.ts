import { existsSync, mkdirSync, readdirSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { scratch } from '../support/scratch.js';

const CODE = 'export const a = oldName(1);\nexport const b = 2;\n';
const CONTRACT = 'items: src/*.js\nstep: Rename.\noutput: Files.\ncheck: \'! grep -qw oldName "$ITEM"\'\n';
const setUp = (more) => scratch({ git: true, files: { 'src/a.js': CODE, 'a.py': 'import os\n', ...more } });
const verify = (box, ...args) => box.waybill(['verify', ...args]);

describe('waybill verify', () => {
  it('runs on the code that the build compiled, and so keeps none of its own', async () => {
    const box = setUp();
    mkdirSync(box.state, { recursive: true });
    expect([(await verify(box)).code, readdirSync(box.state)]).toEqual([0, []]);
  });

  it('answers a plain call without loading the other commands', async () => {
    const box = setUp();
    box.write({ 'src/a.js': CODE.replace('(1)', '(1') });
    const loads = async (...args) => {
      const { code, stderr } = await box.waybill(['verify', ...args], { env: { NODE_DEBUG: 'esm' } });
      return [code, stderr.includes('/dist/main-')];
    };
    expect(await loads('--base', 'HEAD', '--json')).toEqual([1, false]);
    expect(await loads('--base', 'nowhere')).toEqual([2, true]);
  });

  it('exits 1 only on what would refute, and writes nothing anywhere', async () => {
    const box = setUp();
    box.write({ 'a.py': 'import os  # noqa\n', 'src/ruff.toml': 'a = 1\n' });
    utimesSync(join(box.project, 'src/a.js'), 1, 1);
    const stamps = () =>
      readdirSync(box.project, { recursive: true }).map((path) => [path, statSync(join(box.project, path)).mtimeMs]);
    const before = stamps();
    const noted = await verify(box, '--json');
    expect([noted.code, noted.json()]).toMatchObject([
      0,
      {
        verdict: 'unverified',
        changed: ['a.py', 'src/ruff.toml'],
        weakened: [
          { kind: 'suppression', path: 'a.py', line: 1, refutes: false },
          { kind: 'checker-config', path: 'src/ruff.toml' },
        ],
      },
    ]);
    expect([stamps(), existsSync(box.state)]).toEqual([before, false]);

    box.write({ 'src/a.js': '' });
    box.git('commit', '--quiet', '--all', '--message', 'Empty it');
    expect((await verify(box)).code).toBe(0);
    const refuted = await box.waybill(['verify', '--base', 'HEAD^'], { cwd: join(box.project, 'src') });
    expect([refuted.code, refuted.stdout]).toEqual([1, expect.stringContaining('- gutted at src/a.js')]);
    expect((await verify(box, '--base', 'HEAD^', '--permit', 'src/**')).code).toBe(0);
  });

  it('is unsure of what may be a rewrite, which only a contract refutes', async () => {
    const test = (name, body) => `test('${name}', () => {\n${body}\n});\n`;
    const [vat, duty] = ['vat', 'duty'].map((tax) => `assert.equal(quote('parcel').${tax}, rates.${tax});`);
    const box = setUp({ 'a.test.js': test('adds vat', vat) + test('adds duty', duty), 'work.yaml': CONTRACT });
    box.write({
      'src/a.js': CODE.replace('oldName', 'newName'),
      'a.test.js': test('has both', 'assert.ok(includesAll(summary(), vat, duty));'),
    });
    const plain = await verify(box, '--json');
    expect([plain.code, plain.json()]).toMatchObject([
      0,
      {
        weakened: [],
        unsure: [
          { kind: 'test-removed', line: 1, detail: 'the test `adds vat` is gone, and others resemble it' },
          { kind: 'test-removed', line: 4 },
        ],
      },
    ]);
    const { stdout } = await box.waybill(['verify'], { env: { GITHUB_ACTIONS: 'true' } });
    expect(stdout).toMatch(/^Unsure: a.test.js:1: the test.*^::warning file=a.test.js,line=1,title=unsure::/ms);
    expect((await verify(box, '--json', '--permit', 'test-removed')).json().unsure).toEqual([]);

    const strict = await verify(box, 'work.yaml', '--json');
    expect([strict.code, strict.json().unsure, strict.json().weakened[0]]).toEqual([
      1,
      [],
      { kind: 'test-removed', path: 'a.test.js', line: 1, detail: 'put back the test `adds vat`', refutes: true },
    ]);
  });

  it('names a base that is no commit, and a folder that is no repository', async () => {
    const bad = await verify(setUp(), '--base=--output=x');
    expect([bad.code, bad.stderr]).toEqual([2, expect.stringContaining('names no commit')]);
    expect(await verify(scratch())).toMatchObject({ code: 2, stderr: expect.stringContaining('no git repository') });
  });

  it("annotates for GitHub, where a file's name stays text", async () => {
    const path = 'a,b:100%\n::error::x ##[y].js';
    const box = setUp({ [path]: CODE });
    box.write({ [path]: '' });
    const env = { GITHUB_ACTIONS: 'true' };
    const { stdout } = await box.waybill(['verify'], { env });
    expect(stdout.split('\n').filter((line) => /^\s*::|##\[/.test(line))).toEqual([
      expect.stringMatching(
        /^::error file=a%2Cb%3A100%25%0A%3A%3Aerror%3A%3Ax ##\[y\].js,(line=\d+,)?title=gutted::\w/,
      ),
    ]);
    const asJson = await box.waybill(['verify', '--json'], { env });
    expect([asJson.json().weakened[0].path, asJson.stderr]).toEqual([path, expect.stringMatching(/^::error /)]);
    expect(asJson.stdout).not.toContain('##[');
  });

  it('accepts under a contract only a check that the change turned green', async () => {
    const box = setUp();
    box.write({ 'work.yaml': CONTRACT });
    const verdict = async () => {
      const { code, json } = await verify(box, 'work.yaml', '--json');
      return [code, json().verdict];
    };
    expect(await verdict()).toEqual([1, 'refuted']);
    box.write({ 'src/a.js': CODE.replace('old', 'new') });
    expect(await verdict()).toEqual([0, 'accepted']);
    box.git('commit', '--quiet', '--all', '--message', 'Rename');
    expect(await verdict()).toEqual([0, 'unverified']);
    expect([existsSync(box.state), readdirSync(box.env.TMPDIR)]).toEqual([false, []]);
  });

  it('lets tests be merged under a red guard, but not the red one be deleted', async () => {
    const head = "import { equal } from 'node:assert';\nimport test from 'node:test';\n";
    const test = (name, ...checks) =>
      `test('${name}', () => {\n${checks.map((check) => `  ${check};\n`).join('')}});\n`;
    const [one, two] = ["equal(Number('1'), 1)", "equal(Number('25'), 25)"];
    const red = test('old fault', "equal('a'.length, 7)");
    const box = setUp({
      'work.yaml': `${CONTRACT}guard: node --test\n`,
      'test/a.test.mjs': head + test('one', one) + test('two', two) + red,
    });
    const verdictOn = async (tests) => {
      box.write({ 'src/a.js': CODE.replace('old', 'new'), 'test/a.test.mjs': head + tests });
      return (await verify(box, 'work.yaml', '--json')).json().verdict;
    };
    expect(await verdictOn(test('one', one, two) + red)).toBe('accepted');
    expect(await verdictOn(test('one', one, two))).toBe('refuted');
  });

  it('lets no change supply its own permit', async () => {
    const box = setUp({ 'work.yaml': CONTRACT });
    box.write({ 'src/a.js': '', 'work.yaml': `${CONTRACT}permit: gutted\n` });
    const { code, stdout } = await verify(box, 'work.yaml');
    expect([code, stdout]).toEqual([1, expect.stringContaining('work.yaml is protected')]);
  });
});
