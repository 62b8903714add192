import { appendFileSync, symlinkSync, truncateSync } from 'node:fs';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import {
  agentCall,
  agentResult,
  assistant,
  history,
  jsonLines,
  readLog,
  result,
  toolUse,
  user,
} from '../support/claude-logs.js';

const answer = (id) => assistant(id, { output: 1 });
const outcome = async (box) => {
  const { usage, logs } = await box.report();
  return { requests: usage.requests, ...Object.fromEntries(logs.warnings.map(({ kind, count }) => [kind, count])) };
};

it('warns of a torn last line, and counts it once it is whole', async () => {
  const box = history();
  const file = box.log('s1.jsonl', [answer('a')]);
  const text = JSON.stringify(answer('b'));
  appendFileSync(file, text.slice(0, 90));
  expect(await outcome(box)).toEqual({ requests: 1, torn: 1 });
  appendFileSync(file, text.slice(90));
  expect(await outcome(box)).toEqual({ requests: 2 });
});

it('counts each id once, whatever characters it has', async () => {
  const box = history();
  const ids = ['a",[1', 'b\\', 'c'];
  box.log('s1.jsonl', ids.map(answer));
  box.log('s2.jsonl', ids.toReversed().slice(0, 1).map(answer));
  box.log('s3.jsonl', ids.map(answer));
  expect(await outcome(box)).toEqual({ requests: 3 });
});

