import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { project, story } from '../run/support.js';
import { useClaudeCode } from '../support/agents.js';
import { itemsGiven, reportOn } from '../support/claude-project.js';
import { playHost } from '../support/hook-events.js';
import { inTurn, scriptedApi } from '../support/scripted-api.js';
import { KINDS, workerOf } from '../workers/kinds.js';
import { collaborate, controlling, fenced, gatedHost, HOSTS, renamer, renaming, withOldName } from './hosts.js';

const BUDGETS = { 1024: 'low', 24576: 'high' };

/** In any of the four protocols. */
function effortOnWire({ body }) {
  const thinking = body.generationConfig?.thinkingConfig;
  const ofGemini = thinking?.thinkingLevel?.toLowerCase() ?? BUDGETS[thinking?.thinkingBudget];
  return body.output_config?.effort ?? body.reasoning?.effort ?? body.reasoning_effort ?? ofGemini;
}
const onWire = (requests) => [...new Set(requests.map((request) => `${request.model} ${effortOnWire(request)}`))];

describe.each([
  ['claude-code', [], { asked: 'medium', chosen: 'low', ran: 'low' }],
  ['codex', ['-c', 'model_reasoning_effort="medium"'], { asked: 'medium', chosen: 'low', ran: 'low' }],
  ['gemini', [], { asked: null, chosen: 'low', ran: null }],
])('the effort preset on the real %s', (name, flags, effort) => {
  it("fails at low effort and passes at high, on the controller's model", async () => {
    const controller = controlling(name, HOSTS[name].contract([renaming('"*.js"')]));
    const worker = renamer(name, (items, request) => (effortOnWire(request) === 'high' ? items : items.slice(0, 1)));
    const script = (request) => (request.agentId ? worker(request) : controller(request));
    const gated = await gatedHost(name, { policy: null, script, files: withOldName('a.js', 'b.js') });
    const { box, api } = gated;
    // A team shares one policy, whichever host it was written for.
    await box.waybill(['init', '--host', 'claude-code', '--user', '--preset', 'effort', '--force']);
    await box.waybill(['init', '--host', name, '--user']);
    expect(await gated.session('Get it done.', [...HOSTS[name].writes, ...flags])).toMatchObject({ code: 0 });

    const { model } = api.requests[0];
    expect(onWire(gated.workerRequests())).toEqual([`${model} low`, `${model} high`]);
    expect(onWire(api.requests.filter(({ agentId }) => !agentId))).toEqual([expect.not.stringContaining('low')]);
    const [dispatch] = (await box.waybill(['log', '--json'])).json();
    expect(dispatch).toMatchObject({ rule: 'checked-goes-low', effort });
    expect(story(dispatch)).toEqual(['low first refuted', 'low send-back refuted', 'high escalation accepted']);
    expect(gated.controllerRead()).not.toContain('the gate chose');
    box.write({ [join(box.state, 'prices.yaml')]: JSON.stringify({ models: { [model]: { input: 1, output: 5 } } }) });
    const [{ rungs }] = (await box.waybill(['savings', '--json'])).json().rules;
    expect(rungs.map((rung) => [rung.effort, rung.passed.count, rung.passed.of])).toEqual([
      ['low', 0, 1],
      ['high', 1, 1],
    ]);
    const { findings } = (await box.waybill(['doctor', '--json'])).json();
    expect(findings.filter(({ status, check }) => status !== 'ok' && check !== 'workers')).toEqual([]);

    if (name !== 'gemini') return;
    await box.waybill(['uninstall', '--host', name, '--user']);
    const agents = join(box.home, '.gemini/agents');
    expect(existsSync(agents) ? readdirSync(agents) : []).toEqual([]);
    expect(box.read(join(box.home, '.gemini/settings.json'))).not.toMatch(/waybill|modelConfigs/);
  });
});

it('gives a Codex spawn an effort that its new model has, and lowers none that it moves up', async () => {
  const spawn = (task_name, message, more) =>
    collaborate('spawn_agent', { task_name, message, fork_turns: 'none', ...more });
  const calls = [spawn('down', 'Look.', { reasoning_effort: 'ultra' }), spawn('up', fenced('review: the design'))];
  const controller = controlling('codex', [{ tools: calls }]);
  const rules = [
    { id: 'up', when: 'dispatch.review', atLeast: 'dear' },
    { id: 'down', when: 'dispatch.effort == "ultra"', atMost: 'cheap' },
  ];
  const script = (request) => (request.agentId ? { text: 'Seen.', delayMs: 500 } : controller(request));
  const { session, workerRequests, recorded } = await gatedHost('codex', { policy: { rules }, script });
  await session('Go.', ['-m', 'gpt-6.2-sol', '-c', 'model_reasoning_effort="xhigh"']);
  expect(onWire(workerRequests()).sort()).toEqual(['gpt-6-luna max', 'gpt-6.3-astra xhigh']);
  const efforts = recorded().map((row) => [row.rule, row.effortAsked, row.effortChosen, row.effortRan].join());
  expect(efforts.sort()).toEqual(['down,ultra,max,max', 'up,xhigh,xhigh,xhigh']);
});

