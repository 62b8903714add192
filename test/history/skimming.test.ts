import fc from 'fast-check';
import { expect, it, vi } from 'vitest';
import { Transcript } from '../../src/hosts/claude-code/transcript.js';
import { agentCall, agentResult, assistant, history, readLog, result, toolUse, user } from '../support/claude-logs.js';

/** The scanner takes no line that opens with a space. */
const unskimmable = (lines) => lines.map((line) => ` ${line}`);

function reader(name = 's1.jsonl') {
  const box = history();
  return (lines) => readLog(box.log(name, lines));
}

const awkward = fc
  .array(fc.constantFrom('"', '\\', '\n', '}', ']', '{', ',', '好', 'x', 'fifteen letters', '","Uuid":', '<'), {
    maxLength: 12,
  })
  .map((parts) => parts.join(''));
const count = fc.oneof({ weight: 20, arbitrary: fc.nat(99_999) }, fc.constantFrom(2 ** 31, 1e12, -1, 0.5, null, '7'));
const usage = fc.record(
  {
    cache_creation_input_tokens: count,
    cache_read_input_tokens: count,
    cache_creation: fc.record({ ephemeral_1h_input_tokens: fc.nat(9), ephemeral_5m_input_tokens: fc.nat(9) }),
    server_tool_use: fc.record({ web_search_requests: fc.constantFrom(0, 0, 0, 10) }),
    inference_geo: fc.constantFrom('', 'global', 'not_available', 'us'),
    speed: fc.constantFrom('standard', 'standard', null, 'fast'),
    iterations: fc.constantFrom(null, [], [{ output_tokens: 3, type: 'message' }], [{ type: 'compaction' }]),
  },
  { requiredKeys: [], noNullPrototype: true },
);
const callId = fc.constantFrom('t1', 't2', 't3');
const block = fc.oneof(
  awkward.map((text) => ({ type: 'text', text })),
  awkward.map((thinking) => ({ type: 'thinking', thinking })),
  fc
    .tuple(callId, fc.constantFrom('Bash', 'Read', 'Bush', 'Agent', '讀'), fc.boolean(), awkward)
    .map(([id, name, first, command]) => toolUse(id, name, first ? { command } : { limit: [1], command })),
);
const response = fc
  .record({
    id: fc.constantFrom('a', 'b', 'c', 'd', 'e'),
    blocks: fc.array(block, { minLength: 1, maxLength: 3 }),
    model: fc.constantFrom('claude-opus-4-8', 'claude-opus-5-8', '模型', '<synthetic>'),
    input: count,
    output: count,
    stop: fc.constantFrom(null, 'end_turn', 'tool_use'),
    at: fc.integer({ min: Date.UTC(2024, 0), max: Date.UTC(2029, 0) }),
    usage,
  })
  .map(({ id, blocks, ...options }) => blocks.map((one) => assistant(id, { ...options, block: one })));
const other = fc.oneof(
  awkward.map((text) => user(text)),
  fc.tuple(callId, awkward).map(([id, text]) => result(id, text)),
  callId.map((id) => result(id, [{ type: 'image', source: { data: 'AAAA' } }])),
  callId.map((id) => agentResult(id, `a${id}`)),
);
const conversation = fc.array(fc.oneof(response, other), { minLength: 5, maxLength: 25 }).map((parts) => parts.flat());

it.each(['s1.jsonl', 's1/subagents/agent-a1.jsonl'])('reads %s the same skimmed as parsed whole', (name) => {
  const read = reader(name);
  fc.assert(
    fc.property(conversation, (records) => {
      const lines = [user('Go'), ...records].map((record) =>
        JSON.stringify({ ...record, isSidechain: name !== 's1.jsonl' }),
      );
      expect(read(lines)).toEqual(read(unskimmable(lines)));
    }),
    { seed: 1, numRuns: 400 },
  );
});

const ordinary = [
  user('Go'),
  assistant('a', { input: 3, output: 5 }),
  assistant('a', { input: 3, output: 5, block: toolUse('t1', 'Bash', { command: 'ls "a"' }) }),
  result('t1', 'a\nb'),
  user('Again'),
].map((record) => JSON.stringify(record));

it('parses only the first line of an ordinary conversation', () => {
  const parsed = vi.spyOn(Transcript.prototype, 'add');
  const read = reader();
  read(ordinary);
  expect(parsed).toHaveBeenCalledTimes(1);
  read(unskimmable(ordinary));
  expect(parsed).toHaveBeenCalledTimes(1 + ordinary.length);
  parsed.mockRestore();
});

it('loses no response in silence, wherever a crash cut the line before it', () => {
  const read = reader();
  const next = JSON.stringify(assistant('b', { output: 9 }));
  for (const [index, line] of [...ordinary, JSON.stringify(agentCall('t2'))].entries()) {
    for (let cut = 1; cut < line.length; cut++) {
      const lines = [ordinary[0], ...ordinary.slice(1, index), line.slice(0, cut) + next];
      expect(read(lines).problems, lines.at(-1)).toEqual({ junk: 1 });
    }
  }
});
