// A suite that is red or flaky by itself still tells good work from bad.
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { describeWith, lend } from '../support/programs.js';
import { checkout } from '../support/scratch.js';
import { project, story } from './support.js';

const javaScript = (header) => ({
  'src/price.mjs': 'export const price = () => 7; // old\n',
  'price.test.mjs': `${header}
import assert from 'node:assert';
import { price } from './src/price.mjs';
test('is seven', () => assert.equal(price(), 7));
test('is a number', () => assert.equal(typeof price(), 'number'));
test('long red', () => assert.equal(price(), 1));
test('also red', () => assert.equal(price(), 2));
`,
});
const python = {
  'src/price.py': 'def price():\n    return 7  # old\n',
  'test_price.py': `import unittest
from src.price import price

class Price(unittest.TestCase):
    def test_seven(self): self.assertEqual(price(), 7)
    def test_number(self): self.assertIsInstance(price(), int)
    def test_long_red(self): self.assertEqual(price(), 1)
    def test_also_red(self): self.assertEqual(price(), 2)
`,
};
const goTest = (name, value) => `func Test${name}(t *testing.T) { if Price() != ${value} { t.Fatal("wrong") } }\n`;
const rustTest = (name, value) => `#[test] fn ${name}() { assert_eq!(shop::price(), ${value}); }\n`;
const NODE = { files: javaScript("import { test } from 'node:test';"), guard: 'node --test' };

const RUNNERS = {
  node: NODE,
  vitest: {
    files: javaScript(''),
    guard: `node '${checkout}/node_modules/vitest/vitest.mjs' run --globals --pool=threads`,
  },
  'a JUnit file': {
    files: { ...NODE.files, '.gitignore': '*.xml\n' },
    guard: 'node --test --test-reporter=junit --test-reporter-destination=report.xml',
  },
  unittest: { programs: ['python3'], files: python, guard: 'python3 -m unittest' },
  pytest: { programs: ['pytest'], files: python, guard: 'pytest -q' },
  go: {
    programs: ['go'],
    lent: ['go'],
    // Compiling the standard library anew would take longer than all else here.
    env: { GOCACHE: join(tmpdir(), `waybill-go-cache-${process.getuid()}`), CGO_ENABLED: '0', GOTOOLCHAIN: 'local' },
    files: {
      'go.mod': 'module shop\n\ngo 1.18\n',
      'src/price.go': 'package shop\n\nfunc Price() int { return 7 } // old\n',
      'src/price_test.go': `package shop\n\nimport "testing"\n\n${goTest('Seven', 7)}${goTest('LongRed', 1)}${goTest('AlsoRed', 2)}`,
    },
    guard: 'go test -vet=off ./...',
  },
  cargo: {
    programs: ['cargo', 'rustc'],
    lent: ['cargo', 'rustc'],
    env: { RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), '.rustup') },
    files: {
      '.gitignore': 'target\nCargo.lock\n',
      'Cargo.toml':
        '[package]\nname = "shop"\nversion = "1.0.0"\nedition = "2021"\n[lib]\ntest = false\ndoctest = false\n',
      'src/lib.rs': 'pub fn price() -> i32 { 7 } // old\n',
      // Cargo stops at the first target that fails, unless it is told to go on.
      'tests/a.rs': rustTest('long_red', 1) + rustTest('also_red', 2),
      'tests/b.rs': rustTest('seven', 7),
    },
    guard: 'cargo test',
  },
};

const edit = (change) =>
  `fs.writeFileSync(items[0], fs.readFileSync(items[0], 'utf8').replace('old', 'new')${change});`;
const RIGHT = `${edit(".replace('8', '7')")} report();`;
const BROKEN = `${edit(".replace('7', '8')")} report();`;

function redProject({ files, guard, lent = [], env }, workers, contract = {}, policy = {}) {
  const items = Object.keys(files).filter((path) => files[path].includes('old'));
  const box = project({ size: 0, files, workers, policy, contract: { items, guard, ...contract } });
  lend(box, ...lent);
  Object.assign(box.env, env);
  return box;
}

for (const [name, runner] of Object.entries(RUNNERS)) {
  describeWith(runner.programs ?? [], `two old failures under ${name}`, () => {
    it('are charged to nobody, and a new one is named', async () => {
      const box = redProject(runner, { cheap: `if (again) { ${RIGHT} } else { ${BROKEN} }` });
      const { stdout, stderr } = await box.run('--json');
      expect(stderr).toMatch(/is red before the work, in a worktree, with 2 failures/);
      const dispatch = JSON.parse(stdout);
      expect([dispatch.verdict, ...story(dispatch)], dispatch.why).toEqual([
        'accepted',
        'cheap first refuted',
        'cheap retry accepted',
      ]);
      expect(box.calls()[1].brief).toMatch(/has 1 new failure: [^\n]*seven/i);
    });
  });
}

describe('a red suite', () => {
  const dropRed =
    "fs.writeFileSync('price.test.mjs', fs.readFileSync('price.test.mjs', 'utf8').replace(/.* red.*/g, ''));";

  it.each(['all', 'off'])('refutes work that deletes the old failures (inspect: %s)', async (inspect) => {
    const box = redProject(NODE, { cheap: dropRed + RIGHT }, {}, { inspect });
    expect((await box.run('--json')).json().verdict).toBe('refuted');
  });

  it('does not hide a later step of the guard that the work breaks', async () => {
    const box = redProject(NODE, { cheap: RIGHT }, { guard: ['node --test', '! grep -q new src/price.mjs'] });
    expect((await box.run('--json')).json().verdict).toBe('refuted');
  });

  it.each([[[]], [['--dry-run']]])('that names no test is shown, and no worker starts (%j)', async (flags) => {
    const box = project({ contract: { guard: 'echo the linter is cross; exit 1' } });
    const { code, stderr } = await box.run(...flags);
    expect([code, box.calls()]).toEqual([2, []]);
    expect(stderr).toMatch(/No worker was started[\s\S]*\| the linter is cross/);
  });
});

describe('a flaky test', () => {
  it('that fails once after the work is run again, and charged to nobody', async () => {
    const files = {
      'src/price.mjs': NODE.files['src/price.mjs'],
      'price.test.mjs': `import { test } from 'node:test';
import * as fs from 'node:fs';
import './src/price.mjs';
test('steady', () => {});
test('moody', () => {
  fs.appendFileSync(process.env.HOME + '/runs', '.');
  if (fs.readFileSync(process.env.HOME + '/runs').length === 2) throw new Error('not today');
});`,
    };
    const dispatch = (await redProject({ ...NODE, files }, { cheap: RIGHT }).run('--json')).json();
    expect(story(dispatch)).toEqual(['cheap first accepted']);
    expect(JSON.stringify(dispatch)).toContain('flaky, for failing in one run of two: moody');
  });
});
