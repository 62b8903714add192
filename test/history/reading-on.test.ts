import { appendFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { HISTORY } from '../../src/hosts/histories.js';
import { readBatch, writeBatch } from '../../src/insight/import/batch.js';
import { importHistory } from '../../src/insight/import/import-history.js';
import { knownFiles, planImport } from '../../src/insight/import/plan.js';
import { scanForRedos } from '../../src/insight/redos/scan.js';
import { Ledger } from '../../src/ledger/ledger.js';
import { prune } from '../../src/ledger/prune.js';
import {
  agentCall,
  agentResult,
  assistant,
  history,
  jsonLines,
  result,
  START,
  toolUse,
  user,
} from '../support/claude-logs.js';

/** Only a long log gets a bookmark. */
const PADDING = ' '.repeat(2e6);
const iso = (at) => new Date(at).toISOString();
const commandOf = ({ id, size }) => (size % 8 ? `wc -l src/f${id}.ts` : 'npm test');
const promptOf = ({ size }) => `Task ${size % 2}`;

/** Each host's lines for a step. `back` is an earlier step, which is now and then very old. */
const HOSTS = {
  'claude-code': {
    file: '.claude/projects/-code-shop/s1.jsonl',
    first: [user('Go')],
    tool: ({ id, at, size, ...step }, answered = true) => [
      assistant(`m${id}`, { at, input: size, output: 1, stop: null }),
      assistant(`m${id}`, {
        at,
        input: size,
        output: 9,
        block: toolUse(`t${id}`, size % 7 ? 'Bash' : `Tool${size % 3}`, { command: commandOf({ id, size }) }),
      }),
      ...(answered && step.kind !== 'slow' ? [result(`t${id}`, 'x'.repeat(size), { at })] : []),
    ],
    slow: (step) => HOSTS['claude-code'].tool(step, false),
    late: ({ back, at }) => [result(`t${back.id}`, 'At last.', { at })],
    again: ({ back }) => HOSTS['claude-code'].tool(back),
    human: ({ at }) => [user('Next', { at })],
    compact: ({ at, size }) => [
      { type: 'system', subtype: 'compact_boundary', compactMetadata: { preTokens: size } },
      user('So far', { at }),
    ],
    dispatch: ({ id, at, size }) => [
      agentCall(`c${id}`, { prompt: promptOf({ size }) }, { at }),
      {
        type: 'progress',
        timestamp: iso(at),
        parentToolUseID: `c${id}`,
        data: { agentId: `w${id}`, message: assistant(`w${id}`, { output: size }) },
      },
      agentResult(`c${id}`, `w${id}`, { at: at + 1, status: size % 3 ? 'completed' : 'async_launched' }),
    ],
    report: ({ sent, at }) => [
      user(
        `<task-notification><task-id>w${sent.id}</task-id><tool-use-id>c${sent.id}</tool-use-id><status>completed</status><result>Ok</result></task-notification>`,
        { at },
      ),
    ],
    resume: ({ id, sent, at }) => [
      assistant(`m${id}`, { at, block: toolUse(`r${id}`, 'SendMessage', {}) }),
      result(`r${id}`, 'Sent.', { at, toolUseResult: { resumedAgentId: `w${sent.id}` } }),
    ],
  },
  codex: {
    file: '.codex/sessions/2026/09/22/rollout-2026-09-22T12-00-00-s1.jsonl',
    first: [
      { timestamp: iso(START), type: 'session_meta', payload: { id: 's1', cwd: '/code/shop' } },
      { type: 'turn_context', payload: { model: 'gpt-5.5' } },
    ],
    line: (at, type, payload) => ({ timestamp: iso(at), type, payload }),
    call({ id, at, size }, name, input, output) {
      const { line } = HOSTS.codex;
      const limits = { primary: { used_percent: Math.floor(id / 40), window_minutes: 300, resets_at: 2e9 } };
      return [
        line(at, 'response_item', { type: 'function_call', call_id: `t${id}`, name, arguments: JSON.stringify(input) }),
        line(at + 500, 'token_usage_record', {
          response_id: `m${id}`,
          usage: { input_tokens: size, output_tokens: 9 },
        }),
        line(at + 500, 'event_msg', { type: 'token_count', rate_limits: limits }),
        ...(output
          ? [line(at + 600, 'response_item', { type: 'function_call_output', call_id: `t${id}`, output })]
          : []),
      ];
    },
    tool: (step) => HOSTS.codex.call(step, 'exec_command', { cmd: commandOf(step) }, 'x'.repeat(step.size)),
    slow: (step) => HOSTS.codex.call(step, 'exec_command', { cmd: 'make' }),
    late: ({ back, at }) =>
      back.kind === 'slow' && !back.answered && Object.assign(back, { answered: true })
        ? [
            HOSTS.codex.line(at, 'response_item', {
              type: 'function_call_output',
              call_id: `t${back.id}`,
              output: 'At last.',
            }),
          ]
        : [],
    human: ({ at }) => [HOSTS.codex.line(at, 'event_msg', { type: 'user_message' })],
    dispatch: (step) =>
      HOSTS.codex.call(
        step,
        'spawn_agent',
        { message: promptOf(step) },
        step.size % 3 ? `{"agent_id":"w${step.id}"}` : 'No.',
      ),
  },
  gemini: {
    file: '.gemini/tmp/shop/chats/session-1-s1s1s1s1.jsonl',
    first: [{ sessionId: 's1s1s1s1' }],
    call({ id, at, size }, name, args, output) {
      const message = { id: `m${id}`, timestamp: iso(at), type: 'gemini', model: 'gemini-2.5-pro' };
      const call = {
        id: `t${id}`,
        name,
        args,
        status: 'success',
        timestamp: iso(at + 1),
        result: [{ functionResponse: { response: { output } } }],
      };
      return [message, { ...message, tokens: { input: size, output: 9 } }, { ...message, toolCalls: [call] }];
    },
    tool: (step) => HOSTS.gemini.call(step, 'run_shell_command', { command: commandOf(step) }, 'x'.repeat(step.size)),
    again: ({ back }) => HOSTS.gemini.tool({ ...back, size: back.size + 8 }),
    human: ({ id, at }) => [{ id: `m${id}`, timestamp: iso(at), type: 'user', content: [{ text: 'Next' }] }],
    dispatch: (step) =>
      HOSTS.gemini.call(step, 'invoke_agent', { agent_name: 'scout', prompt: promptOf(step) }, 'Found.'),
  },
};

const WEIGHTS = {
  tool: 120,
  human: 12,
  dispatch: 14,
  report: 8,
  slow: 4,
  late: 3,
  again: 3,
  compact: 2,
  resume: 2,
  junk: 1,
};
const KINDS = Object.entries(WEIGHTS).flatMap(([kind, weight]) => Array(weight).fill(kind));
const dice = (length) => fc.noShrink(fc.noBias(fc.array(fc.nat(1e6), { minLength: length, maxLength: length })));

function linesOf(host, rolls) {
  const steps = [];
  let at = START;
  return rolls.flatMap((roll, id) => {
    at += 1000 + (roll % 97) * 1500;
    const reach = roll % 5 ? roll % 11 : roll % 150;
    const back = steps.filter(({ kind }) => kind === 'slow' || (kind === 'tool' && roll % 2)).at(-1 - reach);
    const sent = steps.filter(({ kind }) => kind === 'dispatch').at(-1 - (roll % 13));
    const step = { id, at, kind: KINDS[roll % KINDS.length], size: 1 + (roll % 991), back, sent };
    steps.push(step);
    if (step.kind === 'junk') return ['{"cut'];
    if (({ late: 1, again: 1 }[step.kind] && !back) || ({ report: 1, resume: 1 }[step.kind] && !sent)) return [];
    return (HOSTS[host][step.kind] ?? HOSTS[host].tool)(step);
  });
}

function growing(host, lines = []) {
  const box = history();
  const file = join(box.home, HOSTS[host].file);
  box.write({ [file]: jsonLines([...HOSTS[host].first, PADDING, ...lines]) });
  const refresh = async (ledger = box.ledger) => {
    await importHistory(ledger, { env: box.env });
    await scanForRedos(ledger, { env: box.env });
  };
  return Object.assign(box, { file, refresh });
}

/** All that an import stores. A dispatch's id is random, so its call's stands in for it. */
function contentsOf(ledger) {
  const tables =
    'threads traces toolUse commandRuns responseFacts spend dispatches briefs attempts aftermaths lastTurns logFiles quotaReadings'.split(
      ' ',
    );
  const calls = new Map(ledger.all('SELECT id, callId FROM dispatches').map(({ id, callId }) => [id, callId]));
  const plain = (_, value) =>
    value instanceof Uint8Array ? Buffer.from(value).toString('hex') : (calls.get(value) ?? value);
  return Object.fromEntries(
    tables.map((table) => [
      table,
      ledger
        .all(`SELECT * FROM ${table}`)
        .map((row) => JSON.stringify(row, plain))
        .sort(),
    ]),
  );
}

function spyOnReads(host, method) {
  const spy = vi.spyOn(HISTORY[host], method);
  onTestFinished(() => spy.mockRestore());
  return spy;
}

it.each(Object.keys(HOSTS))(
  'reads on in a log of %s with the result of reading it whole',
  async (host) => {
    const [read, timeline] = ['read', 'timeline'].map((method) => spyOnReads(host, method));
    const property = fc.asyncProperty(dice(320), dice(16), async (rolls, cuts) => {
      const box = growing(host);
      const whole = new Ledger(join(box.root, 'whole'));
      const text = jsonLines(linesOf(host, rolls));
      // Half of the cuts tear a line.
      const ends = cuts
        .map((cut) => Math.floor((cut / 1e6) * text.length))
        .map((end) => (end % 2 ? end : text.indexOf('\n', end) + 1));
      let written = 0;
      for (const end of [...ends.sort((a, b) => a - b), text.length]) {
        appendFileSync(box.file, text.slice(written, end));
        written = end;
        await box.refresh();
        whole.exec('DELETE FROM bookmarks; DELETE FROM aftermathScans');
        await box.refresh(whole);
      }
      expect(contentsOf(box.ledger)).toEqual(contentsOf(whole));

      const once = new Ledger(join(box.root, 'once'));
      await box.refresh(once);
      const { threads, traces, toolUse: tools } = contentsOf(once);
      expect(contentsOf(box.ledger)).toMatchObject({ threads, traces, toolUse: tools });
    });
    await fc.assert(property, { seed: 20, numRuns: 3 });
    const resumed = read.mock.results.filter(
      ({ value }, index) => read.mock.calls[index][2] && value.threads[0].since > 0,
    );
    expect(resumed.length).toBeGreaterThan(15);
    // Only a worker's own log says when a Codex dispatch returned.
    if (host !== 'codex') expect(timeline.mock.calls.filter(([, from]) => from > 0).length).toBeGreaterThan(20);
  },
  600_000,
);

it('looks for redos only in the logs of the agents that were at work since the last prompt', async () => {
  const box = history();
  const [old, now] = [START, START + 3_600_000];
  const writes = (id, content, at) =>
    box.log(`s1/subagents/agent-${id}.jsonl`, [
      assistant(id, { at, isSidechain: true, block: toolUse(id, 'Write', { file_path: '/code/a.ts', content }) }),
      result(id, 'ok', { at, isSidechain: true }),
    ]);
  const sent = (id, at) => [agentCall(id, {}, { at }), agentResult(id, id, { at: at + 2 })];
  const refresh = () => box.report().then(() => scanForRedos(box.ledger, { env: box.env }));
  writes('early', 'const one = 1;', old + 1);
  const main = box.log('s1.jsonl', [...sent('early', old), user('Next', { at: now })]);
  await refresh();

  const timeline = spyOnReads('claude-code', 'timeline');
  const files = [main, writes('late', 'const two = 2;', now + 2), writes('stray', 'export {};', now + 9)];
  appendFileSync(main, jsonLines(sent('late', now + 1)));
  await refresh();
  expect(timeline.mock.calls.map(([read]) => read.toSorted())).toEqual([files]);
  expect(box.ledger.all('SELECT callId, kind FROM aftermaths JOIN dispatches ON id = dispatchId ORDER BY 1')).toEqual([
    { callId: 'early', kind: 'none' },
    { callId: 'late', kind: 'overwrite' },
  ]);
});

describe('a bookmark', () => {
  const step = (id) => HOSTS['claude-code'].tool({ id, at: START + id * 60_000, size: 10 });
  async function bookmarked() {
    const box = growing('claude-code', Array.from({ length: 99 }, (_, id) => step(id)).flat());
    const grow = (id) => appendFileSync(box.file, jsonLines(step(id)));
    await box.refresh();
    grow(99);
    await box.refresh();
    return Object.assign(box, { grow, bookmarks: () => box.ledger.all('SELECT path FROM bookmarks').length });
  }

  it('spares all the bytes before it', async () => {
    const box = await bookmarked();
    writeFileSync(box.file, readFileSync(box.file, 'utf8').replace(PADDING, PADDING.replaceAll(' ', 'x')));
    box.grow(100);
    expect(await box.report()).toMatchObject({ usage: { requests: 101 }, logs: { warnings: [] } });
  });

  it('is not used in a log that was rewritten', async () => {
    const box = await bookmarked();
    rmSync(box.file);
    writeFileSync(box.file, jsonLines([...step(200), PADDING, PADDING]));
    expect(await box.report()).toMatchObject({ usage: { requests: 101 }, logs: { warnings: [{ kind: 'rewritten' }] } });
  });

  it('is passed by one of two imports that both read on from it', async () => {
    const box = await bookmarked();
    box.grow(100);
    const known = knownFiles(box.ledger);
    const { batches } = planImport([{ host: 'claude-code', files: [box.file] }], (path) => known.get(path));
    const slow = await readBatch(box.ledger, batches[0]);
    for (let id = 101; id < 200; id++) box.grow(id);
    await box.refresh();
    const before = contentsOf(box.ledger);
    writeBatch(box.ledger, slow);
    expect(contentsOf(box.ledger)).toEqual(before);
  });

  it('goes with a prune, and does not bring the commands back', async () => {
    const box = await bookmarked();
    expect(box.bookmarks()).toBe(1);
    prune(box.ledger, Date.now());
    expect(box.bookmarks()).toBe(0);
    box.grow(100);
    await box.refresh();
    expect(box.bookmarks()).toBe(0);
  });
});
