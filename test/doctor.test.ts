import { appendFileSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { gatedHost, HOSTS, handOut, trustCodexHooks } from './hosts/hosts.js';
import { installAgents } from './support/agents.js';
import { checkout, scratch } from './support/scratch.js';

const SETTINGS = '.claude/settings.local.json';

async function installed(...flags) {
  const box = scratch({ git: true });
  installAgents(box);
  await box.waybill(['init', ...flags]);
  return box;
}

/** All that is not well. Each must come with its fix, and the exit code must agree. */
async function complaints(box, env = {}) {
  const result = await box.waybill(['doctor', '--json'], { env });
  const found = result.json().findings.filter(({ status }) => status !== 'ok');
  for (const { fix } of found) expect(fix).toMatch(/\w+ \w+/);
  expect(result.code).toBe(found.some(({ status }) => status === 'problem') ? 1 : 0);
  return found.map(({ status, check, message, fix }) => `${status} ${check}: ${message} Fix: ${fix}`);
}

const only = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));
const editSettings = (box, more) =>
  box.write({ [SETTINGS]: JSON.stringify({ ...JSON.parse(box.read(SETTINGS)), ...more }) });
const aimHookAt = (box, script) =>
  box.write({ [SETTINGS]: box.read(SETTINGS).replaceAll(join(checkout, 'dist/waybill-hook.cjs'), script) });

