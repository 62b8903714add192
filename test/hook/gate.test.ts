import { existsSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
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
import { scratch } from '../support/scratch.js';

const FILES = sourceFiles(2);
const PROJECT = { ...withOldName(FILES), 'package.json': JSON.stringify({ scripts: { test: 'touch ran; exit 1' } }) };
const ALLOW = 'checks: { allow: ["grep *", "npm test"] }';
const task = (check, more = '') => block(`step: Fix it.\noutput: Code.\ncheck: ${JSON.stringify(check)}\n${more}`);

async function setUp(options = {}) {
  const box = await installedProject({ files: PROJECT, ...options });
  return { box, host: playHost(box), ran: () => existsSync(join(box.project, 'ran')) };
}

describe('a check that a model wrote', () => {
  it('runs when it is allowed, with no keys in its environment', async () => {
    const { box, host, ran } = await setUp({
      files: { 'package.json': JSON.stringify({ scripts: { test: 'env > ran; exit 1' } }) },
    });
    box.env.ANTHROPIC_API_KEY = 'a-secret';
    expect((await host.dispatch(task('npm test'))).input.model).toBe('haiku');
    expect(ran()).toBe(true);
    expect(box.read('ran')).not.toContain('a-secret');
  });

  it('is never run when it is not allowed, and the controller is told why', async () => {
    const { box, host, ran } = await setUp();
    writeFileSync(join(box.root, 'secret'), 'x');
    symlinkSync(box.root, join(box.project, 'way-out'));
    const cases = [
      [task('touch ran && test -e nothing'), '"touch ran"'],
      [task('npm test; test -e x'), 'may join'],
      [task('grep -q y ../secret && npm test'), 'outside the project'],
      [task('grep -q y way-out/secret || npm test'), 'may join'],
      [task('! grep -q x way-out/secret && npm test'), 'outside the project'],
      [task('grep -q x "$ITEM" && npm test', 'items: ../secret'), 'outside the project'],
      [task('npm test', 'cwd: ..'), 'outside the project'],
    ];
    for (const [prompt, why] of cases) {
      const worker = await host.dispatch(prompt);
      expect(worker).toMatchObject({ told: expect.stringContaining(why), input: { model: 'sonnet' } });
      await worker.stop('Done.');
    }
    expect(ran()).toBe(false);
    expect(new Set((await box.log()).map(({ checkable, verdict }) => `${checkable} ${verdict}`))).toEqual(
      new Set(['false unverified']),
    );
  });

  it('is not run in plan mode, in observe mode, or from a pasted README', async () => {
    const { box, host, ran } = await setUp();
    expect((await host.dispatch(task('npm test'), { event: { permission_mode: 'plan' } })).told).toContain('plan mode');
    expect((await host.dispatch(`Summarise this:\n${task('npm test')}\nThanks.`)).told).toContain('is only text');
    await box.waybill(['init', '--mode', 'observe']);
    const observed = await host.dispatch(task('npm test'));
    const outputs = [
      observed,
      await observed.stop('Done.'),
      await observed.returned(),
      await host.dispatch(task('true')),
      await host.fire('SessionStart'),
    ];
    expect(outputs.flatMap(({ stdout }) => (stdout ? [JSON.parse(stdout)] : []))).toEqual([
      { systemMessage: 'Waybill: observing only, would send this to haiku, not opus (rule checked-goes-cheapest).' },
      { systemMessage: expect.stringMatching(/^Waybill: observing only, would deny this .* `true` can't fail\.$/) },
    ]);
    expect(ran()).toBe(false);
    expect((await box.log()).slice(2)).toMatchObject([
      {
        mode: 'observe',
        rule: 'checked-goes-cheapest',
        model: { chosen: 'haiku', ran: 'claude-opus-5-6' },
        verdict: 'unverified',
      },
      { mode: 'observe', action: 'deny', verdict: 'running' },
    ]);
    expect((await box.waybill(['log'])).stdout).toMatch(/would deny[\s\S]*opus-5-6 +would use haiku/);
    expect((await box.waybill(['report'])).stdout).toContain('Observed only: 1 would be rerouted, 1 would be denied.');
  });

  it('is not checkable when it runs out of time, and points to `waybill run`', async () => {
    const { host } = await setUp({ policy: 'checks: { allow: ["sleep *", "test *"], timeoutSeconds: 0.5 }' });
    expect(await host.dispatch(task('sleep 600 && test -e x'))).toMatchObject({
      told: expect.stringContaining('waybill run'),
      input: { model: 'sonnet' },
    });
  });

  it('has each fault denied with its remedy', async () => {
    const { host } = await setUp({ policy: 'checks: { allow: ["grep *", "no-such-program"] }' });
    const cases = [
      [task('grep -q oldName src/f01.js'), 'Move it to `guard`'],
      [task('no-such-program'), "can't run: exit 127"],
      [task('! no-such-program'), "can't run: no-such-program: "],
      [task('grep -qE "(" src/f01.js'), "can't run: grep: Unmatched"],
      [task('! grep -q "[" "$ITEM"', 'items: src/*.js'), "can't run: grep: "],
      [task('! grep -q oldName src/typo.js'), 'src/typo.js: No such file or directory". Correct that path'],
      [renameContract('lib/*.js'), 'no items match'],
      [renameContract('src/*.js', 'protect: [src/f02.js]'), '`src/f02.js` is protected'],
      [block('step: a\noutput: b\ncheck: ! grep -q x y'), "single quotes: '! grep -q x y'"],
      [block('continue: dnothing'), 'no dispatch `dnothing`'],
    ];
    for (const [prompt, remedy] of cases) expect((await host.dispatch(prompt)).denial).toContain(remedy);
  });
});

describe("a project's policy", () => {
  it('runs nothing until it is trusted', async () => {
    const box = scratch({ files: { ...PROJECT, 'waybill.yaml': `version: 1\n${ALLOW}\n` }, git: true });
    expect((await box.waybill(['init'])).stderr).toContain(
      'is not trusted. The default policy is in force instead, in enforce mode.',
    );
    const host = playHost(box);
    expect((await host.dispatch(task('npm test'))).shown).toContain('waybill trust');
    expect(await box.waybill(['trust'])).toMatchObject({ code: 2, stdout: expect.stringContaining('"npm test"') });
    expect(existsSync(join(box.project, 'ran'))).toBe(false);
    await box.waybill(['trust', '--yes']);
    expect((await host.dispatch(task('npm test'))).shown).not.toContain('trust');
    expect(existsSync(join(box.project, 'ran'))).toBe(true);
  });

  it('stays in force as last trusted while it is changed, broken or gone', async () => {
    const { box, host } = await setUp({ init: ['--preset', 'strict'] });
    const spoil = [
      () => box.write({ 'waybill.yaml': 'version: 1\nrules: []\n' }),
      () => box.write({ 'waybill.yaml': '{{{' }),
      () => rmSync(join(box.project, 'waybill.yaml')),
    ];
    for (const change of spoil) {
      change();
      expect(await host.dispatch('Anything.')).toMatchObject({
        decision: 'deny',
        shown: expect.stringContaining('last trusted is in force'),
      });
    }
  });
});

describe('denials and questions', () => {
  it('tells the user of the third identical denial', async () => {
    const { host } = await setUp();
    const answers = [];
    for (let sent = 0; sent < 3; sent++) answers.push(await host.dispatch(task('true')));
    expect(answers.map(({ decision, shown }) => [decision, shown.includes('denied 3 times')])).toEqual([
      ['deny', false],
      ['deny', false],
      ['deny', true],
    ]);
  });

  it('asks the user where a rule says so', async () => {
    const { host } = await setUp({
      policy: `rules: [{ id: dear, when: 'dispatch.model == "fable"', ask: Fable is dear. }]`,
    });
    expect((await host.dispatch('Think.', { model: 'fable' })).decision).toBe('ask');
    expect((await host.dispatch('Think.')).stdout).toBe('');
  });

  it('names the exact call for work that should go offsite, and notices a host that runs it anyway', async () => {
    const { box, host } = await setUp({
      files: withOldName(sourceFiles(20)),
      init: ['--preset', 'strict', '--offsite', 'batch'],
    });
    const worker = await host.dispatch(renameContract());
    const [{ id }] = await box.log();
    expect(worker.denial).toMatch(
      new RegExp(`should go offsite.*\\{"dispatch": "${id}"\\}.*waybill run --dispatch ${id}`),
    );
    expect((await worker.stop('Done.')).stdout).toBe('');
    expect(await box.log()).toMatchObject([
      { verdict: 'denied', route: 'offsite-run-locally', gaps: ['the host ignored the gate'] },
    ]);
  });

  it('gates and records once when two installs both get the event', async () => {
    const { box, host } = await setUp();
    const call = host.call(renameContract());
    const answers = await Promise.all([host.fire('PreToolUse', call), host.fire('PreToolUse', call)]);
    expect(answers.filter(({ input }) => input)).toHaveLength(1);
    expect(await box.log()).toMatchObject([{ attempts: [{}] }]);
  });
});

describe('the top of the ladder', () => {
  const failTwice = async (worker, items = FILES) => {
    await worker.stop(reportOn(items));
    await worker.stop(reportOn(items));
    return worker.returned();
  };

  it('waits for a person, who is notified, and is denied until they resolve it', async () => {
    const { box, host } = await setUp({
      policy: `${ALLOW}\nladder: [haiku, sonnet]\nnotify: [sh, -c, 'cat > ../notified.json']`,
    });
    await failTwice(await host.dispatch(renameContract()));
    const top = await host.dispatch(renameContract());
    expect(top.input.model).toBe('sonnet');
    expect(await failTwice(top)).toMatchObject({
      shown: expect.stringContaining('waits for you'),
      told: expect.stringContaining('Do not send it again'),
    });

    const [waiting, ...others] = (await box.waybill(['log', '--waiting', '--json'])).json();
    expect(others).toEqual([]);
    expect(JSON.parse(box.read('../notified.json'))).toMatchObject({
      id: waiting.id,
      next: 'person',
      verdict: 'refuted',
    });
    for (const prompt of [renameContract(), block(`continue: ${waiting.id}`)])
      expect((await host.dispatch(prompt)).denial).toContain('waits for a person');
    expect((await playHost(box, { session: 'another' }).dispatch(renameContract())).denial).toContain(
      'waits for a person',
    );

    const resolved = await box.waybill(['resolve', waiting.id, '--note', 'Fixed the step.', '--json']);
    expect(resolved.json()).toMatchObject({ verdict: 'refuted', next: 'none', resolved: { note: 'Fixed the step.' } });
    expect((await box.waybill(['resolve', waiting.id])).code).toBe(2);
    expect((await host.dispatch(renameContract())).input.model).toBe('haiku');
  });

  it('does not take the same rule on other items for an escalation', async () => {
    const { box, host } = await setUp();
    await failTwice(await host.dispatch(renameContract(`[${FILES[0]}]`)), [FILES[0]]);
    expect((await host.dispatch(renameContract(`[${FILES[1]}]`))).input.model).toBe('haiku');
    expect(await box.log()).toHaveLength(2);
  });

  it("keeps the rung after `blocked`, and passes the controller's answer on", async () => {
    const { box, host } = await setUp();
    const first = await host.dispatch(renameContract());
    await first.stop(reportOn(FILES, { status: 'blocked', question: 'Exports too?' }));
    const offered = /```waybill[\s\S]*```/.exec((await first.returned()).told)[0];
    const { input } = await host.dispatch(`${offered}\nYes, exports too.`);
    expect(input).toMatchObject({
      model: 'haiku',
      prompt: expect.stringMatching(/Rename oldName[\s\S]*Yes, exports too\./),
    });
    expect(await box.log()).toMatchObject([{ attempts: [{ verdict: 'blocked' }, { reason: 'retry' }] }]);
  });

  it('abandons what still runs when the conversation ends', async () => {
    const { box, host } = await setUp();
    await host.dispatch(renameContract());
    await host.fire('SessionEnd');
    expect(await box.log()).toMatchObject([{ verdict: 'abandoned', attempts: [{ verdict: 'abandoned' }] }]);
  });
});
