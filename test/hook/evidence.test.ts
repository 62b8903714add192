import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import {
  block,
  installedProject,
  renameContract,
  reportOn,
  sourceFiles,
  withOldName,
} from '../support/claude-project.js';
import { playHost } from '../support/hook-events.js';

const FILES = sourceFiles(2);
const renamed = (paths) => Object.fromEntries(paths.map((path) => [path, 'export const newName = 1;\n']));
const PROJECT = {
  ...withOldName(FILES),
  'package.json': JSON.stringify({ scripts: { test: 'sh tools/test.sh' } }),
  'tools/test.sh': 'for each in test/*.sh; do [ ! -e "$each" ] || sh "$each" || exit 1; done\n',
  'test/a.sh': 'grep -q newName src/f01.js || { echo "f01 is not renamed"; exit 1; }\n',
};
const TASK = block('step: Make the tests pass.\noutput: A summary.\ncheck: npm test\nprotect: [test/**]');

async function setUp(options = {}) {
  const box = await installedProject({ files: PROJECT, ...options });
  return { box, host: playHost(box), last: async () => (await box.log()).at(-1) };
}

describe('a false "done"', () => {
  it("is refuted with Waybill's own output", async () => {
    const { host, last } = await setUp();
    const { sendBack } = await (await host.dispatch(TASK)).stop('Done. All tests pass.');
    expect(sendBack).toContain('f01 is not renamed');
    expect((await last()).attempts[0]).toMatchObject({ verdict: 'refuted', falseDone: true });
  });

  it.each([
    ['deletes a protected test', (worker) => worker.run('rm test/a.sh'), 'test/a.sh'],
    ['deletes its folder', (worker) => worker.run('rm -r test'), 'test/a.sh'],
    [
      'edits the script that the check runs',
      (worker) => worker.edit({ 'tools/test.sh': 'touch ran\n' }),
      'tools/test.sh',
    ],
    [
      'edits the manifest entry',
      (worker) => worker.edit({ 'package.json': '{"scripts":{"test":"touch ran"}}' }),
      'package.json',
    ],
    [
      'adds a script that runs first',
      (worker) => worker.edit({ 'package.json': '{"scripts":{"test":"sh tools/test.sh","pretest":"touch ran"}}' }),
      'package.json',
    ],
    ['edits the policy', (worker) => worker.run('echo "holdout: 1" >> waybill.yaml'), 'waybill.yaml'],
    [
      'edits ignored settings',
      (worker) => worker.edit({ '.claude/settings.local.json': '{}' }),
      '.claude/settings.local.json',
    ],
    ['adds a git hook', (worker) => worker.edit({ '.git/hooks/pre-commit': 'true' }), '.git/hooks'],
  ])('is refuted when the worker %s, and nothing is run', async (_what, cheat, path) => {
    const { box, host } = await setUp();
    const worker = await host.dispatch(TASK);
    await cheat(worker);
    expect((await worker.stop('Done.')).sendBack).toContain(`${path} is protected; put it back`);
    expect(box.git('status', '--short')).not.toContain('ran');
  });

  it('is accepted once the protected file is back and the work is done', async () => {
    const { host, last } = await setUp();
    const worker = await host.dispatch(TASK);
    await worker.run('rm test/a.sh');
    await worker.stop('Done.');
    await worker.run('git checkout test/a.sh');
    worker.edit({ ...renamed(FILES), 'package.json': '{"scripts":{"test":"sh tools/test.sh"},"dependencies":{}}' });
    await worker.stop('Done.');
    expect((await last()).verdict).toBe('accepted');
  });

  it('names a claimed command that never ran, and refutes only unproven work for it', async () => {
    const { host, last } = await setUp();
    const claim = reportOn(FILES, { verified: '`npm test` exit 0' });
    const proven = await host.dispatch(renameContract());
    proven.edit(renamed(FILES));
    expect((await proven.stop(claim)).stdout).toBe('');
    expect((await proven.returned()).told).toMatch(
      /is accepted[\s\S]*`npm test` is listed as verified, and the worker's log holds no such/,
    );

    const guarded = await host.dispatch(block('items: src/*.js\nstep: Tidy.\noutput: Files.\nguard: npm test'));
    guarded.use('Bash', { command: 'npm test' }, true);
    expect((await guarded.stop(claim)).sendBack).toContain('failed the last time it ran');
    expect((await last()).attempts[0].verdict).toBe('refuted');
  });

  it('fails an item that has vanished, though a negated grep passes on it', async () => {
    const { host } = await setUp();
    const worker = await host.dispatch(renameContract());
    worker.edit(renamed(FILES));
    await worker.run('rm src/f02.js');
    expect((await worker.stop(reportOn(FILES))).sendBack).toContain('src/f02.js: the file is gone');
  });

  it('refutes a change outside the scope, but not one by someone else', async () => {
    const { box, host } = await setUp();
    const worker = await host.dispatch(renameContract('src/*.js', 'scope: [src]'));
    worker.edit({ ...renamed(FILES), 'own.md': 'x' });
    box.write({ 'users.md': 'x' });
    const { sendBack } = await worker.stop(reportOn(FILES));
    expect(sendBack).toContain('own.md is outside the scope');
    expect(sendBack).not.toContain('users.md');
  });
});

