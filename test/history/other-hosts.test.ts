import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { importConversation } from '../../src/insight/import/conversation.js';
import { attempts } from '../../src/ledger/attempts.js';
import { briefs } from '../../src/ledger/dispatches.js';
import { history, jsonLines } from '../support/claude-logs.js';

const timestamp = '2026-09-22T12:00:00.000Z';

describe('Codex', () => {
  const record = (type, payload, ordinal) => ({ timestamp, ordinal, type, payload });
  const meta = (id, more) => record('session_meta', { id, cwd: '/code/shop', ...more });
  const turn = (turn_id) => record('turn_context', { turn_id, model: 'gpt-5.5' });
  const usage = { input_tokens: 100, cached_input_tokens: 40, output_tokens: 10, reasoning_output_tokens: 4 };
  const counted = (total_tokens) =>
    record('event_msg', {
      type: 'token_count',
      info: { total_token_usage: { total_tokens }, last_token_usage: usage },
    });
  const billed = (response_id, model) => record('token_usage_record', { response_id, model, usage });

  function withRollouts(...threads) {
    const box = history();
    const files = threads.map((records, index) => {
      const file = join(
        box.env.CODEX_HOME,
        `sessions/2026/09/22/rollout-2026-09-22T12-00-0${index}-${records[0].payload.id}.jsonl`,
      );
      box.write({ [file]: jsonLines(records) });
      return file;
    });
    return Object.assign(box, { files });
  }

  it('counts only when the running total moves, with cached tokens apart', async () => {
    const { usage: counts } = await withRollouts([
      meta('p'),
      turn('1'),
      counted(110),
      counted(110),
      counted(220),
    ]).report();
    expect(counts.byModel).toMatchObject([
      { model: 'gpt-5.5', requests: 2, tokens: { input: 120, cacheRead: 80, output: 20 } },
    ]);
  });

  it.each([
    ['with turn ids', turn],
    ['without', () => turn()],
  ])("skips what a fork replays, and counts siblings' equal totals, %s", async (_how, start) => {
    const parent = [meta('p'), start('1'), counted(110)];
    const fork = (id) => [meta(id, { forked_from_id: 'p' }), ...parent, start(id), counted(110), counted(220)];
    expect((await withRollouts(parent, fork('a'), fork('b')).report()).usage.requests).toBe(3);
  });

  it.each([
    [
      'v1',
      'Scan it',
      [record('response_item', { type: 'function_call_output', call_id: 'c1', output: '{"agent_id":"child"}' })],
    ],
    [
      'v2',
      'gAAAAABm-cipher==',
      [
        record('event_msg', {
          type: 'item_completed',
          item: { type: 'SubAgentActivity', kind: 'started', id: 'c1', agent_thread_id: 'child' },
        }),
      ],
    ],
  ])('joins a %s spawn to its child, and keeps no ciphertext', async (version, message, started) => {
    const spawn = record('response_item', {
      type: 'function_call',
      name: 'spawn_agent',
      call_id: 'c1',
      arguments: JSON.stringify({ message }),
    });
    const done = record('event_msg', { type: 'task_complete', last_agent_message: 'Scanned.' });
    const box = withRollouts(
      [meta('p'), turn('1'), spawn, billed('r1', 'gpt-5.5'), counted(110), ...started],
      [
        meta('child', { session_id: 'p', parent_thread_id: 'p', subagent_history_start_ordinal: 5 }),
        { ...spawn, ordinal: 2 },
        billed('r2', 'gpt-5.5'),
        done,
      ],
    );
    await importConversation(box.ledger, 'codex', box.files[0]);
    expect(await box.report()).toMatchObject({
      logs: { filesRead: 0 },
      usage: { requests: 2 },
      dispatches: { total: 1, ran: { costed: 1 } },
      routing: { inherited: { count: 1 } },
    });
    expect(attempts.where(box.ledger, '1')).toMatchObject([{ report: 'Scanned.', ending: { kind: 'whole' } }]);
    expect(briefs.where(box.ledger, '1')[0].prompt).toBe(version === 'v1' ? message : null);
  });
});

describe('Gemini CLI', () => {
  const tokens = { input: 100, cached: 40, output: 10, thoughts: 5 };
  const answer = (id, more) => ({ id, timestamp, type: 'gemini', tokens, model: 'gemini-2.5-pro', ...more });
  function withChats(files) {
    const box = history();
    for (const [name, text] of Object.entries(files))
      box.write({ [join(box.home, '.gemini/tmp/shop/chats', name)]: text });
    return box;
  }

  it('keeps one copy of a message in either format, rewound or not', async () => {
    const { usage, logs } = await withChats({
      'session-1.json': JSON.stringify({ sessionId: 'old', messages: [answer('a')] }, null, 2),
      'session-2.jsonl': jsonLines([
        { sessionId: 'new' },
        answer('b', { tokens: null }),
        answer('b'),
        { $rewindTo: 'b' },
        { $set: { messages: [answer('b'), answer('c')] } },
      ]),
    }).report();
    expect(usage).toMatchObject({ requests: 3, tokens: { input: 180, cacheRead: 120, output: 45 } });
    expect(logs.warnings).toEqual([]);
  });

  it('joins a subagent to its call', async () => {
    const output = "Subagent 'scout' finished.\nTermination Reason: MAX_TURNS\nResult:\nHalf.";
    const call = { id: 'c1', name: 'invoke_agent', args: { agent_name: 'scout', prompt: 'Look' } };
    const finished = {
      ...call,
      status: 'success',
      agentId: 'child',
      result: [{ functionResponse: { response: { output } } }],
    };
    const box = withChats({
      'session-1-abcd1234.jsonl': jsonLines([
        { sessionId: 'abcd1234-p' },
        answer('a', { toolCalls: [call] }),
        answer('a', { toolCalls: [finished] }),
      ]),
      'abcd1234-p/child.jsonl': jsonLines([{ sessionId: 'child' }, answer('b', { model: 'gemini-2.5-flash' })]),
    });
    await importConversation(box.ledger, 'gemini', join(box.home, '.gemini/tmp/shop/chats/session-1-abcd1234.jsonl'));
    const { dispatches, logs } = await box.report({ project: 'shop' });
    expect(logs.filesRead).toBe(0);
    expect(dispatches).toMatchObject({
      byModel: [{ model: 'gemini-2.5-flash', count: 1 }],
      byRoleAndClass: [{ role: 'scout', costed: 1 }],
    });
    expect(attempts.where(box.ledger, '1')).toMatchObject([{ report: 'Half.', ending: { kind: 'cut-off' } }]);
  });
});
