import { execFileSync } from 'node:child_process';
import { statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { importConversation } from '../../src/insight/import/conversation.js';
import { attempts } from '../../src/ledger/attempts.js';
import { briefs } from '../../src/ledger/dispatches.js';
import { history, jsonLines } from '../support/claude-logs.js';
import { describeWith } from '../support/programs.js';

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

  it('prices the turns of a fast thread at their own rate', async () => {
    const costAt = async (service_tier) => {
      const settings = record('event_msg', { type: 'thread_settings_applied', thread_settings: { service_tier } });
      const records = [meta('p'), settings, turn('1'), billed('r1', 'gpt-5.5')];
      const dated = records.map((each) => ({ ...each, timestamp: '2026-12-01T12:00:00.000Z' }));
      return (await withRollouts(dated).report()).usage.costUsd;
    };
    expect((await costAt('priority')) / (await costAt('default'))).toBeCloseTo(2.5);
    expect(await costAt('scale')).toBeNull();
  });

  describeWith(['zstd'], 'packed logs', () => {
    const pack = (file) => execFileSync('zstd', ['--quiet', '--rm', file]);
    const long = [meta('p'), turn('1'), ...Array.from({ length: 3000 }, (_, i) => counted(110 * (i + 1)))];

    it('counts them once, though they were read before they were packed, and skips what a fork replays', async () => {
      const fork = [meta('a', { forked_from_id: 'p' }), ...long.slice(0, 3), turn('a'), counted(221)];
      const [before, after] = [withRollouts(long, fork), withRollouts(long, fork)];
      const plain = await before.report();
      expect(plain.usage.requests).toBe(3001);
      for (const box of [before, after]) {
        box.files.forEach(pack);
        expect(await box.report()).toMatchObject({ usage: plain.usage, logs: { filesRead: 2, warnings: [] } });
      }
    });

    it('keeps what precedes the damage in one, and says so', async () => {
      const box = withRollouts(long);
      pack(box.files[0]);
      truncateSync(`${box.files[0]}.zst`, statSync(`${box.files[0]}.zst`).size - 200);
      const { usage, logs } = await box.report();
      expect([usage.requests > 1000, usage.requests < 3000, logs.warnings.length > 0]).toEqual([true, true, true]);
    });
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

  it('counts the logs that it writes inside its sandbox', async () => {
    const box = withChats({ 'session-1.jsonl': jsonLines([{ sessionId: 'outside' }, answer('a')]) });
    const file = join(box.home, '.cache/.gemini/tmp/shop/chats/session-2.jsonl');
    box.write({ [file]: jsonLines([{ sessionId: 'inside' }, answer('b')]) });
    expect((await box.report()).usage.requests).toBe(2);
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
