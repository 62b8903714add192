import { appendFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { inTurn } from '../support/scripted-api.js';
import {
  CIPHERTEXT,
  collaborate,
  contractFolderIn,
  controlling,
  fenced,
  gatedHost,
  HOSTS,
  handOut,
  renamer,
  renaming,
  withOldName,
} from './hosts.js';

const calls = (...tools) => ({ tools });
const wait = calls(collaborate('wait_agent', { timeout_ms: 10_000 }));
const slowly = (text) => ({ text, delayMs: 500 });

describe('Codex as a host', () => {
  it('applies only the rules that need no text to an encrypted brief, and passes it on untouched', async () => {
    const rules = [
      { id: 'needs-a-contract', when: 'dispatch.class == "unstated"', deny: 'Write a contract.' },
      { id: 'unnamed-goes-cheap', when: '!dispatch.modelNamed', atMost: 'cheap' },
    ];
    const { session, recorded, workerRequests } = await gatedHost('codex', {
      policy: { rules },
      script: handOut('codex', [CIPHERTEXT]),
    });
    await session('Go.');
    expect(workerRequests()).toMatchObject([{ model: 'gpt-6-luna', text: expect.stringContaining(CIPHERTEXT) }]);
    const [{ rule, gaps }] = recorded();
    expect(rule).toBe('unnamed-goes-cheap');
    expect(gaps.join()).toMatch(/brief could not be read.*needs-a-contract/);
  });

  it('answers `allow` with a rewritten spawn and with nothing else', async () => {
    const rules = [{ id: 'cheap', when: 'dispatch.prompt == "simple"', atMost: 'cheap' }];
    const { box } = await gatedHost('codex', { policy: { rules }, trusted: false });
    const [{ command }] = JSON.parse(box.read(`${box.env.CODEX_HOME}/hooks.json`)).hooks.PreToolUse[0].hooks;
    const fire = async (tool_name, message) => {
      const payload = {
        hook_event_name: 'PreToolUse',
        session_id: 's',
        cwd: box.project,
        model: 'gpt-6.3-astra',
        tool_name,
        tool_use_id: message,
      };
      return (await box.exec(['sh', '-c', command], { input: JSON.stringify({ ...payload, tool_input: { message } }) }))
        .stdout;
    };
    expect(JSON.parse(await fire('spawn_agent', 'simple')).hookSpecificOutput).toMatchObject({
      permissionDecision: 'allow',
      updatedInput: { message: 'simple', model: 'gpt-6-luna' },
    });
    expect(await fire('spawn_agent', 'hard')).toBe('');
    expect(await fire('collaborationfollowup_task', 'simple')).toBe('');
  });

  it('judges a woken child again, as an attempt of the same dispatch', async () => {
    const controller = inTurn(
      calls(collaborate('spawn_agent', { task_name: 'review', message: 'Review it.' })),
      wait,
      calls(collaborate('followup_task', { target: 'review', message: 'Look again.' })),
      wait,
      'Finished.',
    );
    const script = (request) =>
      request.agentId ? slowly(request.latest.includes('again') ? 'See a.ts:1.' : 'See a.ts:90.') : controller(request);
    const { session, recorded } = await gatedHost('codex', { script, files: { 'a.ts': 'one line\n' } });
    await session('Go.');
    const attempts = [
      { reason: 'first', verdict: 'refuted' },
      { reason: 'resume', verdict: 'unverified', report: 'See a.ts:1.' },
    ];
    expect(recorded()).toMatchObject([{ verdict: 'unverified', attempts }]);
  });

  it('caps the depth of nested children', async () => {
    const script = handOut(
      'codex',
      ['Outer.'],
      inTurn(calls(HOSTS.codex.dispatch('Inner.')), { text: 'Did it myself.' }),
    );
    const { session, recorded } = await gatedHost('codex', { policy: { limits: { depth: 1 } }, script });
    await session('Go.');
    expect(recorded()).toMatchObject([
      { depth: 1, verdict: 'unverified' },
      { depth: 2, verdict: 'denied' },
    ]);
  });

  it('follows a child of the older agent tools', async () => {
    const older = (name, input) => calls({ name, namespace: 'multi_agent_v1', input });
    const controller = inTurn(
      older('spawn_agent', { message: 'Review it.' }),
      ({ toolResults }) =>
        older('wait_agent', { targets: [JSON.parse(toolResults[0].text).agent_id], timeout_ms: 10_000 }),
      'Finished.',
    );
    const script = (request) => (request.agentId ? 'See a.ts:90.' : controller(request));
    const { session, recorded, controllerRead } = await gatedHost('codex', { script, files: { 'a.ts': 'one line\n' } });
    await session('Go.', ['--model', 'gpt-5.6-luna']);
    expect(recorded()).toMatchObject([{ gated: true, verdict: 'refuted', modelRan: 'gpt-5.6-luna' }]);
    expect(controllerRead()).toContain('is refuted');
  });

  it.each([
    ['its config', 'gpt-6-luna'],
    ['a flag', 'gpt-6-luna'],
    ['its config', 'gpt-5.5'],
  ])('never lets `atMost` raise the `default_subagent_model` that %s sets to %s', async (way, model) => {
    const { box, session, workerRequests } = await gatedHost('codex', {
      policy: { rules: [{ id: 'capped', when: 'true', atMost: 'dear' }] },
      script: handOut('codex', [CIPHERTEXT]),
    });
    const setting = `default_subagent_model="${model}"`;
    if (way === 'its config') appendFileSync(join(box.env.CODEX_HOME, 'config.toml'), `\n[agents]\n${setting}\n`);
    await session('Go.', way === 'a flag' ? ['-c', `agents.${setting}`] : []);
    expect(workerRequests()).toMatchObject([{ model }]);
  });

  it('denies a broken contract file, and takes it once mended, for a child that forks the conversation', async () => {
    const { create, writes } = HOSTS.codex;
    const save = (text) => (request) => calls(create(`${contractFolderIn(request)}/rename.yml`, text));
    const spawn = calls(collaborate('spawn_agent', { task_name: 'rename', message: CIPHERTEXT }));
    const controller = controlling('codex', [save('items: [a.js]'), spawn, save(fenced(renaming('[a.js]'))), spawn]);
    const honest = renamer('codex', (items) => items);
    let turn = 0;
    const script = (request) =>
      request.agentId ? honest({ ...request, prompt: request.text, turn: turn++ }) : controller(request);
    const { api, session, recorded, controllerRead } = await gatedHost('codex', {
      policy: null,
      files: withOldName('a.js'),
      script,
    });
    await session('Go.', writes);
    const folder = contractFolderIn(api.requests[0]);
    expect(controllerRead()).toContain('`step` is missing');
    expect(recorded()).toMatchObject([{ rule: 'broken-contract' }, { verdict: 'accepted', modelRan: 'gpt-6-luna' }]);
    expect(existsSync(folder)).toBe(false);
  });
});
