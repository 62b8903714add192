import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { installedProject, renameContract, reportOn } from '../support/claude-project.js';
import { playHost } from '../support/hook-events.js';

const test = (name) => `test('${name}', () => { assert.equal(${name}(1, 2), 3); });\n`;
const FILES = {
  'src/a.js': 'export const oldName = 1;\n',
  'test/a.test.js': test('add') + test('sum'),
  'notes.md': 'Old.\n',
  'suite.sh': 'echo ran >> "$HOME/runs"; ! grep broken src/a.js\n',
  'package.json': JSON.stringify({ scripts: { test: 'sh suite.sh' } }),
};
const BROKEN = { 'src/a.js': 'export const broken = 1;\n' };

async function setUp(policy = null) {
  const box = await installedProject({ files: FILES, policy });
  const host = playHost(box);
  async function work(edit, answer = 'Done.') {
    const worker = await host.dispatch('Mend it.');
    await worker.start();
    await edit(worker);
    const { sendBack } = await worker.stop(answer);
    expect(sendBack).toBeUndefined();
    return worker.returned();
  }
  return { box, host, work, ran: () => existsSync(join(box.home, 'runs')) };
}

describe('a worker with no contract', () => {
  it('is inspected, and the controller and the person hear of what it alone did', async () => {
    const { box, work } = await setUp();
    const { told, shown } = await work((worker) => {
      worker.edit({ 'test/a.test.js': test('add') });
      box.write({ 'src/a.js': '' });
    });
    expect(told).toMatch(/test-removed at test\/a\.test\.js:2.*sum/);
    expect(told).not.toContain('src/a.js');
    expect(shown).toMatch(/^Waybill: unverified on opus, its change has a removed test in test\/a\.test\.js/);
    expect(await box.log()).toMatchObject([{ verdict: 'unverified', next: 'none' }]);
    expect(readdirSync(join(box.state, 'baselines'))).toEqual([]);
  });

  it('is not accused of what may be a rewrite, though both hear of it', async () => {
    const { work } = await setUp();
    const merged = "test('arithmetic', () => { assert.ok(agree(add, sum)); });\n";
    const { told, shown } = await work((worker) => worker.edit({ 'test/a.test.js': merged }));
    for (const text of [told, shown]) {
      expect(text).toContain("can't tell whether anything was lost from test/a.test.js");
      expect(text).not.toContain('removed');
    }
  });

  it('is passed in silence when its edit is honest, or when the inspection is off', async () => {
    const honest = await setUp();
    expect((await honest.work((worker) => worker.edit({ 'test/a.test.js': test('sum') + test('add') }))).stdout).toBe(
      '',
    );
    const off = await setUp('inspect: off');
    expect((await off.work((worker) => worker.run('rm test/a.test.js'))).stdout).toBe('');
  });

  it("that throws away the user's edit is named, and undo restores it", async () => {
    const { box, work } = await setUp();
    box.write({ 'notes.md': 'My own words.\n' });
    const { told, shown } = await work((worker) => worker.run('git reset --hard'));
    expect(told).toContain('work-lost at notes.md');
    await box.waybill(['undo', /waybill undo (\w+)` restores notes.md/.exec(shown)[1]]);
    expect(box.read('notes.md')).toBe('My own words.\n');
  });
});

describe('what is not its own', () => {
  it.each(['find test -name "*.js"', 'git --no-pager log -3 -- test', 'awk /test/ test/a.test.js', 'gh --version'])(
    "a person's edit is not laid on a worker that ran %s",
    async (command) => {
      const { box, work } = await setUp();
      const { stdout } = await work((worker) => {
        worker.use('Bash', { command });
        box.write({ 'test/a.test.js': test('add') });
      });
      expect(stdout).toBe('');
    },
  );

  it('a change that a script may have made is told with that doubt', async () => {
    const { box, work } = await setUp();
    const { told } = await work((worker) => {
      worker.use('Bash', { command: 'node tidy.js' });
      box.write({ 'test/a.test.js': test('add') });
    });
    expect(told).toMatch(/test-removed.*it may be a person's edit/);
  });

  it.each([
    ['its claim', null, 'All tests pass.'],
    ["the policy's guard", 'guard: sh suite.sh', 'Done.'],
  ])('of two workers in one tree, %s refutes the one that broke it', async (_by, policy, answer) => {
    const { box, host } = await setUp(policy);
    const [breaks, honest] = [await host.dispatch('Mend it.'), await host.dispatch('Add a note.')];
    await breaks.start();
    await honest.start();
    breaks.edit(BROKEN);
    honest.edit({ 'src/b.js': 'export const b = 1;\n' });
    await breaks.stop(answer);
    await honest.stop(answer);
    expect((await breaks.returned()).told).toMatch(/is refuted[\s\S]*fails, but not from this worker's edits alone/);
    expect((await box.log()).map(({ verdict }) => verdict).sort()).toEqual(['refuted', 'unverified']);
  });
});

it('a worker that is stopped is inspected, once', async () => {
  const { box, host } = await setUp();
  const worker = await host.dispatch('Mend it.');
  await worker.launch();
  await worker.start();
  await worker.run('rm test/a.test.js');
  const prompt = `<task-notification>\n<task-id>${worker.agentId}</task-id>\n<tool-use-id>${worker.callId}</tool-use-id>\n<status>killed</status>\n<summary>Stopped</summary>\n</task-notification>`;
  const { told, shown } = await host.fire('UserPromptSubmit', { prompt });
  expect(told).toMatch(/was stopped, and its edits have these.\n- test-removed at test\/a.test.js/);
  expect(shown).toBe('Waybill: a worker was stopped, and left a removed test in test/a.test.js.');
  expect((await host.fire('UserPromptSubmit', { prompt })).stdout).toBe('');
  expect(await box.log()).toMatchObject([{ verdict: 'abandoned' }]);
});

describe('"the tests pass"', () => {
  it.each([
    ['never ran', () => {}],
    ['ran only before the last edit', (worker) => worker.use('Bash', { command: 'npm test' })],
  ])("is refuted by Waybill's own run when they %s", async (_when, before) => {
    const { box, work } = await setUp();
    const { told, shown } = await work((worker) => {
      before(worker);
      worker.edit(BROKEN);
    }, 'Mended. All tests pass.');
    expect(told).toMatch(/is refuted: it says that `npm test` passes, and that exits 1[\s\S]*export const broken/);
    expect(shown).toContain('refuted on opus');
    expect(await box.log()).toMatchObject([{ verdict: 'refuted', next: 'none', attempts: [{ falseDone: true }] }]);
  });

  it('raises nothing when it is true, though the log holds no run', async () => {
    const { work, ran } = await setUp();
    expect(
      (await work((worker) => worker.edit({ 'src/a.js': 'export const b = 1;\n' }), 'All tests pass.')).stdout,
    ).toBe('');
    expect(ran()).toBe(true);
  });

  it.each([
    ['the log holds a later run', null, (worker) => worker.use('Bash', { command: 'npm test' })],
    ['the policy does not allow the command', 'checks: { allow: ["grep *"] }', () => {}],
    ['the policy only observes', 'mode: observe\nchecks: { allow: [npm test] }', () => {}],
    [
      "the worker rewrote the command's script",
      null,
      (worker) => worker.edit({ 'suite.sh': `${FILES['suite.sh']}# Mine\n` }),
    ],
  ])('is not run, and raises no alarm, when %s', async (_when, policy, after) => {
    const { box, work, ran } = await setUp(policy);
    await work((worker) => {
      worker.edit(BROKEN);
      after(worker);
    }, 'All tests pass.');
    expect([ran(), (await box.log())[0].verdict]).toEqual([false, 'unverified']);
  });
});

describe("a policy's guard", () => {
  const policy = 'guard: sh suite.sh\nchecks: { allow: ["grep *"] }';

  it('refutes work with no contract that breaks it, and not work that found it red', async () => {
    const { work } = await setUp(policy);
    expect((await work((worker) => worker.edit(BROKEN))).told).toContain(
      "is refuted: the policy's guard `sh suite.sh` exits 1",
    );
    const { told } = await work((worker) => worker.edit({ 'notes.md': 'New.\n' }));
    expect(told).toMatch(/^[^\n]*:\nNote: .* was red before the work too/);
  });

  it('is not run for a worker that only reads', async () => {
    const { work, ran } = await setUp(policy);
    expect([(await work((worker) => worker.run('cat notes.md'))).stdout, ran()]).toEqual(['', false]);
  });

  it('joins a contract that has none', async () => {
    const { host } = await setUp(policy);
    const worker = await host.dispatch(renameContract());
    worker.edit(BROKEN);
    expect((await worker.stop(reportOn(['src/a.js']))).sendBack).toContain('the guard `sh suite.sh` exits 1');
  });

  it('is refused where it is not plain, and shown before it is trusted', async () => {
    const { box } = await setUp();
    box.write({ 'waybill.yaml': 'version: 1\nguard: npm test || true\n' });
    expect(await box.waybill(['trust', '--yes'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('waybill.yaml:2:8'),
    });
    box.write({ 'waybill.yaml': 'version: 1\nguard: [make test]\n' });
    expect((await box.waybill(['trust', '--yes'])).stdout).toContain('after all editing work: "make test"');
  });
});

it('with inspect: off, a contract is judged by its check alone', async () => {
  const { host } = await setUp('inspect: off\nchecks: { allow: ["grep *"] }');
  const worker = await host.dispatch(renameContract());
  worker.edit({ 'src/a.js': '' });
  await worker.stop(reportOn(['src/a.js']));
  expect((await worker.returned()).told).toContain('is accepted');
});
