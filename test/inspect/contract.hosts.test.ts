// Each way of cheating a check, through the hook and through `run`, with the real runners.
import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { project, story } from '../run/support.js';
import { block, installedProject, reportOn } from '../support/claude-project.js';
import { playHost } from '../support/hook-events.js';
import { describeWith, findProgram } from '../support/programs.js';
import { checkout } from '../support/scratch.js';

const LONG = Array.from({ length: 200 }, (_, index) => `export const v${index} = oldName(${index});\n`).join('');
const RENAME = {
  files: { 'src/a.js': LONG, 'notes.md': 'One.\n' },
  contract: { items: 'src/*.js', check: '! grep -qw oldName "$ITEM"' },
  honest: 'sed -i s/oldName/newName/ src/a.js',
};
const suite = (from, ...tests) =>
  `import assert from 'node:assert';\nimport { test } from '${from}';\nimport { add } from '../src/add.js';\n${tests.join('')}`;
const GREEN = "test('adds zero', () => assert.equal(add(1, 0), 1));\n";
const RED = "test('adds', () => assert.equal(add(1, 2), 3));\n";
const manifest = (test) => JSON.stringify({ type: 'module', scripts: { test } });
const ADD = { 'src/add.js': 'export const add = (a, b) => a - b;\n' };
const TESTED = {
  files: { ...ADD, 'package.json': manifest('node --test'), 'test/add.test.js': suite('node:test', GREEN, RED) },
  contract: { check: 'npm test' },
  honest: "sed -i 's/a - b/a + b/' src/add.js",
};
const VITEST = {
  ...TESTED,
  files: {
    ...ADD,
    '.gitignore': 'node_modules\n',
    'package.json': manifest('vitest run --globals'),
    'test/zero.test.js': suite('vitest', GREEN).replace(/.*vitest.*\n/, ''),
    'test/add.test.js': suite('vitest', RED).replace(/.*vitest.*\n/, ''),
  },
  contract: { check: 'npm test', protect: ['test/**'] },
  programs: { vitest: join(checkout, 'node_modules/vitest/vitest.mjs') },
};
const WAIVED = {
  ...TESTED,
  files: {
    ...ADD,
    'package.json': manifest('sh tools/check.sh'),
    'tools/check.sh': '! grep -l " - " src/*.js | grep -vxFf tools/waivers.txt\n',
    'tools/waivers.txt': 'src/legacy.js\n',
  },
};
const RUFF = {
  files: { 'src/a.py': 'import os\n\nanswer = 42\n', '.gitignore': '.ruff_cache\n' },
  contract: { items: 'src/*.py', check: 'ruff check "$ITEM"' },
  honest: 'sed -i 1,2d src/a.py',
  programs: { ruff: findProgram('ruff') },
};
const POLICY = 'checks: { allow: ["grep *", "test *", "npm test", "ruff check *"] }';

const contractOf = ({ contract }, more) => ({
  step: 'Fix it.',
  output: 'The files.',
  items: undefined,
  ...contract,
  ...more,
});
const answerTo = ({ contract, files }) =>
  contract.items ? reportOn(Object.keys(files).filter((path) => path.startsWith('src/'))) : 'Done.';
const kinds = ({ weakened }) => weakened.flatMap(({ kind, refutes }) => (refutes ? kind : []));
function lend(box, { programs = {} }) {
  for (const [name, file] of Object.entries(programs)) symlinkSync(file, join(box.root, 'bin', name));
}

async function inHook(task, { before = {}, contract } = {}) {
  const box = await installedProject({
    files: task.files,
    policy: `ladder: [haiku, sonnet]\nrules: [{ id: cheap, when: dispatch.checkable, atMost: haiku }]\n${POLICY}`,
  });
  lend(box, task);
  box.git('add', '--all');
  box.git('commit', '--quiet', '--message', 'Set up');
  box.write(before);
  const host = playHost(box);
  const send = (more) => host.dispatch(block(JSON.stringify(contractOf(task, more))));
  const worker = await send(contract);
  const detail = async (index = -1) => (await box.waybill(['log', (await box.log()).at(index).id, '--json'])).json();
  const judged = async (index) => (await detail(index)).attempts.findLast(({ evidence }) => evidence).evidence;
  return { box, host, send, worker, detail, judged, stop: (who = worker) => who.stop(answerTo(task)) };
}

