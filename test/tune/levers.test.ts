import { describe, expect, it } from 'vitest';
import { recordResponses } from '../../src/ledger/responses.js';
import { attempts, recordDispatch } from '../../src/ledger/writable.js';
import { agentCall, agentResult, history, START, user } from '../support/claude-logs.js';
import { baseRecords, conversation, repeated } from '../support/conversation.js';

// Opus 4.8 is logged, and is replayed as Opus 5.6. These are for one token of that.
const [SHORT, LONG, READ, OUTPUT] = [5e-6, 8e-6, 0.2e-6, 20e-6];
const near = (usd) => expect.closeTo(usd, 4);

function tuner(logs = {}) {
  const box = history();
  for (const [name, [steps, options]] of Object.entries(logs))
    box.log(`${name}.jsonl`, conversation(name, steps, options));
  return Object.assign(box, {
    async tune(...args) {
      const tuning = (await box.waybill(['tune', '--json', ...args])).json();
      return { ...tuning, ...Object.fromEntries(tuning.levers.map((lever) => [lever.id, lever])) };
    },
    text: async (...args) => (await box.waybill(args)).stdout.replace(/\s+/g, ' '),
  });
}
const growing = (turns) => repeated(turns, { tool: ['Grep', 1900] });

it('knows nothing with no history, and says so', async () => {
  const box = tuner();
  const { levers, combined } = await box.tune();
  expect(levers.map(({ id, recommended, share }) => [id, recommended, share.low])).toEqual(
    ['window', 'cache', 'tools', 'output', 'inherited', 'rung'].map((id) => [id, false, null]),
  );
  expect(combined.levers).toEqual([]);
  expect((await box.waybill(['tune', '--undo', '--host', 'waybill'])).code).toBe(2);
  expect(await box.text('tune')).toContain('nothing can be estimated');
  expect(await box.waybill(['tune', 'windows'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('`window`'),
  });
});

describe('the fit', () => {
  it('gives back the logged cost through pauses, compactions and changes of model', async () => {
    const steps = [...growing(5), { after: 10 }, { model: 'claude-sonnet-4-6' }, { compactTo: 22_000 }, { after: 90 }];
    const box = tuner({ a: [steps], b: [steps, { ttl: '1h' }] });
    const { costUsd } = (await box.report()).usage;
    expect((await box.tune()).fit).toEqual({ loggedUsd: near(costUsd), modelledUsd: near(costUsd) });
  });

  it('is shown to be poor where caches outlive their lifetime', async () => {
    const box = tuner();
    const lines = conversation('a', repeated(9, { after: 20, typed: 10_000 }), { ttl: '1h' });
    box.log(
      'a.jsonl',
      lines.map((line) => JSON.stringify(line).replace('"cache_creation":', '"unsplit":')),
    );
    expect(await box.text('tune')).toMatch(/% out, so the figures below are rough/);
  });
});

describe('cache', () => {
  it('is worth an hour where pauses outlast five minutes', async () => {
    const { cache, billUsd } = await tuner({ a: [repeated(3, { after: 20, output: 0 })] }).tune();
    const withMisses = (share) => 20_000 * (3 * SHORT - LONG - 2 * (share * LONG + (1 - share) * READ));
    expect(billUsd).toEqual(near(60_000 * SHORT));
    expect(cache).toMatchObject({
      recommended: true,
      usd: { low: near(withMisses(0.2)), high: near(withMisses(0.08)) },
    });
    expect(cache.share.low).toEqual(near(withMisses(0.2) / billUsd));
  });

  it('shows a loss where there are none', async () => {
    const { cache } = await tuner({ a: [repeated(3, { output: 0 })] }).tune();
    expect(cache).toMatchObject({
      recommended: false,
      share: { low: 0, high: 0 },
      usd: { high: near(20_000 * (SHORT - LONG)) },
    });
  });

  it('credits nothing for an hour that a setting, or the account, gives already', async () => {
    const paused = repeated(4, { after: 20 });
    const set = tuner({ a: [paused] });
    set.write({ '.claude/settings.json': '{"promptCacheTtl":"1h"}' });
    const subscribed = tuner({ a: [paused], b: [[...paused, ...paused], { ttl: '1h', start: START + 864e5 }] });
    for (const box of [set, subscribed])
      expect((await box.tune()).cache).toMatchObject({ recommended: false, usd: { low: 0, high: 0 } });
  });

  it('is weighed apart for workers', async () => {
    const box = tuner({ a: [repeated(2)] });
    box.log('a/subagents/agent-w.jsonl', conversation('w', repeated(6, { after: 20 })));
    expect((await box.tune('--apply', '--yes')).applied).toMatchObject([
      { edits: [{ path: ['subagentPromptCacheTtl'], now: '1h' }] },
    ]);
  });
});

describe('window', () => {
  it('pays where a long context is carried for long, unless something else decides it', async () => {
    const box = tuner({ a: [[...growing(120), ...repeated(150)]] });
    expect((await box.tune()).window).toMatchObject({ recommended: true });
    box.env.CLAUDE_CODE_AUTO_COMPACT_WINDOW = '500000';
    expect((await box.tune()).window.changes).toMatchObject([
      { applies: false, summary: expect.stringContaining('AUTO_COMPACT_WINDOW') },
    ]);
  });

  it('is not recommended where it gains only if little is read again', async () => {
    const { window } = await tuner({ a: [[...growing(101), ...repeated(12)]] }).tune();
    expect([window.recommended, Math.sign(window.usd.low), Math.sign(window.usd.high)]).toEqual([false, -1, 1]);
  });

  it.each([
    [9, '250k'],
    [10, '200k'],
  ])('goes under the safest only on many long conversations: %i give %s', async (total, size) => {
    const steps = [{ tool: ['Grep', 150_000] }, ...repeated(60), { tool: ['Grep', 50_000] }, ...repeated(40)];
    const box = tuner(Object.fromEntries(repeated(total).map((_, index) => [`s${index}`, [steps]])));
    expect((await box.tune()).window).toMatchObject({
      recommended: true,
      changes: [{ summary: expect.stringContaining(`to ${size}`) }],
    });
  });

  it('gains nothing in short conversations', async () => {
    expect(await tuner({ a: [growing(20)] }).text('tune', 'window')).toContain('window nothing to gain here 0.0%');
  });
});

describe('tools', () => {
  const opening = baseRecords({
    tools: { Workflow: 6200, ListAgents: 2000, Bash: 4000 },
    servers: { jira: 3100, docs: 900, waybill: 900, local: 900 },
    skills: { pdf: 300, deploy: 300, 'workflow-authoring': 300, 'plug:in': 300 },
  });

  it('removes only what nobody called, and what a setting can remove', async () => {
    const box = tuner({ a: [[{ tool: ['ListAgents', 10] }, ...repeated(100)], { opening }] });
    box.log('a/subagents/agent-w.jsonl', conversation('w', [{ tool: ['mcp__docs__find', 10] }]));
    box.log('old.jsonl', [
      user('<command-name>/deploy</command-name>'),
      ...conversation('old', [{}], { start: START - 9e9 }),
    ]);
    box.write({ '.mcp.json': '{"mcpServers":{"local":{}}}' });
    expect((await box.tune('--since', '2026-09-01', '--apply', '--yes')).combined.levers).toEqual(['tools']);
    expect(JSON.parse(box.read('.claude/settings.local.json'))).toEqual({
      permissions: { deny: ['Workflow', 'mcp__jira'] },
      skillOverrides: { pdf: 'user-invocable-only' },
      disabledMcpjsonServers: ['local'],
    });
    expect((await box.tune()).tools).toMatchObject({ recommended: false, changes: [{ applies: false }] });
  });

  it("goes by this project's own history, and spares what it uses when another's is weighed", async () => {
    const box = tuner({ a: [[{ tool: ['Workflow', 10] }, ...repeated(100)], { opening }] });
    box.log('b.jsonl', conversation('b', [{ tool: ['ListAgents', 10] }], { opening, cwd: box.project }));
    const [own, other] = [await box.tune(), await box.tune('--project', 'shop')];
    expect(own.history).toMatchObject({ project: box.project, conversations: 1 });
    expect(own.tools).toMatchObject({
      recommended: false,
      changes: [{ summary: expect.stringContaining('(Workflow)') }],
    });
    expect(other.tools.changes[0].summary).not.toMatch(/Workflow|ListAgents/);
  });
});

it('never recommends a cap on output, and shows that it may lose', async () => {
  const { output } = await tuner({ a: [[{ tool: ['Read', 24_000] }, ...repeated(50)]] }).tune();
  expect(output.recommended).toBe(false);
  expect(output.usd.low).toBeLessThan(0);
  expect(output.usd.high).toBeCloseTo(10_000 * (SHORT + 49 * READ), 1);
});

it('prices inherited workers a rung down, but for those held out or named', async () => {
  const box = tuner();
  const calls = [
    ['c1', {}],
    ['c2', { model: 'opus' }],
    ['c3', { subagent_type: 'Explore' }],
  ];
  box.log('s1.jsonl', [user('Go'), ...calls.flatMap(([id, input]) => [agentCall(id, input), agentResult(id, id)])]);
  for (const [id] of calls)
    box.log(
      `s1/subagents/agent-${id}.jsonl`,
      conversation(id, [{}]).map((line) => ({ ...line, isSidechain: true })),
    );
  const worker = 20_000 * SHORT + 100 * OUTPUT;
  expect((await box.tune()).inherited).toMatchObject({
    recommended: true,
    usd: { low: near(worker * 0.8 * 0.25), high: near(worker * 0.8 * 0.5) },
  });
});

it('drops a rung that is below break-even, and brings the rules and their tests along', async () => {
  const box = tuner();
  const { ledger } = box;
  const gated = {
    source: 'hook',
    mode: 'enforce',
    action: 'atMost',
    rule: 'down',
    checkable: true,
    modelAsked: 'opus',
  };
  ledger.transaction(() => {
    for (let index = 0; index < 40; index++) {
      const dispatchId = recordDispatch(
        ledger,
        { ...gated, modelChosen: 'haiku', verdict: 'accepted', next: 'none' },
        null,
      );
      for (const [worker, usd, reason] of [
        ['haiku', 1, 'first'],
        ['sonnet', 2, 'escalation'],
      ].slice(0, index < 8 ? 1 : 2)) {
        const attemptId = attempts.insert(ledger, {
          dispatchId,
          worker,
          modelChosen: worker,
          reason,
          startedAt: 1,
          endedAt: 2,
        });
        const tokens = { input: 0, output: usd * 40_000, cacheWrite5m: 0, cacheWrite1h: 0, cacheRead: 0 };
        recordResponses(ledger, [{ key: `r${attemptId}`, model: 'claude-opus-4-8', at: Date.now(), tokens }], {
          dispatchId,
          attemptId,
        });
      }
    }
  });
  await box.waybill(['init']);
  const before = box.read('waybill.yaml');
  expect((await box.tune('--apply', '--yes')).rung).toMatchObject({
    recommended: true,
    usd: { high: near(40 * (1 - 0.4)) },
  });
  expect(box.read('waybill.yaml')).toBe(
    before.replace('[haiku, ', '[').replace(/(?<=atMost: |expect: \{ model: )haiku/g, 'sonnet'),
  );
  expect(await box.waybill(['policy', 'test'])).toMatchObject({ code: 0, stderr: '' });
});

it('puts the predicted saving beside the observed one in `savings`, as having no control', async () => {
  const paused = repeated(3, { after: 20, output: 0 });
  const box = tuner();
  box.log('a.jsonl', conversation('a', paused, { cwd: box.project, start: Date.now() - 864e5 }));
  const { cache } = await box.tune('--apply', 'cache', '--yes');
  expect(await box.text('savings')).toContain('nothing observed yet');
  box.log('b.jsonl', conversation('b', paused, { cwd: box.project, ttl: '1h', start: Date.now() }));
  expect((await box.waybill(['savings', '--json'])).json().tunings).toMatchObject([
    { levers: ['cache'], predicted: cache.share, observed: near(1 - 11 / 18.75), control: 'none' },
  ]);
  expect(await box.text('savings')).toMatch(
    /no control - cache .* predicted saving [\d.]+% to [\d.]+%, observed 41.3%/,
  );
});