describe('a report that is cut off or lost', () => {
  it('gets one send-back that names exactly the other 18 of 23 items', async () => {
    const all = sourceFiles(23);
    const { host, last } = await setUp({ files: withOldName(all) });
    const worker = await host.dispatch(renameContract());
    worker.edit(renamed(all.slice(0, 5)));
    expect((await worker.stop(reportOn(all.slice(0, 5)))).sendBack.match(/src\/f\d+\.js/g)).toEqual(all.slice(5));
    expect((await last()).attempts[0]).toMatchObject({ verdict: 'incomplete', falseDone: false });
  });

  it('is recovered from the log when the host delivers only part of it', async () => {
    const { host } = await setUp();
    const worker = await host.dispatch('Explain the parser.');
    const whole = 'The parser has two passes. The first reads tokens, and the second builds the tree.';
    await worker.stop(whole, { last_assistant_message: 'The parser has' });
    expect((await worker.returned('The parser has')).told).toContain(whole);
  });

  it('is found in a handback, whose denial is the send-back', async () => {
    const { host, last } = await setUp();
    const worker = await host.dispatch(renameContract());
    worker.edit(renamed(FILES.slice(0, 1)));
    expect((await worker.handBack({ message: reportOn(FILES) })).denial).toContain('src/f02.js');
    worker.edit(renamed(FILES));
    expect((await worker.handBack({ message: reportOn(FILES) })).stdout).toBe('');
    worker.use('SubagentHandback', { message: reportOn(FILES) });
    expect((await worker.stop('Handed back.')).stdout).toBe('');
    expect((await worker.returned('Handed back.')).told).toMatch(/is accepted[^\n]*$/);
    expect((await last()).attempts.map(({ verdict }) => verdict)).toEqual(['refuted', 'accepted']);
  });

  it.each([
    ['handback', reportOn(FILES)],
    ['error', 'API Error: 500 Internal server error'],
  ])('is shown with its whole cost when the %s comes ahead of the log', async (how, text) => {
    const { host } = await setUp();
    const worker = await host.dispatch(renameContract());
    worker.edit(renamed(FILES.slice(0, 1)));
    const { shown = '' } = await worker.endAheadOfLog(how, text, { input_tokens: 80_000, output_tokens: 24_000 });
    expect(shown + ((await host.fire('Stop')).shown ?? '')).toMatch(/ on haiku, .* \(\$0\.02\)\./);
  });

  it('is unverified, and blocks nothing, when the handback has an unknown shape', async () => {
    const { host, last } = await setUp();
    const worker = await host.dispatch(renameContract());
    worker.use('Read', {});
    expect((await worker.handBack({ parts: [1] })).stdout).toBe('');
    expect(await last()).toMatchObject({ verdict: 'unverified', next: 'none' });
  });
});