it('reads counts that a gateway quoted', async () => {
  const box = history();
  const quoted = JSON.stringify(assistant('b', { output: 70 })).replace(/(_tokens":)(\d+)/g, '$1"$2"');
  box.log('s1.jsonl', [answer('a'), quoted]);
  expect((await box.report()).usage.byModel).toMatchObject([{ requests: 2, tokens: { output: 71 } }]);
});

it('counts junk, and unknown records that hold usage, every time, and reads on', async () => {
  const box = history();
  const glued = JSON.stringify(result('t', 'x'.repeat(99))).slice(0, 200) + JSON.stringify(answer('lost'));
  box.log('s1.jsonl', [
    answer('a'),
    'not json',
    '[1]',
    'null',
    '\u0000\u0001',
    glued,
    '  ',
    { type: 'hologram', usage: { output_tokens: 9 } },
    { type: 'bridge-session' },
    { type: 'window-moved', note: 'It says "output_tokens":9' },
    answer('b'),
  ]);
  for (const _time of [1, 2]) expect(await outcome(box)).toEqual({ requests: 2, junk: 5, unknownType: 1 });
});

it('reads past a 100 MB line, in a file over 512 MB', async () => {
  const box = history();
  const file = box.log('s1.jsonl', [answer('a')]);
  for (const [id, size] of Object.entries({ b: 100e6, c: 540e6 })) {
    truncateSync(file, size);
    appendFileSync(file, `\n${jsonLines([answer(id)])}`);
  }
  expect(await outcome(box)).toEqual({ requests: 3, tooLong: 2 });
});

it('reads a line of several megabytes', async () => {
  const box = history();
  box.log('s1.jsonl', [user('Go'), assistant('a', { block: { type: 'text', text: '好'.repeat(2e6) } }), answer('b')]);
  expect(await outcome(box)).toEqual({ requests: 2 });
});

it('names a file that it cannot read', async () => {
  const box = history();
  const loop = box.log('s1.jsonl', [answer('a')]).replace('s1', 's2');
  // Permissions don't stop root, and a link to itself stops everyone.
  symlinkSync(loop, loop);
  expect((await box.report()).logs.warnings).toMatchObject([{ kind: 'unreadable', file: loop }]);
  expect(await outcome(box)).toEqual({ requests: 1, unreadable: 1 });
});

it('keeps what a rewritten file held, and adds what it holds now', async () => {
  const box = history();
  box.log('s1.jsonl', [answer('a'), answer('b')]);
  await box.report();
  box.log('s1.jsonl', [answer('b'), answer('c')]);
  expect(await outcome(box)).toEqual({ requests: 3, rewritten: 1 });
});

const split = { ephemeral_5m_input_tokens: 3, ephemeral_1h_input_tokens: 4 };
const conversation = [
  user('Go'),
  assistant('a', {
    block: toolUse('t1', 'Bash', { command: 'echo "好\\n" ],"stop_reason":', id: null }),
    output: 2,
    stop: null,
  }),
  assistant('a', {
    block: toolUse('t2', 'Read', { usage: { output_tokens: 99 } }),
    output: 8,
    usage: { cache_creation_input_tokens: 7, cache_creation: split },
  }),
  result('t1', 'é"}]},"uuid"', { failed: false }),
  result('t2', 'no', { failed: true }),
  assistant('b', {
    block: [{ type: 'text', text: 'Two blocks' }, toolUse('t3', 'Agent', { prompt: 'Look' })],
    input: 5,
  }),
  agentResult('t3', 'a3'),
  agentCall('t4'),
  result('t4', 'Refused', { failed: true }),
];

it('reads the same whatever the spacing, key order and line ends', () => {
  const box = history();
  const read = (lines) => readLog(box.log('s1.jsonl', lines));
  const usual = read(conversation);
  expect(usual.threads[0]).toMatchObject({ responses: { length: 3 }, calls: { length: 2 }, tools: { length: 4 } });
  expect(read(conversation.map((record) => JSON.stringify(record, null, 1).replaceAll('\n', '')))).toEqual(usual);
  expect(read(conversation.map((record) => Object.fromEntries(Object.entries(record).reverse())))).toEqual(usual);
  expect(read(conversation.map((record, index) => `${index ? '' : '\ufeff'}${JSON.stringify(record)}\r`))).toEqual(
    usual,
  );
});

it('passes over a typed prompt unparsed with the same result, and never over a notification', () => {
  const box = history();
  const read = (lines) => readLog(box.log('s1.jsonl', lines));
  const notice = '<task-notification><task-id>a1</task-id><tool-use-id>t1</tool-use-id><status>failed</status>';
  // With no request id, only the prompt between them tells two responses of one id apart.
  const viaGateway = (input) => ({ ...assistant('same', { input }), requestId: undefined });
  for (const space of ['', ' ', '\n', '\u3000']) {
    const lines = [user('Go'), agentCall('t1'), viaGateway(5), user('And again'), viaGateway(9), user(space + notice)];
    const usual = read(lines);
    expect(usual.threads[0]).toMatchObject({ responses: { length: 3 }, calls: [{ ending: { kind: 'blocked' } }] });
    expect(read(lines.map((record) => JSON.stringify(record, null, 1).replaceAll('\n', '')))).toEqual(usual);
  }
});

it('survives any value in any field of a record', async () => {
  const box = history();
  const odd = [null, -1, 1e300, 0.5, '', 'x', true, [], [null], {}, '+275760-09-13T00:00:00Z'];
  const pathsOf = (value) =>
    typeof value === 'object' && value
      ? Object.keys(value).flatMap((key) => [[key], ...pathsOf(value[key]).map((path) => [key, ...path])])
      : [];
  const paths = pathsOf(conversation);
  const changes = fc.tuple(fc.constantFrom(...paths), fc.constantFrom(...odd));
  fc.sample(changes, { seed: 1, numRuns: 600 }).forEach(([path, value], index) => {
    const records = JSON.parse(JSON.stringify(conversation).replace(/"(req_|msg_)?(a|b|t\d)"/g, `"$1$2-${index}"`));
    path.slice(0, -1).reduce((parent, key) => parent[key], records)[path.at(-1)] = value;
    box.log(`s${index}.jsonl`, records);
  });
  expect((await outcome(box)).requests).toBeGreaterThan(1500);
});
