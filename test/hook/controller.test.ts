import { appendFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { installedProject } from '../support/claude-project.js';
import { playHost } from '../support/hook-events.js';
import { callHook, hereOrSpawned } from '../support/in-process.js';
import { checkout } from '../support/scratch.js';

const rules = (...each) => `controller:\n  rules:\n${each.map((rule) => `    - { ${rule} }`).join('\n')}`;
const DENY = "id: by-hand, when: 'controller.repeats >= 3', deny: Hand it out.";
const sed = (number) => ({ command: `sed -i s/oldName/newName/ src/f${number}.js` });

/** A controller whose log is written as Claude Code writes it. */
async function controllerUnder(policy) {
  const box = await installedProject({ policy, git: false });
  const host = playHost(box);
  let [serial, turn] = [0, 'first'];
  const log = (record) =>
    appendFileSync(
      host.transcript,
      `${JSON.stringify({ sessionId: 'session-1', cwd: box.project, timestamp: new Date(), ...record })}\n`,
    );
  const prompt = (id) => {
    turn = id;
    log({ type: 'user', promptId: id, message: { content: 'Go.' } });
  };
  const fire = async (fields) => {
    const input = host.payload('PreToolUse', { prompt_id: turn, ...fields });
    const here = () => callHook(join(checkout, 'dist/hook.controller.cjs'), { host: 'claude-code', input });
    return host.read(
      await hereOrSpawned({ env: box.env, cwd: box.project }, here, () => host.start('controller', input)),
    );
  };
  /** Logs one response, and returns its calls. */
  const logged = (inputs, { name = 'Bash', usage = { input_tokens: 100 }, model = 'claude-opus-4-8' } = {}) => {
    const content = inputs.map((input) => ({ type: 'tool_use', id: `toolu_${++serial}`, name, input }));
    for (const block of content)
      log({ type: 'assistant', message: { id: `msg_${serial}`, model, content: [block], usage } });
    return content.map(({ id, input }) => ({ tool_name: name, tool_use_id: id, tool_input: input }));
  };
  async function respond(inputs, options = {}) {
    const answers = [];
    for (const call of logged(inputs, options)) answers.push(await fire({ ...call, ...options.event }));
    return answers;
  }
  prompt(turn);
  return {
    box,
    host,
    log,
    prompt,
    fire,
    logged,
    respond,
    call: async (input, more) => (await respond([input], more))[0],
  };
}

it('denies three responses in a turn, with all their calls, and then gives way until the next turn', async () => {
  const { call, respond, prompt } = await controllerUnder(rules(DENY));
  const batch = await respond([1, 2, 3, 4, 5, 6, 7].map(sed));
  expect(batch.map(({ decision }) => decision)).toEqual([undefined, undefined, ...Array(5).fill('deny')]);
  expect(batch[2].denial).toContain("```waybill\nitems: ['src/*.js', '!src/f1.js', '!src/f2.js']");
  expect(batch.flatMap(({ shown }) => shown ?? [])).toEqual([
    "Waybill: rule by-hand denied the controller's Bash call (sed -i s/oldName/newName/ src/f3.js).",
  ]);
  expect((await call({ command: 'npm test' })).stdout).toBe('');
  expect((await call(sed(3))).decision).toBe('deny');
  expect((await call(sed(8))).denial).toContain("'!src/f2.js']");
  expect(await call(sed(3))).toMatchObject({ decision: undefined, shown: expect.stringContaining('gives way') });
  expect((await call(sed(4))).stdout).toBe('');

  prompt('second');
  expect((await respond([5, 6, 7].map(sed))).map(({ decision }) => decision)).toEqual([undefined, undefined, 'deny']);
});

it('tells once in a conversation, even when hooks race, and then lets later rules speak', async () => {
  const { fire, logged, call, prompt } = await controllerUnder(
    rules('id: hint, tell: Mind the cost.', `id: web, when: 'controller.tool == "WebFetch"', ask: Fetch it?`),
  );
  const answers = await Promise.all(logged([1, 2, 3].map(sed)).map(fire));
  expect(answers.flatMap(({ told }) => told ?? [])).toEqual(['Waybill (rule hint): Mind the cost.']);
  expect(answers.map(({ decision }) => decision)).toEqual([undefined, undefined, undefined]);
  prompt('second');
  expect((await call(sed(4))).stdout).toBe('');
  expect((await call({}, { name: 'WebFetch' })).decision).toBe('ask');
});

it('never catches a worker or the ways to hand work out, and changes nothing in observe mode', async () => {
  const { call } = await controllerUnder(rules('id: all, deny: No.'));
  expect((await call(sed(1), { event: { agent_id: 'a1' } })).stdout).toBe('');
  for (const name of ['Agent', 'mcp__waybill__run', 'mcp__plugin_waybill_waybill__run'])
    expect((await call({}, { name })).stdout).toBe('');
  expect((await call({ command: 'waybill run job.yaml' })).stdout).toBe('');
  expect((await call(sed(1), { event: { agent_type: 'main-persona' } })).decision).toBe('deny');
  const observed = await controllerUnder(`mode: observe\n${rules('id: all, deny: No.')}`);
  expect((await observed.call(sed(1))).stdout).toBe('');
});

it("knows the context and the turn's cost, counting each response once", async () => {
  const { call, respond, prompt, log, fire } = await controllerUnder(
    rules(
      "id: dear, when: 'controller.turnUsd > 1.19 && controller.turnUsd < 1.21', ask: Dear.",
      "id: full, when: 'controller.contextTokens == 150000', ask: Full.",
      "id: free, when: 'controller.turnUsd == 0.0', ask: Free.",
    ),
  );
  const asked = ({ stdout }) => /rule (\w+)/.exec(stdout)?.[1];
  // At $5 a million, each costs 40 cents.
  const usage = { input_tokens: 80_000 };
  expect((await respond([1, 2, 3].map(sed), { usage })).map(asked)).toEqual([undefined, undefined, undefined]);
  expect(asked(await call(sed(4), { usage }))).toBeUndefined();
  expect(asked(await call(sed(5), { usage }))).toBe('dear');
  prompt('second');
  expect(asked(await call(sed(6), { usage: { input_tokens: 1000, cache_read_input_tokens: 149_000 } }))).toBe('full');
  log({ type: 'system', subtype: 'compact_boundary' });
  expect(asked(await fire({ tool_name: 'Bash', tool_input: sed(7) }))).toBeUndefined();
  prompt('third');
  const unpriced = await call(sed(8), { usage, model: 'unpriced' });
  expect(unpriced).toMatchObject({ decision: undefined, shown: expect.stringContaining('has no price') });
});

it('lets the call go and says so when it fails, and keeps no command once the conversation ends', async () => {
  const { box, host, call } = await controllerUnder(`onError: deny\n${rules(DENY)}`);
  expect(host.read(await host.start('controller', '{'))).toMatchObject({
    decision: undefined,
    shown: expect.stringContaining('met no controller rule'),
  });
  const folder = join(box.state, 'conversations');
  const kept = () => readdirSync(folder, { recursive: true }).filter((name) => name.includes('turn-'));
  await call(sed(1));
  expect(kept()).toHaveLength(1);
  await host.fire('SessionEnd');
  expect(kept()).toEqual([]);
});

it('has hooks only while the policy has such rules, and `trust` and `doctor` say when they are missing', async () => {
  const box = await installedProject({ git: false });
  const groups = () =>
    JSON.parse(readFileSync(join(box.project, '.claude/settings.local.json'), 'utf8')).hooks.PreToolUse;
  const onBash = () => groups().filter(({ matcher }) => new RegExp(matcher).test('Bash'));
  const trust = async (policy) => {
    box.write({ 'waybill.yaml': `version: 1\nonError: deny\n${policy}` });
    return (await box.waybill(['trust', '--yes'])).stderr;
  };
  const found = async () =>
    (await box.waybill(['doctor', '--json']))
      .json()
      .findings.filter(({ message }) => /controller\.rules/.test(message));
  expect(onBash()).toEqual([]);
  expect(await trust(rules(DENY))).toContain('missing in Claude Code, so those rules do not act. Run `waybill init`.');
  expect(await found()).toMatchObject([{ status: 'problem' }]);

  await box.waybill(['init']);
  expect(onBash()).toHaveLength(1);
  expect(onBash()[0].hooks[0].onFailure).toBeUndefined();
  expect(new RegExp(onBash()[0].matcher).test('Agent')).toBe(false);
  expect(await found()).toEqual([]);

  expect(await trust('')).toContain('that no rule under controller.rules needs');
  await box.waybill(['init']);
  expect(onBash()).toEqual([]);
});

it('`policy replay` counts the firings that the hook gave', async () => {
  const { box, respond, prompt } = await controllerUnder(
    rules(DENY, "id: idle, when: 'controller.reads > 9', tell: No."),
  );
  const answers = [];
  for (const number of [1, 2, 3, 4, 5, 6, 7]) answers.push(...(await respond([sed(number)])));
  prompt('second');
  answers.push(...(await respond([1, 2, 3, 4].map(sed))));
  expect(answers.filter(({ denial }) => denial)).toHaveLength(5);
  const replay = async (...flags) => (await box.waybill(['policy', 'replay', '--json', ...flags])).json().controller;
  expect(await replay()).toMatchObject({
    calls: 11,
    turns: 2,
    byRule: [
      { rule: 'by-hand', count: 5, turns: 2, conversations: 1 },
      { rule: 'idle', count: 0 },
    ],
  });
  expect((await replay('--project', 'elsewhere')).calls).toBe(0);
  expect(await replay('--preset', 'default')).toBeNull();
  expect((await box.waybill(['policy', 'replay'])).stdout).toMatch(/by-hand +deny +5 +2 +1/);
});