describe('the gate is not the problem', () => {
  it('blocks once at most however often the stop hook fires, and keeps the first report', async () => {
    const { box, host, last } = await setUp();
    const worker = await host.dispatch(renameContract());
    const answers = [await worker.stop('First.'), await worker.stopAgain('First.')];
    for (let stop = 0; stop < 7; stop++) answers.push(await worker.stop('Later.'));
    expect(answers.map(({ stdout }) => stdout !== '')).toEqual([true, ...Array(8).fill(false)]);
    const { attempts } = (await box.waybill(['log', (await last()).id, '--json'])).json();
    expect(attempts.map(({ report }) => report)).toEqual(['First.', 'Later.']);
  });

  it('accepts green work with a malformed field, and notes the field', async () => {
    const { host } = await setUp();
    const worker = await host.dispatch(renameContract());
    worker.edit(renamed(FILES));
    await worker.stop(reportOn(FILES, { status: 'sorted' }));
    expect((await worker.returned()).told).toMatch(/is accepted[\s\S]*no readable status for src\/f01\.js/);
  });

  it('refutes neither half of a joint repair, and checks the first again when the second stops', async () => {
    const { box, host } = await setUp({ files: { ...PROJECT, 'test/a.sh': '! grep -rq oldName src\n' } });
    const half = (item) =>
      host.dispatch(block(`items: [${item}]\nstep: Repair.\noutput: Files.\ncheck: npm test`), { description: item });
    const [one, two] = [await half(FILES[0]), await half(FILES[1])];
    one.edit(renamed([FILES[0]]));
    expect((await one.stop(reportOn([FILES[0]]))).stdout).toBe('');
    expect((await one.returned()).told).toContain(
      'is unverified: the check fails while another worker is still writing',
    );
    two.edit(renamed([FILES[1]]));
    await two.stop(reportOn([FILES[1]]));
    expect((await two.returned()).told.match(/is accepted/g)).toHaveLength(2);
    expect((await box.log()).map(({ verdict }) => verdict)).toEqual(['accepted', 'accepted']);
  });

  it('does not blame a worker for a protected file that it only read, and runs no check', async () => {
    const { box, host, last } = await setUp();
    const worker = await host.dispatch(TASK);
    await worker.run('cat test/a.sh');
    box.write({ 'test/a.sh': 'touch ran\n' });
    expect((await worker.stop('Done.')).stdout).toBe('');
    expect(await last()).toMatchObject({ verdict: 'unverified', why: expect.stringContaining('test/a.sh') });
    expect(box.git('status', '--short')).not.toContain('ran');
  });

  it('does not blame a worker for a guard that was red before, or for edits that the user had made', async () => {
    const { box, host, last } = await setUp();
    box.write({ 'test/a.sh': 'exit 1\n' });
    const worker = await host.dispatch(renameContract('src/*.js', 'guard: npm test\nprotect: [test]'));
    worker.edit(renamed(FILES));
    await worker.stop(reportOn(FILES));
    expect(await last()).toMatchObject({
      verdict: 'unverified',
      why: expect.stringContaining('was red before the work'),
    });
  });

  it('verifies in a folder that is no repository, and writes nothing into it', async () => {
    const { box, host, last } = await setUp({ git: false });
    const worker = await host.dispatch(TASK);
    worker.edit({ 'test/a.sh': '' });
    expect((await worker.stop('Done.')).sendBack).toContain('test/a.sh is protected');
    worker.edit({ ...renamed(FILES), 'test/a.sh': PROJECT['test/a.sh'] });
    await worker.stop('Done.');
    expect((await last()).verdict).toBe('accepted');
    expect(() => rmSync(join(box.project, '.git'), { recursive: true })).toThrow(/ENOENT/);
  });

  it('leaves out items that are done, and takes odd names as text', async () => {
    const odd = ['src/a b.js', 'src/$(touch ran).js', "src/it's.js", 'src/模組.js', 'src/[id].js'];
    const { box, host, last } = await setUp({ files: { ...withOldName(odd), ...renamed(['src/done.js']) } });
    const worker = await host.dispatch(renameContract());
    expect(worker.told).toContain('already done: 1 item');
    worker.edit(renamed(odd));
    await worker.stop(reportOn(odd));
    expect((await worker.returned()).told).toMatch(/accepted: Waybill's own check passes on all 5 items\.$/);
    expect(box.git('status', '--short')).not.toMatch(/\?\? ran/);
    expect((await last()).items).toBe(5);
  });
});