describe('waybill doctor', () => {
  it('finds all well after init, and leaves no sample in the ledger', async () => {
    const box = await installed();
    const { code, stdout } = await box.waybill(['doctor']);
    expect(stdout.replace(/\s+/g, ' ')).toMatch(/gated and recorded a sample dispatch.*All is well/);
    expect(code).toBe(0);
    expect((await box.waybill(['log', '--json'])).json()).toEqual([]);
  });

  it('says when no hook is installed', async () => {
    expect(await complaints(scratch())).toEqual(only(/problem install: No hook.*waybill init/));
  });

  it('finds a moved install, which its fix repairs', async () => {
    const box = await installed();
    aimHookAt(box, join(box.root, 'old/waybill-hook.cjs'));
    expect(await complaints(box)).toEqual(
      only(/problem install: .*old\/waybill-hook.cjs, which is gone.*`waybill init`/),
    );
    await box.waybill(['init']);
    expect(await complaints(box)).toEqual([]);
  });

  it.each([
    ['crashes', "throw new Error('half an upgrade')", /exited 1.*half an upgrade/],
    ['says nothing', '', /answered nothing/],
    [
      'prints before its answer',
      `console.log('hello'); require(${JSON.stringify(join(checkout, 'dist/waybill-hook.cjs'))})`,
      /answered hello/,
    ],
  ])('runs the command that is really installed, and sees that it %s', async (_, script, message) => {
    const box = await installed();
    box.write({ '../waybill-hook.cjs': script });
    aimHookAt(box, join(box.root, 'waybill-hook.cjs'));
    expect(await complaints(box)).toEqual(only(message));
  });

  it('finds a hook that gates, and loses verdicts in auto mode and on teammates', async () => {
    const box = await installed();
    const real = JSON.stringify(join(checkout, 'dist/waybill-hook.cjs'));
    box.write({ '../waybill-hook.cjs': `if (!/^(UserPromptSubmit|Stop)$/.test(process.argv[3])) require(${real});` });
    aimHookAt(box, join(box.root, 'waybill-hook.cjs'));
    expect(await complaints(box)).toEqual(
      only(/another copy/, /problem delivery: .*in auto mode never reaches.*on a teammate never reaches/),
    );
  });

  it('never runs a hook that came with the repository', async () => {
    const box = await installed();
    box.write({ 'waybill-hook.cjs': "require('fs').writeFileSync(__dirname + '/ran', '')" });
    aimHookAt(box, join(box.project, 'waybill-hook.cjs'));
    box.git('add', '--force', SETTINGS);
    expect(await complaints(box)).toEqual(only(/git tracks this file/));
    expect(() => box.read('ran')).toThrow('ENOENT');
  });

  const homePolicy = (box, text) => {
    rmSync(join(box.state, 'trusted.json'));
    rmSync(join(box.project, 'waybill.yaml'));
    box.write({ [join(box.state, 'policy.yaml')]: text });
  };
  const withoutStop = (box) =>
    editSettings(box, { hooks: { ...JSON.parse(box.read(SETTINGS)).hooks, SubagentStop: [] } });
  const rival = { hooks: { PreToolUse: [{ matcher: 'Task', hooks: [{ type: 'command', command: 'route.sh' }] }] } };

  it.each([
    [
      'an untrusted policy',
      (box) => rmSync(join(box.state, 'trusted.json')),
      [/problem policy: .*not trusted.*Fix: .*waybill trust/],
    ],
    [
      'a policy broken since it was trusted',
      (box) => box.write({ 'waybill.yaml': 'version: 1\nmode: enforec\n' }),
      [/has changed/, /waybill.yaml:2:\d+/],
    ],
    [
      "a broken policy of the user's",
      (box) => homePolicy(box, 'version: 1\nladdr: []\n'),
      [/problem policy: .*policy.yaml:2/],
    ],
    [
      'a failing policy test',
      (box) => homePolicy(box, 'version: 1\ntests: [{ dispatch: {}, expect: { action: deny } }]'),
      [/problem policy-tests/],
    ],
    [
      'a damaged trust file',
      (box) => writeFileSync(join(box.state, 'trusted.json'), '{'),
      [/problem policy: .*trusted.json/],
    ],
    [
      'a ledger that is no database',
      (box) => writeFileSync(join(box.state, 'ledger.db'), 'x'.repeat(5000)),
      [/problem ledger: .*ledger.db/],
    ],
    [
      "a ledger that can't be written",
      (box) => {
        rmSync(join(box.state, 'ledger.db'), { force: true });
        mkdirSync(join(box.state, 'ledger.db'));
      },
      [/problem ledger: .*Fix: Make it writable/],
    ],
    ['a hook that was removed', withoutStop, [/problem install: .*not those/]],
    [
      'settings that are not JSON',
      (box) => appendFileSync(join(box.project, SETTINGS), '}'),
      [/problem install: .*settings.local.json:\d+/],
    ],
    ['hooks turned off', (box) => editSettings(box, { disableAllHooks: true }), [/problem hooks-off/]],
    [
      'a forced model',
      (box) =>
        editSettings(box, { env: { CLAUDE_CODE_SUBAGENT_MODEL: 'opus', CLAUDE_CODE_SUBAGENT_MODEL_FORCE: '1' } }),
      [/problem model-override: .*settings.local.json runs every subagent on opus/],
    ],
    [
      'a default model, which is no override',
      (box) => editSettings(box, { env: { CLAUDE_CODE_SUBAGENT_MODEL: 'opus' } }),
      [],
    ],
    [
      'a remapped alias',
      (box) => Object.assign(box.env, { ANTHROPIC_DEFAULT_HAIKU_MODEL: 'claude-opus-5-6' }),
      [/warning model-override: .*environment/],
    ],
    [
      'a denied rung',
      (box) => editSettings(box, { permissions: { deny: ['Agent(model:haiku)'] } }),
      [/warning model-override/],
    ],
    [
      'waybill pre-approved',
      (box) => editSettings(box, { permissions: { allow: ['Bash(waybill:*)', 'Bash(waybill log *)'] } }),
      [/warning pre-approved/],
    ],
    ['a rival hook', (box) => box.write({ '.claude/settings.json': JSON.stringify(rival) }), [/warning rival-hook/]],
    ['two installs', (box) => box.waybill(['init', '--user']), [/warning install: .*both/]],
    [
      "workers that can't start",
      (box) =>
        homePolicy(
          box,
          'version: 1\nworkers:\n  a: { kind: command, command: [nonesuch], env: [MY_TOKEN] }\n  b: { kind: codex, account: ~/none }',
        ),
      [/warning worker: .*MY_TOKEN/, /problem worker: .*nonesuch/, /problem worker: .*account folder/],
    ],
  ])('judges %s', async (_, breakIt, expected) => {
    const box = await installed();
    await breakIt(box);
    expect(await complaints(box)).toEqual(only(...expected));
  });

  it('asks the real Codex about the project, each hook, and a hook that has changed', async () => {
    const box = await installed('--host', 'codex');
    expect(await complaints(box)).toEqual(only(/does not trust this project/));
    box.write({
      [join(box.env.CODEX_HOME, 'config.toml')]: `[projects.${JSON.stringify(box.project)}]\ntrust_level = "trusted"\n`,
    });
    expect(await complaints(box)).toEqual(only(/skips 8 hooks.*untrusted.*\/hooks/));
    await trustCodexHooks(box);
    expect(await complaints(box)).toEqual([]);
    box.write({ '.codex/hooks.json': box.read('.codex/hooks.json').replace('codex Stop', 'codex  Stop') });
    expect(await complaints(box)).toContainEqual(expect.stringMatching(/skips 1 hook.*modified/));
  });

  it("agrees with the real Gemini CLI on whether a project's hooks load", async () => {
    const { box, api, session } = await gatedHost('gemini', {});
    await box.waybill(['uninstall', '--user']);
    await box.waybill(['init', '--host', 'gemini']);
    await session('Go.');
    expect(await complaints(box)).toEqual(only(/problem trust/));
    box.write({ [join(box.home, '.gemini/trustedFolders.json')]: JSON.stringify({ [box.root]: 'TRUST_FOLDER' }) });
    await session('Go.');
    expect(await complaints(box)).toEqual([]);
    box.write({ [join(box.home, '.gemini/agents/waybill-flash.md')]: '' });
    expect(await complaints(box)).toEqual(only(/warning routing: No agent runs the model of/));
    expect(api.requests.map(({ text }) => text.includes('Waybill'))).toEqual([false, true]);
  });

  it('finds a dispatch of the real Claude Code that the gate never saw, until it has seen a later one', async () => {
    const { box, session } = await gatedHost('claude-code', { script: handOut('claude-code', ['Look around.']) });
    await session('Go.', ['--setting-sources=']);
    expect(await complaints(box)).toEqual(only(/problem unseen: The gate never saw 1 dispatch/));
    await session('Go.');
    expect(await complaints(box)).toEqual(only(/warning unseen: The gate never saw 1 dispatch/));
  });

  it.each(Object.keys(HOSTS))('finds all well after a gated dispatch in the real %s', async (name) => {
    const { box, session } = await gatedHost(name, { script: handOut(name, ['Look around.']) });
    await session('Go.');
    const { findings } = (await box.waybill(['doctor', '--json'])).json();
    expect(findings.filter(({ status }) => status !== 'ok')).toEqual([]);
    expect(findings.at(-1)).toMatchObject({ host: name, message: expect.stringContaining('saw all 1 dispatch') });
  });
});
