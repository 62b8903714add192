import { rmSync, utimesSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { attempts } from '../../src/ledger/attempts.js';
import { dispatches } from '../../src/ledger/dispatches.js';
import {
  agentCall,
  agentResult,
  assistant,
  HAIKU,
  history,
  OPUS,
  result,
  START,
  toolUse,
  user,
  workerLines,
} from '../support/claude-logs.js';

async function reportOf(files) {
  const box = history();
  for (const [name, records] of Object.entries(files)) box.log(name, records);
  return {
    ...(await box.report()),
    attempts: attempts.where(box.ledger, '1'),
    rows: dispatches.where(box.ledger, '1 ORDER BY rowid'),
  };
}
const usageOf = async (...records) => (await reportOf({ 's1.jsonl': [user('Go'), ...records] })).usage;
const spenders = ({ usage }) => Object.fromEntries(usage.bySpender.map(({ spender, requests }) => [spender, requests]));
const LONG_ID = 'msg_0123456789abcdef';

describe('counting a response once', () => {
  it.each([[[9, 9, 159]], [[159, 9, 9]]])('takes the largest of %j', async (outputs) => {
    expect(await usageOf(...outputs.map((output) => assistant('m', { output })))).toMatchObject({
      requests: 1,
      tokens: { output: 159 },
    });
  });

  it('takes tool calls from every line, and the time from the first', async () => {
    const midnight = Date.UTC(2026, 8, 23);
    const lines = ['Read', 'Grep'].map((name, index) =>
      assistant('m', { block: toolUse(name, name, {}), output: index + 1, at: midnight - 1 + index }),
    );
    const { usage, controller } = await reportOf({ 's1.jsonl': [user('Go'), ...lines] });
    expect(usage.byDay.map(({ day }) => day)).toEqual(['2026-09-22']);
    expect(controller.tools.map(({ tool }) => tool).sort()).toEqual(['Grep', 'Read']);
  });

  it('calls output a lower bound when no line has a stop reason', async () => {
    const lines = [assistant('a', { stop: null }), assistant('b', { stop: null }), assistant('b')];
    expect((await reportOf({ 's1.jsonl': lines })).unknown.partialResponses).toBe(1);
  });

  it('needs no request id', async () => {
    const block = (input, at) => assistant('m', { requestId: null, input, output: 5, at });
    expect(await usageOf(block(0, START), block(70, START + 1), result('t', 'ok'), block(70, START + 2))).toMatchObject(
      { requests: 1, tokens: { input: 70 } },
    );
  });

  it('tells apart the responses to which a gateway gave one id', async () => {
    const answer = (input, session) => ({ ...assistant('msg_1', { requestId: null, input }), sessionId: session });
    const { usage } = await reportOf({
      's1.jsonl': [answer(10, 's1'), user('More'), answer(20, 's1')],
      's2.jsonl': [answer(10, 's2')],
    });
    expect(usage).toMatchObject({ requests: 3, tokens: { input: 40 } });
  });

  it('tells apart the requests to which the API gave one id, and only once', async () => {
    const box = history();
    const lines = [
      assistant(LONG_ID, { requestId: 'a', output: 1 }),
      assistant(LONG_ID, { requestId: 'b', output: 2 }),
    ];
    box.log('s1.jsonl', lines);
    await box.report();
    box.log('s1.jsonl', [...lines, user('More')]);
    expect((await box.report()).usage).toMatchObject({ requests: 2, tokens: { output: 3 } });
  });

  it('credits the original, and not a resumed copy', async () => {
    const box = history();
    const first = [user('Go'), agentCall('t1'), agentResult('t1', 'a1')];
    box.log('a-copy.jsonl', [...first, assistant('new')]);
    utimesSync(box.log('z-original.jsonl', first), 1, 1);
    const report = await box.report();
    expect(report.usage.requests).toBe(2);
    expect(report.controller.tools).toMatchObject([{ tool: 'Agent', calls: 1 }]);
    expect(dispatches.where(box.ledger, '1')).toMatchObject([{ session: 'z-original' }]);
  });

  it("keeps the parent's copy of what a side question replays", async () => {
    const replay = assistant('m', { requestId: 'other', isSidechain: true });
    const report = await reportOf({
      's1.jsonl': [assistant('m')],
      's1/subagents/agent-aside_question-1.jsonl': [replay, ...workerLines('side')],
    });
    expect(spenders(report)).toEqual({ controller: 1, side: 1 });
  });

  it("counts a worker's mirror once, and never as the controller's work", async () => {
    const read = assistant('w1', { model: HAIKU, block: toolUse('r', 'Read', {}) });
    const mirror = {
      parentUuid: null,
      isSidechain: false,
      type: 'progress',
      data: { message: { type: 'assistant', ...read }, type: 'agent_progress', agentId: 'a1' },
      parentToolUseID: 't1',
    };
    const box = history();
    box.log('s1.jsonl', [user('Go'), agentCall('t1'), mirror]);
    const mirrored = await box.report();
    expect(spenders(mirrored)).toEqual({ controller: 1, dispatch: 1 });
    expect(mirrored).toMatchObject({ unknown: { partialWorkers: 1 }, controller: { tools: [{ tool: 'Agent' }] } });
    box.log('s1/subagents/agent-a1.jsonl', [{ ...read, isSidechain: true }, ...workerLines('last')]);
    const whole = await box.report();
    expect(spenders(whole)).toEqual({ controller: 1, dispatch: 2 });
    expect(whole.unknown.partialWorkers).toBe(0);
  });

  it('counts no synthetic message, request blob or quoted transcript', async () => {
    const quoted = assistant('quoted', { output: 9 });
    const usage = await usageOf(
      assistant('e', { model: '<synthetic>' }),
      { type: 'api-request-blob', message: quoted.message },
      result('t', JSON.stringify(quoted)),
    );
    expect(usage.byModel).toEqual([]);
  });

  it('adds adviser calls and compactions, and takes context from the largest iteration', async () => {
    const step = (type, input_tokens, model) => ({ input_tokens, type, model });
    const iterations = [
      step('message', 100),
      step('advisor_message', 7, 'claude-fable-5'),
      step('compaction', 50),
      step('fallback_message', 120),
    ];
    const { usage, controller } = await reportOf({
      's1.jsonl': [user('Go'), assistant('m', { input: 220, usage: { iterations } })],
    });
    expect(Object.fromEntries(usage.byModel.map(({ model, tokens }) => [model, tokens.input]))).toEqual({
      [OPUS]: 270,
      'claude-fable-5': 7,
    });
    expect(controller).toMatchObject({ turns: 1, baseContext: { main: 120 } });
  });

  it("sets the host's own total beside the logged one", async () => {
    const { unknown } = await reportOf({
      's1.jsonl': [assistant('m', { output: 1e6 }), { type: 'cost-state', totalCostUSD: 27 }],
    });
    expect(unknown.hostTotals).toEqual({ sessions: 1, hostUsd: 27, loggedUsd: 25 });
  });

  it.each([
    [{ cache_creation_input_tokens: 1e5 }, 0.625],
    [
      {
        cache_creation_input_tokens: 1e5,
        cache_creation: { ephemeral_5m_input_tokens: 0, ephemeral_1h_input_tokens: 1e5 },
      },
      1,
    ],
    [{ input_tokens: 1e5, speed: 'fast' }, 1],
    [{ input_tokens: 1e5, inference_geo: 'us' }, 0.55],
    [{ server_tool_use: { web_search_requests: 3 } }, 0.03],
  ])('prices %j at $%d', async (usage, usd) => {
    expect((await usageOf(assistant('m', { usage }))).costUsd).toBeCloseTo(usd);
  });
});

describe('dispatches', () => {
  const parent = [user('Go'), agentCall('t1'), agentResult('t1', 'a1', { totalTokens: 7 })];
  const root = user('Do t1', { isSidechain: true, uuid: 'root' });
  const inline = [root, assistant('w', { model: HAIKU, output: 1e6, isSidechain: true, parentUuid: 'root' })];

  it.each([
    ['1.0', { 's1.jsonl': [user('Go'), agentCall('t1', {}, { tool: 'Task' }), ...inline, agentResult('t1')] }],
    ['2.0', { 's1.jsonl': parent, 'agent-a1.jsonl': workerLines('w') }],
    ['2.1', { 's1.jsonl': parent, 's1/subagents/agent-a1.jsonl': workerLines('w') }],
    [
      'a meta file',
      {
        's1.jsonl': parent.slice(0, 2),
        's1/subagents/agent-a1.jsonl': workerLines('w'),
        's1/subagents/agent-a1.meta.json': [{ toolUseId: 't1' }],
      },
    ],
  ])("sums the worker's own log in the layout of %s", async (_layout, files) => {
    expect((await reportOf(files)).dispatches.byModel).toMatchObject([
      { model: 'claude-haiku-4-5', count: 1, costUsd: 5 },
    ]);
  });

  it('gives no cost without a worker log, and no model without a word of the host', async () => {
    const second = [
      agentCall('t2', { subagent_type: 'Explore' }),
      agentResult('t2', 'a2', { resolvedModel: `${OPUS}[1m]` }),
    ];
    const report = await reportOf({ 's1.jsonl': [...parent, ...second] });
    expect(report.rows.map(({ modelRan }) => modelRan)).toEqual([null, OPUS]);
    expect(report).toMatchObject({
      dispatches: { ran: { costUsd: null } },
      unknown: { noWorkerLog: 2 },
      routing: { inherited: { count: 1 } },
    });
  });

  it('shows workflows, compactions and orphans as spend, and not as dispatches', async () => {
    const report = await reportOf({
      's1/subagents/workflows/wf_1/agent-a1.jsonl': workerLines('a'),
      's1/subagents/workflows/wf_1/journal.jsonl': [{ type: 'result' }],
      's1/subagents/agent-acompact-1.jsonl': workerLines('b'),
      's1/subagents/agent-a2.jsonl': workerLines('c'),
    });
    expect(spenders(report)).toEqual({ workflow: 1, side: 1, unmatched: 1 });
    expect(report).toMatchObject({ dispatches: { total: 0 }, logs: { warnings: [] } });
  });

  const note =
    '<task-notification>\n<task-id>a1</task-id>\n<status>completed</status>\n<result>Found </result> it.</result>\n</task-notification>';
  it.each([
    ['a user line', [user(note), user(note)]],
    ['a queue operation', [{ type: 'queue-operation', content: note }]],
    [
      'an attachment',
      [
        {
          parentUuid: null,
          isSidechain: false,
          attachment: { type: 'queued_command', prompt: note },
          type: 'attachment',
        },
      ],
    ],
    [
      'TaskOutput',
      [
        assistant('o', { block: toolUse('o', 'TaskOutput', {}) }),
        result('o', '', {
          toolUseResult: { task: { task_id: 'a1', status: 'completed', output: 'Found </result> it.' } },
        }),
      ],
    ],
  ])("finds a background worker's report in %s", async (_where, lines) => {
    const report = await reportOf({
      's1.jsonl': [user('Go'), agentCall('t1'), agentResult('t1', 'a1', { status: 'async_launched' }), ...lines],
    });
    expect(report.attempts).toMatchObject([{ report: 'Found </result> it.', ending: { kind: 'whole' } }]);
  });

  it('never takes "completed" for success', async () => {
    const report = await reportOf({
      's1.jsonl': [
        ...parent,
        agentCall('t2'),
        agentResult('t2', 'a2', { report: ' ' }),
        agentCall('t3'),
        result('t3', 'No.', { failed: true }),
      ],
      's1/subagents/agent-a1.jsonl': [...workerLines('w', { block: toolUse('r', 'Read', {}) }), result('r', 'text')],
    });
    expect(report.attempts.map(({ ending }) => ending.kind)).toEqual(['cut-off', 'empty', 'blocked']);
    expect(report.outcomes).toMatchObject({
      verdicts: [{ verdict: null, count: 3 }],
      escalations: null,
      falseDone: null,
    });
  });

  it('counts a resume as an attempt, prices each response by its model, and flags the drift', async () => {
    const at = START + 60_000;
    const wake = [
      assistant('s', { block: toolUse('t2', 'SendMessage', { to: 'a1' }), at }),
      result('t2', 'ok', { toolUseResult: { resumedAgentId: 'a1' } }),
    ];
    const report = await reportOf({
      's1.jsonl': [...parent, ...wake],
      's1/subagents/agent-a1.jsonl': [...workerLines('w'), ...workerLines('again', { model: OPUS, at })],
    });
    expect(report.attempts).toMatchObject([
      { reason: 'first', modelRan: HAIKU },
      { reason: 'resume', modelRan: OPUS },
    ]);
    expect(report).toMatchObject({ dispatches: { total: 1, ran: { costUsd: 30 } }, routing: { drifted: 1 } });
  });

  it("finds a worker's own dispatches, and classes each by its block", async () => {
    const nested = agentCall('t2', { prompt: '```waybill\nreview: the diff\n```' }, { isSidechain: true });
    const { rows } = await reportOf({ 's1.jsonl': parent, 's1/subagents/agent-a1.jsonl': [nested] });
    expect(rows).toMatchObject([
      { class: 'unstated', depth: 1 },
      { class: 'judgment', review: true, depth: 2, parentAgent: 'a1' },
    ]);
  });

  it('completes a dispatch as its logs grow, and keeps it when they are deleted', async () => {
    const box = history();
    box.log('s1.jsonl', parent.slice(0, 2));
    box.log('s1/subagents/agent-a1.jsonl', workerLines('w'));
    expect(spenders(await box.report())).toEqual({ controller: 1, unmatched: 1 });
    box.log('s1.jsonl', parent);
    const { logs, ...grown } = await box.report();
    expect(logs.filesRead).toBe(1);
    expect(grown.dispatches).toMatchObject({ total: 1, ran: { costUsd: 5 } });
    rmSync(box.env.CLAUDE_CONFIG_DIR, { recursive: true });
    expect(await box.report()).toMatchObject(grown);
  });
});

it('finds runs of near-identical commands, but not one command run again and again', async () => {
  const bash = (command, index) => [
    assistant(`m${index}`, { block: toolUse(`b${index}`, 'Bash', { command }) }),
    result(`b${index}`, '好'),
  ];
  const commands = [
    ...Array.from({ length: 12 }, (_, index) => `convert "shot ${index}.png" out/${index}.jpg`),
    ...Array(20).fill('npm test'),
  ];
  const { controller, findings } = await reportOf({ 's1.jsonl': [user('Go'), ...commands.flatMap(bash)] });
  expect(controller.commandRuns).toMatchObject([{ commands: 12, example: commands[0] }]);
  expect(controller.tools).toEqual([{ tool: 'Bash', calls: 32, outputBytes: 32 * 5 }]);
  expect(findings.map(({ id }) => id)).toContain('command-run');
});