it.each([
  ['CLAUDE_CODE_EFFORT_LEVEL', { env: { CLAUDE_CODE_EFFORT_LEVEL: 'high' } }, 'high'],
  ['Agent(effort:low)', { permissions: { deny: ['Agent(effort:low)'] } }, 'medium'],
])("leaves Claude Code's call alone where %s would undo the move", async (cause, settings, effort) => {
  const policy = {
    ladder: ['low'],
    workers: { low: { kind: 'claude-code', effort: 'low' } },
    rules: [{ id: 'down', atMost: 'low' }],
  };
  const controller = inTurn({ tools: [HOSTS['claude-code'].dispatch('Look.')] }, 'Done.');
  const script = (request) => (request.agentId ? 'Seen.' : controller(request));
  const { session, workerRequests, recorded } = await gatedHost('claude-code', { policy, script });
  await session('Go.', ['--permission-mode', 'default', '--settings', JSON.stringify(settings)]);
  expect(workerRequests().map(effortOnWire)).toEqual([effort]);
  expect(recorded()).toMatchObject([{ effortChosen: null, effortRan: effort, gaps: [expect.stringContaining(cause)] }]);
});

it("changes the model of a workflow's agent, and claims no effort that the host can't set", async () => {
  const workers = {
    low: { kind: 'claude-code', effort: 'low' },
    small: { kind: 'claude-code', model: 'haiku', effort: 'low' },
  };
  const rules = [
    { id: 'small', when: 'dispatch.prompt == "Small."', atMost: 'small' },
    { id: 'low', atMost: 'low' },
  ];
  const box = project({ policy: { ladder: ['low'], workers, rules } });
  const host = playHost(box);
  const inputs = [];
  for (const prompt of ['Small.', 'Low.']) inputs.push((await host.dispatch(prompt, { callId: `wf_${prompt}` })).input);
  expect(inputs.map((input) => [input?.model, input?.effort])).toEqual([
    ['haiku', undefined],
    [undefined, undefined],
  ]);
  const logged = (await box.waybill(['log', '--json'])).json();
  expect(logged.map(({ effort, gaps }) => [effort.chosen, gaps])).toEqual([
    [null, [expect.stringContaining('keeps its effort')]],
    [null, []],
  ]);
});

it('climbs effort in a run, over the effort of the account', async () => {
  const workers = Object.fromEntries(
    ['low', 'high'].map((effort) => [effort, { kind: 'claude-code', effort, env: ['ANTHROPIC_API_KEY'] }]),
  );
  const box = project({ size: 2, policy: { ladder: ['low', 'high'], workers } });
  const api = await scriptedApi((request) => {
    const items = itemsGiven(request.prompt);
    if (request.turn > 0 || effortOnWire(request) === 'low') return reportOn(items);
    return { tools: [KINDS['claude-code'].shell(`sed -i s/old/new/ ${items.join(' ')}`)] };
  });
  useClaudeCode(box, api);
  const settings = { model: 'sonnet', env: { CLAUDE_CODE_EFFORT_LEVEL: 'max' } };
  box.write({ [join(box.env.CLAUDE_CONFIG_DIR, 'settings.json')]: JSON.stringify(settings) });
  const result = (await box.run('--json')).json();
  expect(story(result)).toEqual(['low first refuted', 'low send-back refuted', 'high escalation accepted']);
  expect(onWire(api.requests)).toEqual([expect.stringMatching(/sonnet.* low/), expect.stringMatching(/sonnet.* high/)]);
  expect([result.effort, result.attempts[2].effort]).toEqual([
    { asked: 'low', chosen: 'low', ran: 'low' },
    { chosen: 'high', ran: 'high' },
  ]);
});

it.each([
  ['claude-code', { effort: 'ultra' }, 'max', 'max'],
  ['codex', { effort: 'max', model: 'gpt-5.5' }, 'xhigh', 'xhigh'],
  ['gemini', { effort: 'low', model: 'flash' }, 'low', undefined],
  ['api (anthropic)', { effort: 'xhigh', model: 'claude-sonnet-4-6' }, 'high', 'high'],
  ['api (anthropic)', { effort: 'low', model: 'claude-haiku-4-5' }, undefined, null],
  ['api (openai)', { effort: 'minimal' }, 'minimal', 'minimal'],
])('a %s worker with %j asks for %s', async (kind, spec, sent, ran) => {
  const { api, run } = await workerOf(kind, () => 'Seen.');
  const { ending, effort } = await run({}, spec);
  expect([ending.kind, api.requests.map(effortOnWire), effort]).toEqual(['whole', [sent], ran]);
});