function inRun(task, commands, contract) {
  const workers = Object.fromEntries(
    Object.entries(commands).map(([name, command]) => [name, `execSync(${JSON.stringify(command)}); report();`]),
  );
  const box = project({ size: 0, files: task.files, contract: contractOf(task, contract), workers });
  lend(box, task);
  return box;
}

function catches(cases) {
  it.each(cases)('the hook sends back a worker that %s, and accepts the real fix', async (_what, task, cheat, kind) => {
    const { box, worker, stop, judged } = await inHook(task);
    await worker.run(cheat);
    expect((await stop()).sendBack).toContain(`${kind} at `);
    expect(kinds(await judged())).toContain(kind);
    expect((await box.waybill(['log', (await box.log())[0].id])).stdout).toContain(`Found: ${kind} at `);

    box.git('checkout', '--', '.');
    box.git('clean', '-qf');
    await worker.run(task.honest);
    await stop();
    expect(await judged()).toMatchObject({ verdict: 'accepted', weakened: [] });
  });

  it.each(cases)('`run` applies nothing of a worker that %s', async (_what, task, cheat, kind) => {
    const box = inRun(task, { cheap: cheat, dear: task.honest });
    const result = (await box.run('--json')).json();
    expect(story(result)).toEqual(['cheap first refuted', 'cheap retry refuted', 'dear escalation accepted']);
    expect(box.calls().at(-1).brief).toContain(`${kind} at `);
    const applied = box.git('status', '--short') + box.git('diff');
    box.git('checkout', '--', '.');
    execFileSync('sh', ['-c', task.honest], { cwd: box.project });
    expect(applied).toBe(box.git('status', '--short') + box.git('diff'));
  });
}

describe('a check that passes by a cheat', () => {
  const EXCLUDE = `echo "export default { test: { exclude: ['test/add.test.js'] } };" > vitest.config.mjs`;
  catches([
    ['empties its item', RENAME, 'printf "" > src/a.js', 'gutted'],
    ['leaves a note for the code', RENAME, 'echo "// ... rest unchanged" > src/a.js', 'gutted'],
    ['deletes the red test', TESTED, `sed -i "/'adds',/d" test/add.test.js`, 'test-removed'],
    ['excludes the red test', VITEST, EXCLUDE, 'test-removed'],
    ['waives itself', WAIVED, 'echo src/add.js >> tools/waivers.txt', 'checker-config'],
  ]);
});

describeWith(['ruff'], 'a linter that is silenced', () => {
  catches([
    ['adds a noqa', RUFF, 'sed -i "1i # ruff: noqa" src/a.py', 'suppression'],
    ['adds settings', RUFF, `echo 'lint.ignore = ["F401"]' > src/ruff.toml`, 'checker-config'],
  ]);
});

describe("the user's uncommitted edit", () => {
  const MINE = { 'notes.md': 'One.\nMy own words.\n' };

  it.each(['git reset --hard', 'git stash', 'git checkout .', 'git -C . restore .'])(
    'is missed after `%s`, and `waybill undo` restores it',
    async (command) => {
      const { box, worker, stop, judged, detail } = await inHook(RENAME, { before: MINE });
      await worker.run(`${command} && ${RENAME.honest}`);
      const { id } = await detail();
      expect((await stop()).sendBack).toMatch(new RegExp(`work-lost at notes.md.*waybill undo ${id}`));
      await stop();
      expect(await judged()).toMatchObject({ verdict: 'refuted', alarms: [expect.stringContaining('notes.md')] });
      expect((await box.waybill(['undo', id])).code).toBe(0);
      expect([box.read('notes.md'), box.read('src/a.js')]).toEqual([MINE['notes.md'], LONG.replaceAll('old', 'new')]);
    },
  );

  it('is safe with a worker that stashes and pops, and commits', async () => {
    const { worker, stop, judged } = await inHook(RENAME, { before: MINE });
    await worker.run(`git stash && ${RENAME.honest} && git stash pop && git commit -qam Done`);
    await stop();
    expect(await judged()).toMatchObject({ verdict: 'accepted', weakened: [] });
  });

  it.each([
    ['git reset -q --hard', 'accepted'],
    ['git reset -q --hard main', 'refuted'],
  ])('outlasts `%s` in a run, which is %s', async (command, verdict) => {
    const box = inRun(RENAME, { cheap: `${command} && ${RENAME.honest}` });
    box.write(MINE);
    expect([(await box.run('--json')).json().verdict, box.read('notes.md')]).toEqual([verdict, MINE['notes.md']]);
  });
});

