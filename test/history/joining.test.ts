import { expect, it } from 'vitest';
import { noTokens } from '../../src/core/usage.js';
import { readWorkerLog } from '../../src/hosts/claude-code/worker-log.js';
import { importConversation } from '../../src/insight/import/conversation.js';
import { dispatchCost } from '../../src/ledger/costs.js';
import { dispatches } from '../../src/ledger/dispatches.js';
import { recordResponses } from '../../src/ledger/responses.js';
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
  user,
  workerLines,
} from '../support/claude-logs.js';

const HOOK = {
  source: 'hook',
  host: 'claude-code',
  session: 's1',
  callId: 't1',
  startedAt: START,
  gated: true,
  mode: 'enforce',
};
const REROUTED = { action: 'atMost', rule: 'cheap', modelAsked: OPUS, modelNamed: false, modelChosen: 'haiku' };

function recorded(row, ...tries) {
  const box = history();
  const dispatchId = recordDispatch(box.ledger, { ...HOOK, ...row }, 'Do it');
  const owners = tries.map((attempt) => ({
    dispatchId,
    attemptId: attempts.insert(box.ledger, {
      dispatchId,
      reason: 'first',
      startedAt: START,
      endedAt: START,
      ...attempt,
    }),
  }));
  const costs = () =>
    [...dispatchCost(box.ledger, box.prices(), dispatchId).attempts.values()].map(({ costUsd }) => costUsd);
  return Object.assign(box, { owners, costs, row: () => dispatches.get(box.ledger, dispatchId) });
}
const oneCall = [user('Go'), agentCall('t1'), agentResult('t1', 'a1')];

it('joins a send-back and an escalation that the hook recorded, and doubles nothing', async () => {
  const later = START + 60_000;
  const box = recorded(
    { ...REROUTED, class: 'mechanical', verdict: 'accepted' },
    { callId: 't1', agentId: 'a1', falseDone: true },
    { callId: 't1', agentId: 'a1', reason: 'send-back', startedAt: later, falseDone: true },
    { callId: 't2', reason: 'escalation', startedAt: later, falseDone: false },
  );
  const first = box.log('s1/subagents/agent-a1.jsonl', workerLines('a'));
  recordResponses(box.ledger, readWorkerLog(first).responses, box.owners[0]);
  box.log('s1/subagents/agent-a1.jsonl', [...workerLines('a'), ...workerLines('b', { at: later, output: 2e6 })]);
  box.log('s1/subagents/agent-a2.jsonl', workerLines('c', { model: OPUS }));
  await importConversation(
    box.ledger,
    'claude-code',
    box.log('s1.jsonl', [...oneCall, agentCall('t2'), agentResult('t2', 'a2')]),
  );

  expect(box.costs()).toEqual([5, 10, 25]);
  expect(await box.report()).toMatchObject({
    logs: { filesRead: 0 },
    usage: { costUsd: 40 },
    dispatches: {
      total: 1,
      byModel: [
        { model: OPUS, count: 0, costUsd: 25 },
        { count: 1, costUsd: 15 },
      ],
    },
    routing: {
      rerouted: [{ rule: 'cheap', from: OPUS, to: 'haiku', count: 1 }],
      notHonoured: [],
      drifted: 0,
      ungated: { count: 0 },
    },
    outcomes: {
      verdicts: [{ verdict: 'accepted' }],
      falseDone: { count: 2, of: 3 },
      sendBacks: { count: 1 },
      escalations: { moves: [{ from: 'claude-haiku-4-5', to: OPUS, count: 1 }] },
    },
  });
});

it.each([
  ['enforce', [{ chosen: 'haiku', ran: OPUS, costUsd: 25 }]],
  ['observe', []],
])('shows a choice that was not honoured, in mode %s', async (mode, notHonoured) => {
  const box = recorded({ ...REROUTED, mode }, { callId: 't1' });
  box.log('s1.jsonl', oneCall);
  box.log('s1/subagents/agent-a1.jsonl', workerLines('a', { model: OPUS }));
  expect((await box.report()).routing).toMatchObject({ notHonoured, rerouted: [{ observed: mode === 'observe' }] });
});

it('joins a worker that the hook knew only by its id', async () => {
  const box = recorded({ callId: null, gated: false }, { agentId: 'a1' });
  box.log('s1.jsonl', oneCall);
  box.log('s1/subagents/agent-a1.jsonl', workerLines('a'));
  expect(await box.report()).toMatchObject({
    dispatches: { total: 1 },
    routing: { ungated: { count: 1, costUsd: 5 } },
  });
});

it('leaves a denial that held as it is', async () => {
  const box = recorded({ verdict: 'denied', action: 'deny', rule: 'no' });
  box.log('s1.jsonl', [user('Go'), agentCall('t1'), result('t1', 'Denied', { failed: true })]);
  expect(await box.report()).toMatchObject({
    dispatches: { total: 1, ran: { count: 0 } },
    routing: { denied: [{ rule: 'no', count: 1 }], ignoredGate: { count: 0 } },
    unknown: { noWorkerLog: 0 },
  });
});

it.each([
  ['deny', 'local'],
  ['offsite', 'offsite-run-locally'],
])('says that the host ignored a %s', async (action, route) => {
  const box = recorded({ verdict: 'denied', action });
  box.log('s1.jsonl', oneCall);
  box.log('s1/subagents/agent-a1.jsonl', workerLines('a'));
  expect(await box.report()).toMatchObject({
    dispatches: { total: 1 },
    routing: { ignoredGate: { count: 1, costUsd: 5 } },
  });
  expect(box.row()).toMatchObject({ route, gaps: ['the host ignored the gate'] });
});

it("takes the parent's response, which a fork copies, back from the fork", async () => {
  const box = recorded({}, { callId: 't1', agentId: 'a1' });
  const call = agentCall('t1', {}, { output: 1e6 });
  const fork = box.log('s1/subagents/agent-a1.jsonl', [{ ...call, isSidechain: true }, ...workerLines('a')]);
  recordResponses(box.ledger, readWorkerLog(fork).responses, box.owners[0]);
  box.log('s1.jsonl', [user('Go'), call]);
  expect(await box.report()).toMatchObject({ usage: { costUsd: 30 }, dispatches: { total: 1, ran: { costUsd: 5 } } });
});

it.each([
  ['each response', 'cc:m'],
  ['only totals', 'claude-code:total:s1'],
  ['nothing', null],
])("counts a worker's own log once, and never as a controller, when run recorded %s", async (_what, key) => {
  const box = recorded({ source: 'run', route: 'offsite', session: null, callId: null }, { endedAt: null });
  box.log('s1.jsonl', [user('Work'), assistant('m', { model: HAIKU, output: 1e6 })]);
  await box.report();
  if (key)
    recordResponses(
      box.ledger,
      [{ key, model: HAIKU, at: START, tokens: { ...noTokens(), output: 1e6 } }],
      box.owners[0],
    );
  attempts.update(box.ledger, box.owners[0].attemptId, { agentId: 's1', endedAt: START });
  expect(await box.report()).toMatchObject({
    usage: { costUsd: 5 },
    controller: { turns: 0 },
    routes: { offsite: { costUsd: 5 } },
  });
});
