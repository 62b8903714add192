import { existsSync } from 'node:fs';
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
const renamed = Object.fromEntries(FILES.map((path) => [path, 'export const newName = 1;\n']));
const GUARDED = renameContract('src/*.js', 'guard: sh guard.sh');

/** The guard notes the folder of each of its runs. */
async function setUp(script, { files = {}, seconds = 120, git = true, env } = {}) {
  const policy = `checks: { allow: ["grep *", "sh guard.sh"], timeoutSeconds: ${seconds} }`;
  const all = { ...withOldName(FILES), 'guard.sh': `pwd >> "$HOME/runs"\n${script}\n`, ...files };
  const box = await installedProject({ files: all, policy, git });
  const log = join(box.home, 'runs');
  const runs = () =>
    (existsSync(log) ? box.read(log).trim().split('\n') : []).map((folder) =>
      folder === box.project ? 'project' : 'copy',
    );
  return { box, host: playHost(box, { env }), runs };
}

describe('the guard', () => {
  it('is not run at the gate, nor on the state before the work while it is green', async () => {
    const { host, runs } = await setUp('true');
    const worker = await host.dispatch(GUARDED);
    expect([worker.input.model, runs()]).toEqual(['haiku', []]);
    worker.edit(renamed);
    await worker.stop(reportOn(FILES));
    expect([(await worker.returned()).told, runs()]).toEqual([expect.stringContaining('is accepted'), ['project']]);
  });

  it.each([true, false])(
    'that the worker broke is tried once on the snapshot, with what git ignores (git: %s)',
    async (git) => {
      const files = {
        '.gitignore': 'node_modules\ngenerated\n',
        'node_modules/tool/index.js': '',
        'generated/api.js': '',
      };
      const needs = `test -e node_modules/tool/index.js -a -e generated/api.js -a -e draft.md ${git ? '&& git log -1' : ''}`;
      const { box, host, runs } = await setUp(`${needs} && ! grep -rq newName src`, { files, git });
      box.write({ 'draft.md': 'Not committed.' });
      const worker = await host.dispatch(GUARDED);
      worker.edit(renamed);
      expect((await worker.stop(reportOn(FILES))).sendBack).toContain('the guard `sh guard.sh` exits 1');
      await worker.stop(reportOn(FILES));
      expect(runs()).toEqual(['project', 'copy', 'project']);
      expect(await box.log()).toMatchObject([{ verdict: 'refuted', next: 'escalate' }]);
    },
  );

  it.each([
    ['1', 'accepted'],
    ['2', 'refuted'],
  ])('whose suite has an old failure holds the work only to new ones (a value of %s is %s)', async (value, verdict) => {
    const suite = `const { test } = require('node:test');
      test('long red', () => { throw new Error('as ever'); });
      test('is one', () => require('node:assert').match(require('fs').readFileSync('${FILES[0]}', 'utf8'), /= 1/));`;
    const files = { 'suite.cjs': suite, [FILES[0]]: 'export const oldName = 1;\n' };
    const { box, host } = await setUp('node suite.cjs', { files });
    const worker = await host.dispatch(GUARDED);
    worker.edit({ ...renamed, [FILES[0]]: `export const newName = ${value};\n` });
    const { sendBack = '' } = await worker.stop(reportOn(FILES));
    expect(sendBack.includes('has 1 new failure: is one')).toBe(verdict === 'refuted');
    if (sendBack) await worker.stop(reportOn(FILES));
    expect(await box.log()).toMatchObject([{ verdict }]);
  });

  it("that can't run, before or after, leaves the work unverified and is not sent round again", async () => {
    const { box, host } = await setUp('no-such-program');
    const worker = await host.dispatch(GUARDED);
    worker.edit(renamed);
    await worker.stop(reportOn(FILES));
    expect(await box.log()).toMatchObject([
      { verdict: 'unverified', next: 'none', why: expect.stringContaining('nor could it before') },
    ]);
  });

  it("ends before the host's clock does, whatever the policy allows", async () => {
    const env = { CLAUDE_ASYNC_AGENT_STALL_TIMEOUT_MS: '8000' };
    const { box, host } = await setUp('sleep 600', { seconds: 900, env });
    const worker = await host.dispatch(GUARDED);
    worker.edit(renamed);
    await worker.stop(reportOn(FILES));
    expect((await worker.returned()).told).toMatch(
      /is unverified: the guard `sh guard.sh` gave no answer.*waybill run/,
    );
    expect((await box.waybill(['doctor'])).stdout.replace(/\s+/g, ' ')).toContain(
      'timeoutSeconds is 900, and checks get only 540 s',
    );
  });
});

describe('a command that writes all the same', () => {
  const FIXER = 'echo formatted > notes.md';
  const restores = /notes\.md changed while Waybill ran `sh guard.sh`; `waybill undo (\w+)` restores that/;

  async function expectRestorable(box, ...texts) {
    for (const text of texts) expect(text).toMatch(restores);
    expect(box.read('notes.md')).toBe('formatted\n');
    expect(await box.waybill(['undo', restores.exec(texts[0])[1]])).toMatchObject({ code: 0 });
    expect(box.read('notes.md')).toBe('My own words.');
  }

  it('as a guard has its files named, and undo leaves the work', async () => {
    const { box, host } = await setUp(FIXER, { files: { 'notes.md': 'Old.' } });
    box.write({ 'notes.md': 'My own words.' });
    const worker = await host.dispatch(GUARDED);
    expect(box.read('notes.md')).toBe('My own words.');
    worker.edit(renamed);
    await worker.stop(reportOn(FILES));
    const { told, shown } = await worker.returned();
    await expectRestorable(box, told, shown);
    expect(box.read(FILES[0])).toContain('newName');
  });

  it.each([1, 0])('as a check that exits %i at the gate has them named too', async (code) => {
    const { box, host } = await setUp(`${FIXER}; exit ${code}`);
    box.write({ 'notes.md': 'My own words.' });
    const { shown, decision } = await host.dispatch(block('step: Fix.\noutput: Code.\ncheck: sh guard.sh'));
    expect(decision).toBe(code === 0 ? 'deny' : undefined);
    await expectRestorable(box, shown);
  });

  it('is not blamed for what the controller edits meanwhile', async () => {
    const { box, host } = await setUp('sh "$HOME/controller.sh"');
    const call = { type: 'tool_use', id: 't', name: 'Write', input: { file_path: join(box.project, 'plan.md') } };
    const line = JSON.stringify({
      type: 'assistant',
      timestamp: '2999-01-01T00:00:00Z',
      message: { id: 'm', content: [call] },
    });
    box.write({ [join(box.home, 'controller.sh')]: `echo '${line}' >> '${host.transcript}'; echo plan > plan.md` });
    const worker = await host.dispatch(GUARDED);
    worker.edit(renamed);
    await worker.stop(reportOn(FILES));
    expect(box.read('plan.md')).toBe('plan\n');
    expect((await worker.returned()).stdout).toMatch(/^(?!.*plan\.md).*is accepted/);
  });
});