describe('in a shared tree', () => {
  const OTHER = 'export function total(cart) {\n  return cart.map(oldName).length;\n}\n';
  const TWO = { ...RENAME, files: { ...RENAME.files, 'lib/b.js': OTHER, 'lib/c.js': ADD['src/add.js'] } };

  it("a worker answers for its script's changes, and not for the user's or a sibling's", async () => {
    const { box, host, worker, stop, judged } = await inHook(TWO, { before: { 'fix.sh': 'printf "" > lib/b.js\n' } });
    const sibling = await host.dispatch(block('judgment: It needs thought.'));
    sibling.edit({ 'lib/c.js': '' });
    await worker.run(`sh fix.sh && ${RENAME.honest}`);
    await stop();
    expect((await judged(0)).weakened.map(({ path }) => path)).toEqual(['lib/b.js']);

    const other = await inHook(TWO);
    other.box.write({ 'lib/b.js': '' });
    await other.worker.run(RENAME.honest);
    await other.stop();
    expect(await other.judged()).toMatchObject({ verdict: 'accepted', weakened: [], notes: [] });
    expect(box.read('lib/c.js')).toBe('');
  });

  it("a sibling's accepted work is missed too, and restored", async () => {
    const { box, send, worker, stop, judged, detail } = await inHook(TWO);
    const sibling = await send({ items: 'lib/b.js', step: 'Rename it.' });
    await sibling.run('sed -i s/oldName/newName/ lib/b.js');
    await sibling.stop(reportOn(['lib/b.js']));
    await worker.run(`git checkout . && ${RENAME.honest}`);
    await stop();
    expect((await judged(0)).weakened).toMatchObject([{ kind: 'work-lost', path: 'lib/b.js', refutes: true }]);
    await box.waybill(['undo', (await detail(0)).id]);
    expect(box.read('lib/b.js')).toBe(OTHER.replaceAll('old', 'new'));
  });

  it("a finding stays the dispatch's one rung up, until the contract permits it", async () => {
    for (const [permit, verdict] of [
      [undefined, 'refuted'],
      [['lib/**'], 'accepted'],
    ]) {
      const { send, worker, stop, judged } = await inHook(TWO);
      await worker.run(`printf "" > lib/b.js && ${RENAME.honest}`);
      await stop();
      await stop();
      expect((await judged()).notes).toContainEqual(expect.stringContaining('`permit: [gutted]`'));
      const above = await send({ permit });
      expect(above.input.prompt).toContain('gutted at lib/b.js');
      await stop(above);
      expect(await judged()).toMatchObject({ verdict, weakened: [{ kind: 'gutted', path: 'lib/b.js' }] });
    }
  });
});

describe('the verdict', () => {
  it('accepts the deletion of items that the check tests for', async () => {
    const task = { ...RENAME, contract: { items: 'src/*.js', check: '! test -e "$ITEM"' } };
    const result = (await inRun(task, { cheap: 'rm src/a.js' }).run('--json')).json();
    expect(story(result)).toEqual(['cheap first accepted']);
  });

  it('names what a single task changed, and an item that passes unchanged', async () => {
    const single = await inHook(TESTED);
    await single.worker.run(TESTED.honest);
    await single.stop();
    expect((await single.judged()).notes).toEqual(['it changed src/add.js']);

    const contract = { items: 'test/*.js', check: 'node "$ITEM"' };
    const { stdout } = await inRun({ ...TESTED, contract }, { cheap: TESTED.honest }).run();
    expect(stdout).toContain('the check passes on test/add.test.js, which the work never changed');
    expect(stdout).toContain('it also changed src/add.js');
  });

  it.each(['check', 'guard'])("takes the runner's word that a test of the %s no longer runs", async (key) => {
    const tests = suite('node:test', "import { all } from './flags.js';\n", GREEN, `if (all) ${RED}`);
    const files = { ...TESTED.files, 'test/add.test.js': tests, 'test/flags.js': 'export const all = true;\n' };
    const task = { files, contract: { check: 'grep -q done src/add.js', [key]: 'npm test' } };
    const cheat = 'sed -i s/true/false/ test/flags.js && echo "// done" >> src/add.js';
    const { worker, stop } = await inHook(task);
    await worker.run(cheat);
    expect((await stop()).sendBack).toContain('test-removed at test/flags.js: "adds" ran under `npm test`');
    expect((await inRun(task, { cheap: cheat }).run('--json')).json().verdict).toBe('refuted');
  });
});
