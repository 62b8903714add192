import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { claudeCodeHistory } from '../../src/hosts/claude-code/history.js';
import { importHistory } from '../../src/insight/import/import-history.js';
import { buildReport } from '../../src/insight/report/report.js';
import { scopeOf } from '../../src/insight/scope.js';
import { Ledger } from '../../src/ledger/ledger.js';
import { loadPrices } from '../../src/ledger/prices/prices.js';
import { scratch } from './scratch.js';

// Claude Code's transcript lines, with their keys in the order that it writes them.

export const START = Date.UTC(2026, 8, 22, 12);
export const OPUS = 'claude-opus-4-8';
export const HAIKU = 'claude-haiku-4-5-20251001';

let lines = 0;
const line = (
  body,
  { at = START, isSidechain = false, parentUuid = null, uuid = `uuid-${lines++}`, cwd = '/code/shop', ...more } = {},
) => ({
  parentUuid,
  isSidechain,
  ...body,
  uuid,
  timestamp: new Date(at).toISOString(),
  ...more,
  cwd,
  sessionId: 's1',
});

export const user = (content, more) => line({ type: 'user', message: { role: 'user', content } }, more);

export const result = (callId, content, { failed, ...more } = {}) =>
  user([{ tool_use_id: callId, type: 'tool_result', content, is_error: failed }], more);

export function assistant(id, options = {}) {
  const {
    block = { type: 'text', text: 'Done.' },
    model = OPUS,
    input = 0,
    output = 0,
    stop = 'end_turn',
    usage,
    requestId = `req_${id}`,
    ...more
  } = options;
  const counts = {
    input_tokens: input,
    cache_creation_input_tokens: 0,
    cache_read_input_tokens: 0,
    output_tokens: output,
    ...usage,
  };
  const message = {
    model,
    id,
    type: 'message',
    role: 'assistant',
    content: [block].flat(),
    stop_reason: stop,
    usage: counts,
  };
  return line({ message, requestId: requestId ?? undefined, type: 'assistant' }, more);
}

export const toolUse = (id, name, input) => ({ type: 'tool_use', id, name, input });

export const agentCall = (id, input = {}, { tool = 'Agent', ...more } = {}) =>
  assistant(`msg_${id}`, { block: toolUse(id, tool, { description: 'Look', prompt: `Do ${id}`, ...input }), ...more });

export function agentResult(callId, agentId, { report = 'The report.', at, ...outcome } = {}) {
  const content = [{ type: 'text', text: report }];
  return result(callId, content, { at, toolUseResult: { status: 'completed', agentId, content, ...outcome } });
}

/** A worker's whole log: its prompt and one answer. */
export const workerLines = (id, options = {}, prompt = 'Work') => [
  user(prompt, { isSidechain: true }),
  assistant(`msg_${id}`, { model: HAIKU, output: 1e6, isSidechain: true, ...options }),
];

export const jsonLines = (records) =>
  records.map((record) => `${typeof record === 'string' ? record : JSON.stringify(record)}\n`).join('');

/** A scratch home with a ledger. `log` writes a file of one project's, and `report` imports and sums up. */
export function history() {
  const box = scratch();
  const ledger = new Ledger(box.state);
  const prices = () => loadPrices(box.state);
  return Object.assign(box, {
    ledger,
    prices,
    log(name, records) {
      const file = join(box.env.CLAUDE_CONFIG_DIR, 'projects/-code-shop', name);
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, jsonLines(records));
      return file;
    },
    async report(options = {}) {
      const logs = await importHistory(ledger, { env: box.env });
      return { ...buildReport(ledger, prices(), scopeOf({ timezone: 'UTC', ...options })), logs };
    },
  });
}

/** What a file holds, without the means to read on in it. */
export function readLog(file) {
  const { threads, problems } = claudeCodeHistory.read(file, 0);
  return { threads, problems };
}
