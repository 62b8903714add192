// Figures that rest on a part of the work, or on what a log does not say.
import { describe, expect, it } from 'vitest';
import { scanForRedos } from '../../src/insight/redos/scan.js';
import { Ledger } from '../../src/ledger/ledger.js';
import { MIGRATIONS } from '../../src/ledger/schema/migrations.js';
import { attempts, recordDispatch } from '../../src/ledger/writable.js';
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
import { scratch } from '../support/scratch.js';

const screen = async (box, ...flags) => (await box.waybill(['report', ...flags])).stdout.replace(/\s+/g, ' ');
const finding = (report, id) => report.findings.find((each) => each.id === id);
const paid = assistant('own', { output: 1e6 });

describe('workers that left no log', () => {
  const lastTurn = { resolvedModel: HAIKU, usage: { output_tokens: 1e5 } };

  it("give no share to the controller, and their last turns as a floor, until the workers' logs come", async () => {
    const box = history();
    box.log('s1.jsonl', [
      paid,
      agentCall('c1'),
      agentResult('c1', 'w1', lastTurn),
      agentCall('c2'),
      agentResult('c2', 'w2', { status: 'async_launched', resolvedModel: HAIKU }),
      user(
        '<task-notification><task-id>w2</task-id><status>completed</status><result>Ok</result><usage><subagent_tokens>100000</subagent_tokens></usage></task-notification>',
      ),
      agentCall('c3'),
      agentResult('c3', 'w3', { usage: { input_tokens: 5e4 } }),
    ]);
    const { dispatches, unknown, usage } = await box.report();
    expect(dispatches.ran).toMatchObject({ count: 3, costed: 0, costUsd: 0.51, meanUsd: null });
    expect(unknown).toMatchObject({ noWorkerLog: 3, lastTurns: { tokens: 250_000, pricedUsd: 0.51 } });
    expect(usage.costUsd).toBe(25);
    expect(await screen(box)).toContain(
      "3 dispatches, cost $0.51+ (last turns only). All usage: $25.00+ API-equivalent. The controllers' share of it is unknown: 3 dispatches left no worker log.",
    );

    box.log('s1/subagents/agent-w1.jsonl', workerLines('w1'));
    const text = await screen(box);
    expect(text).toContain(
      "cost $5.01+ (known for 1). All usage: $30.00+ API-equivalent, at most 83.3% of it the controllers' own turns",
    );
    expect(text).toContain('claude-haiku-4-5 2 66.7% $5.01+ 100.0% 1 of 2');
    expect(text).toContain('general-purpose unstated 3 $5.01+ $5.00 (1 of 3)');
  });

  it("are marked as a lower bound where the parent's log mirrors them", async () => {
    const box = history();
    const mirror = { type: 'progress', parentToolUseID: 'c1', data: { agentId: 'w1', message: workerLines('w1')[1] } };
    box.log('s1.jsonl', [agentCall('c1'), mirror, agentResult('c1', 'w1', lastTurn)]);
    const text = await screen(box);
    expect(text).toContain('general-purpose unstated 1 $5.00+ $5.00+');
    expect(text).toContain('Not known: the last turn of 1 worker');
  });
});

it('says "inherited" only of an agent that has no file', async () => {
  const box = history();
  const ran = (id, role) => [agentCall(id, { subagent_type: role }), agentResult(id, id, { resolvedModel: OPUS })];
  box.log('s1.jsonl', [...ran('c1', 'general-purpose'), ...ran('c2', 'reviewer'), ...ran('c3', 'kit:dev')]);
  const report = await box.report();
  expect(report.routing).toMatchObject({ inherited: { count: 1 }, dearByDefault: { count: 2 } });
  expect(finding(report, 'inherited').text).toMatch(/^1 of 3 dispatches/);
  expect(finding(report, 'dear-by-default').text).not.toContain('inherit');
});

it('takes an error in the place of a report for no answer, and a retry after it for no redo', async () => {
  const box = history();
  const endings = [
    ['API Error: 401 {"type":"error","error":{"type":"authentication_error"}}', 'blocked'],
    ['API Error: Connection error.', 'blocked'],
    ['Prompt is too long', 'blocked'],
    ["You've hit your limit · resets 4pm", 'blocked'],
    ['Invalid API key · Please run /login', 'blocked'],
    [null, 'blocked'],
    ['API Error: 401 is raised in auth.ts.', 'whole'],
    ['Prompt is too long\n\nThat message comes from limits.ts.', 'whole'],
  ];
  const lines = endings.flatMap(([report], index) => {
    const [id, at] = [`c${index}`, START + index * 2000];
    const refused = result(id, "Agent type 'dev' not found.", { failed: true, at: at + 1000 });
    return [
      agentCall(id, { prompt: 'Look' }, { at }),
      report ? agentResult(id, id, { report, at: at + 1000 }) : refused,
    ];
  });
  box.log('s1.jsonl', lines);
  await box.report();
  await scanForRedos(box.ledger, { env: box.env });
  expect(attempts.where(box.ledger, '1').map(({ ending }) => ending.kind)).toEqual(endings.map(([, kind]) => kind));
  expect(box.ledger.all('SELECT callId, kind FROM aftermaths JOIN dispatches ON id = dispatchId')).toEqual([
    { callId: 'c6', kind: 're-dispatch' },
  ]);
});

