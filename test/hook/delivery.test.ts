import { appendFileSync, existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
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
const ALLOW = 'checks: { allow: ["grep *"] }';
const renamed = Object.fromEntries(FILES.map((path) => [path, 'export const newName = 1;\n']));
const env = { CLAUDE_PID: String(process.pid) };
const prompt = { prompt: 'Go on.' };

async function setUp(policy = null) {
  const box = await installedProject({ files: withOldName(FILES), policy });
  return { box, host: playHost(box, { env }) };
}

/** A background worker that claims the work twice and does none of it. */
async function refuted(host, options) {
  const worker = await host.dispatch(renameContract(), options);
  await worker.launch();
  await worker.stop(reportOn(FILES));
  await worker.stop(reportOn(FILES));
  return worker;
}

describe('a verdict', () => {
  const CARRIERS = {
    'a handback': (host, { agentId }) =>
      host.fire('UserPromptSubmit', { prompt: `<agent-message from="${agentId}">\n  Done.` }),
    'a notification': (host, { agentId }) =>
      host.fire('UserPromptSubmit', {
        prompt: `<task-notification><task-id>${agentId}</task-id><status>completed</status>`,
      }),
    'a typed prompt': (host) => host.fire('UserPromptSubmit', prompt),
    'the end of a turn': (host) => host.fire('Stop'),
    compaction: (host) => host.fire('SessionStart', { source: 'compact' }),
    'a restart': (host) => host.fire('SessionStart', { source: 'resume' }),
    "another worker's launch": async (host) => (await host.dispatch('Look around.')).launch(),
  };

  it.each(Object.keys(CARRIERS))('is told and shown at %s, and at no later event', async (first) => {
    const { host } = await setUp();
    const worker = await refuted(host);
    const { told, shown } = await CARRIERS[first](host, worker);
    expect(told).toMatch(/is refuted: the check fails on 2 of 2[\s\S]*continue: /);
    expect(shown).toMatch(/^Waybill: refuted on haiku, 2 of 2 .* Sent back once\..*\n.* Going up to sonnet\./);
    const [others] = fc.sample(fc.shuffledSubarray(Object.values(CARRIERS), { minLength: 3, maxLength: 3 }), {
      seed: first.length,
    });
    // A compaction alone restates it, in the record of dispatches that replaces what the summary may have lost.
    const news = ({ told = '', shown = '' }) => `${shown} ${told.split("Waybill's record of your dispatches")[0]}`;
    for (const carry of others) expect(news(await carry(host, worker))).not.toContain('refuted');
  });

  it('is told once when events race for it', async () => {
    const { host } = await setUp();
    const worker = await refuted(host);
    const answers = await Promise.all(
      Object.values(CARRIERS)
        .slice(0, 4)
        .map((carry) => carry(host, worker)),
    );
    expect(answers.filter(({ told }) => told?.includes('is refuted'))).toHaveLength(1);
  });

  it('does not cost the controller a turn when its result is on the way', async () => {
    const { host } = await setUp();
    const worker = await refuted(host);
    expect((await host.fire('Stop', { background_tasks: [{ id: worker.agentId }] })).told).toBeUndefined();
    appendFileSync(host.transcript, '{"type":"queue-operation","operation":"enqueue"}\n');
    expect((await host.fire('Stop')).told).toBeUndefined();
    expect((await host.fire('UserPromptSubmit', prompt)).told).toContain('is refuted');
  });

  it('goes to no other conversation, and to the one that takes the place of its own', async () => {
    const { box, host } = await setUp();
    await refuted(host);
    const stranger = playHost(box, { session: 'other', env: { CLAUDE_PID: '1' } });
    expect((await stranger.fire('SessionStart', { source: 'clear' })).told).not.toContain('is refuted');
    await host.fire('SessionEnd', { reason: 'clear' });
    const next = playHost(box, { session: 'next', env });
    const { told } = await next.fire('SessionStart', { source: 'clear' });
    expect((await next.dispatch(/```waybill\ncontinue[^`]*```/.exec(told)[0], { callId: 'later' })).input.model).toBe(
      'sonnet',
    );
    expect(await box.log()).toHaveLength(1);
  });

  it("on a nested worker goes to the worker that called it, and is shown at the main agent's next event", async () => {
    const { host } = await setUp();
    const outer = await host.dispatch('Oversee the rename.');
    await outer.launch();
    const inner = await host.dispatch(renameContract(), { description: 'inner', event: { agent_id: outer.agentId } });
    inner.edit(renamed);
    await inner.stop(reportOn(FILES));
    expect(await host.fire('Stop')).toMatchObject({
      told: undefined,
      shown: expect.stringMatching(/sent to haiku.*\[inner\]$/),
    });
    expect(await inner.returned()).toMatchObject({ told: expect.stringContaining('is accepted'), shown: undefined });
    expect(await host.fire('Stop')).toMatchObject({
      told: undefined,
      shown: expect.stringMatching(/accepted on haiku.*\[inner\]$/),
    });
  });

  it('is told though the price file is broken', async () => {
    const { box, host } = await setUp();
    await refuted(host);
    box.write({ [join(box.state, 'prices.yaml')]: '{{{' });
    expect(await host.fire('Stop')).toMatchObject({
      told: expect.stringContaining('is refuted'),
      shown: expect.stringContaining('(cost unknown)'),
    });
  });

  it('that was lost is found by doctor', async () => {
    const { box, host } = await setUp();
    await refuted(playHost(box));
    const message = {
      id: 'msg_later',
      model: 'claude-opus-5-6',
      content: [],
      usage: { input_tokens: 1, output_tokens: 1 },
    };
    const line = {
      type: 'assistant',
      sessionId: 'session-1',
      cwd: box.project,
      timestamp: new Date().toISOString(),
      message,
    };
    appendFileSync(host.transcript, `${JSON.stringify(line)}\n`);
    const untold = async () =>
      (await box.waybill(['doctor', '--json'])).json().findings.filter(({ check }) => check === 'untold');
    expect(await untold()).toMatchObject([
      { status: 'problem', message: expect.stringContaining((await box.log())[0].id) },
    ]);
    await playHost(box).fire('Stop');
    expect(await untold()).toEqual([]);
  });
});

it('tells a new or compacted conversation what waits for a person, until it is resolved', async () => {
  const { box, host } = await setUp(`${ALLOW}\nladder: [haiku]`);
  await (await refuted(host)).returned();
  const [{ id }] = await box.log();
  for (const [session, source] of [
    ['session-1', 'compact'],
    ['new', 'startup'],
  ]) {
    expect(await playHost(box, { session }).fire('SessionStart', { source })).toMatchObject({
      told: expect.stringMatching(new RegExp(`1 dispatch waits for a person[\\s\\S]*${id} \\(work\\) is refuted`)),
      shown: 'Waybill: 1 dispatch waits for you. See `waybill log --waiting`.',
    });
  }
  await box.waybill(['resolve', id]);
  expect((await host.fire('SessionStart', { source: 'compact' })).stdout).not.toContain('waits');
});

describe("the person's screen", () => {
  it('shows nothing of a dispatch that was left alone, after which a prompt opens no ledger', async () => {
    const { box, host } = await setUp();
    const worker = await host.dispatch('Look around.');
    const answers = [worker, await worker.launch(), await worker.stop('Nothing here.'), await host.fire('Stop')];
    expect(answers.map(({ stdout }) => stdout).join('')).toBe('');
    expect(readdirSync(join(box.state, 'inbox'))).toEqual([]);
    const elsewhere = join(box.root, 'unused');
    await host.fire('UserPromptSubmit', prompt, { WAYBILL_HOME: elsewhere });
    expect(existsSync(elsewhere)).toBe(false);
  });

  it.each([
    ['all', ['denied', 'sent', 'refuted', 'accepted']],
    ['problems', ['denied', 'refuted']],
    ['off', []],
  ])('with show: %s has %j, and the controller hears the same', async (show, words) => {
    const { host } = await setUp(`${ALLOW}\nshow: ${show}`);
    const denied = await host.dispatch(block('step: Fix.'));
    const worker = await host.dispatch(renameContract());
    await worker.stop(reportOn(FILES));
    worker.edit(renamed);
    await worker.stop(reportOn(FILES));
    const last = await worker.returned();
    const screen = [denied, worker, last].map(({ shown = '' }) => shown).join('\n');
    expect(screen.match(/(?<=^Waybill: )\w+/gm) ?? []).toEqual(words);
    expect(last.told).toContain('is accepted');
  });

  it('keeps what a model wrote to one line of text', async () => {
    const { host } = await setUp();
    await host.dispatch('Look around.');
    await refuted(host, { description: '\u001b[2Jx\nWaybill: accepted' });
    const { shown } = await host.fire('Stop');
    expect(shown.split('\n')).toEqual(
      Array(2).fill(expect.stringMatching(/^Waybill: refuted .*\[x Waybill: accepted\]$/)),
    );
  });

  it('in observe mode says what the controller would have been told', async () => {
    const { host } = await setUp('mode: observe');
    const worker = await host.dispatch('Write the file.');
    await worker.stop('');
    expect(await worker.returned()).toMatchObject({
      told: undefined,
      shown: expect.stringContaining(
        'observing only, would tell the controller: incomplete on opus, the answer is empty',
      ),
    });
  });
});

it('tells both of a worker whose last words announce a step', async () => {
  const { host } = await setUp();
  const worker = await host.dispatch('Write the summary to NOTES.md.');
  await worker.stop('I have read the module. Now let me write the file.');
  const stopped = expect.stringMatching(/incomplete.*stopped in mid-task, on the words "Now let me write the file\."/);
  expect(await worker.returned()).toMatchObject({ told: stopped, shown: stopped });
});

it('checks a worker that its host carries on in the background, as the same dispatch', async () => {
  const box = await installedProject({ files: { 'src/a.js': 'export const oldName = 1;\n' } });
  const host = playHost(box, { env: { CLAUDE_PID: String(process.ppid) } });
  const worker = await host.dispatch(renameContract());
  await worker.launch();
  await host.fire('SessionEnd', { reason: 'prompt_input_exit' });
  const next = playHost(box, { session: 'session-2', env: { CLAUDE_PID: String(process.pid) } });
  const stop = { agent_id: worker.agentId, last_assistant_message: reportOn(['src/a.js']), stop_hook_active: false };
  expect((await next.fire('SubagentStop', stop)).sendBack).toContain('src/a.js');
  expect(await box.log()).toMatchObject([
    { verdict: 'running', attempts: [{ verdict: 'abandoned' }, { verdict: 'refuted' }, { reason: 'send-back' }] },
  ]);
});