describe('advice on ungated workers', () => {
  const advice = async (box) => finding((await box.waybill(['report', '--json'])).json(), 'ungated').command;

  it.each(['init', 'init --user'])('is to set up a gate only until `%s` has run', async (init) => {
    const box = history();
    box.log('s1.jsonl', [agentCall('c1', {}, { cwd: box.project })]);
    expect(await advice(box)).toBe('waybill init');
    expect((await box.waybill(init.split(' '))).code).toBe(0);
    expect(await advice(box)).toBe('waybill doctor');
  });

  it('says so where no hook could gate them', async () => {
    const box = history();
    recordDispatch(box.ledger, { source: 'hook', host: 'claude-code', startedAt: START, gated: false }, null);
    expect(await advice(box)).toBe('waybill run');
  });
});

it.each([
  [8, /^A worker was resumed 8 times.*\(cost \$5\.00\).*`waybill log \w+`/],
  [2, /^$/],
])('finds a worker that was resumed %i times, or not', async (times, text) => {
  const box = history();
  const resumes = Array.from({ length: times }, (_, index) => {
    const [id, at] = [`m${index}`, START + 1000 + index];
    const call = assistant(`msg_${id}`, { block: toolUse(id, 'SendMessage', { to: 'w1' }), at });
    return [call, result(id, 'Sent.', { at, toolUseResult: { resumedAgentId: 'w1' } })];
  });
  box.log('s1.jsonl', [agentCall('c1'), agentResult('c1', 'w1'), ...resumes.flat()]);
  box.log('s1/subagents/agent-w1.jsonl', workerLines('w1'));
  expect(finding(await box.report(), 'resumed')?.text ?? '').toMatch(text);
});

it('names the effort where only that was moved', async () => {
  const box = history();
  const ruled = { gated: true, mode: 'enforce', action: 'atMost', rule: 'r', modelAsked: OPUS, modelChosen: OPUS };
  const dispatchId = recordDispatch(
    box.ledger,
    { source: 'hook', startedAt: START, effortChosen: 'low', ...ruled },
    null,
  );
  for (const [reason, effortChosen] of [
    ['first', 'low'],
    ['escalation', 'high'],
  ])
    attempts.insert(box.ledger, { dispatchId, reason, startedAt: START, modelRan: OPUS, effortChosen });
  const { routing, outcomes } = await box.report();
  expect(routing.rerouted).toMatchObject([{ from: OPUS, to: `${OPUS}, low effort` }]);
  expect(outcomes.escalations.moves).toEqual([{ from: `${OPUS}, low effort`, to: `${OPUS}, high effort`, count: 1 }]);
});

it('corrects what an earlier format stored, though the logs are gone', () => {
  const { state } = scratch();
  const old = new Ledger(state, MIGRATIONS.slice(0, 4));
  const reports = { Explore: 'API Error: 401 {"type":"error"}', dev: 'Prompt is too long', reviewer: 'All is well.' };
  for (const [role, report] of Object.entries(reports)) {
    old.run(
      "INSERT INTO dispatches (id, source, host, role, modelNamed, startedAt) VALUES (?1, 'log', 'claude-code', ?1, 0, 1)",
      role,
    );
    old.run(
      `INSERT INTO attempts (dispatchId, reason, startedAt, ending, report) VALUES (?, 'first', 1, '{"kind":"whole"}', ?)`,
      role,
      report,
    );
    old.run("INSERT INTO aftermaths (dispatchId, kind) VALUES (?, 're-dispatch')", role);
  }
  old.close();
  const rows = new Ledger(state).all(
    `SELECT modelNamed, ending ->> 'kind', ending ->> 'why', kind FROM dispatches JOIN attempts ON attempts.dispatchId = dispatches.id
     LEFT JOIN aftermaths ON aftermaths.dispatchId = dispatches.id ORDER BY attempts.id`,
  );
  expect(rows.map(Object.values)).toEqual([
    [0, 'blocked', 'API Error: 401', null],
    [null, 'blocked', 'Prompt is too long', null],
    [null, 'whole', null, 're-dispatch'],
  ]);
});
