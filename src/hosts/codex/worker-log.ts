import { join } from 'node:path';
import { type ModelResponse, tokenCount } from '../../core/usage.js';
import type { Ending, ToolLog } from '../../core/worker.js';
import { visitRecords } from '../../system/json-lines.js';
import { listFolder } from '../../system/list-folder.js';
import { endingOf } from '../headless.js';

interface Payload {
  type?: string;
  role?: string;
  content?: unknown;
  arguments?: string;
  input?: string;
  output?: unknown;
  item?: {
    type?: string;
    command?: string[];
    exit_code?: number | null;
    status?: string;
    changes?: Record<string, { move_path?: string | null } | null>;
  };
  error?: { message?: string } | null;
  response_id?: string;
  model?: string;
  effort?: string | null;
  subagent_history_start_ordinal?: number;
  usage?: Record<string, number>;
}

export interface WorkerLog {
  toolLog: ToolLog;
  responses: ModelResponse[];
  /** Of the last turn. Codex logs none for a main thread that has its model's default. */
  effort: string | null;
  /** The last turn's last message, unless a tool call came after it. */
  answer: string;
  /** Null while the last turn is still open. */
  ending: Ending | null;
  /** When the last turn began. */
  turnAt: number;
  /** When it ended. */
  endedAt: number;
  /** In the last turn: what the sandbox refused, and whether any tool got past it. */
  refused: string[];
  didWork: boolean;
}

/** What Codex's own sandbox says when it refuses an edit, or can't start at all. */
const REFUSAL = /^(patch rejected|bwrap): .*/m;

export const INTERRUPTED: Ending = { kind: 'cut-off', why: 'it was interrupted' };

/** The ending of a turn that Codex reports as failed. Its message is all that tells the kinds apart. */
export function endingOfFailure(why: string): Ending {
  return { kind: /max_output_tokens|context window/.test(why) ? 'cut-off' : 'blocked', why };
}

/** Reads one thread's rollout file, from the time `since` on. Null when it can't be read. */
export function readWorkerLog(file: string, since = 0): WorkerLog | null {
  const toolLog: ToolLog = { commands: [], edits: [], shown: [], toolCalls: 0 };
  const log: WorkerLog = {
    toolLog,
    responses: [],
    effort: null,
    answer: '',
    ending: null,
    turnAt: 0,
    endedAt: 0,
    refused: [],
    didWork: false,
  };

  const onEvent = ({ type, item, error }: Payload, at: number): void => {
    if (type === 'task_started')
      Object.assign(log, { answer: '', ending: null, turnAt: at, refused: [], didWork: false });
    if (type === 'task_complete') log.ending = error ? endingOfFailure(error.message ?? '') : endingOf(log.answer);
    if (type === 'turn_aborted') log.ending = INTERRUPTED;
    if (type === 'task_complete' || type === 'turn_aborted') log.endedAt = at;
    if (type !== 'item_completed') return;
    if (item?.type === 'CommandExecution') {
      const failed = typeof item.exit_code === 'number' ? item.exit_code !== 0 : null;
      toolLog.commands.push({ command: item.command?.at(-1) ?? '', failed });
      log.didWork ||= failed === false;
    }
    if (item?.type === 'FileChange' && item.status === 'completed') {
      for (const [path, change] of Object.entries(item.changes ?? {}))
        toolLog.edits.push(path, ...(change?.move_path ? [change.move_path] : []));
      toolLog.commandsBeforeLastEdit = toolLog.commands.length;
      log.didWork = true;
    }
  };

  const onItem = ({ type = '', role, content, output, input, arguments: given }: Payload): void => {
    if (role === 'assistant') log.answer = textOf(content);
    else if (type.endsWith('_call')) {
      toolLog.toolCalls++;
      toolLog.shown.push(given ?? input ?? '');
      log.answer = '';
    } else if (role !== 'developer') {
      const text = textOf(output ?? content);
      toolLog.shown.push(text);
      log.refused.push(...(output ? (REFUSAL.exec(text) ?? []).slice(0, 1) : []));
    }
  };

  let ownFrom: number | undefined;
  const readable = visitRecords<{ type?: string; timestamp?: string; ordinal?: number; payload?: Payload }>(
    file,
    (record) => {
      const { type, timestamp = '', ordinal = Infinity, payload } = record;
      if (!payload) return;
      ownFrom ??= payload.subagent_history_start_ordinal ?? 0;
      if (Date.parse(timestamp) < since) return;
      // A child may open with its parent's history: it was shown that, and did none of it.
      if (ordinal < ownFrom) {
        if (payload.role !== 'developer') toolLog.shown.push(textOf(payload.output ?? payload.content));
        return;
      }
      if (type === 'event_msg') onEvent(payload, Date.parse(timestamp));
      if (type === 'turn_context') log.effort = payload.effort ?? null;
      if (type === 'response_item') onItem(payload);
      if (type === 'token_usage_record') log.responses.push(responseOf(payload, Date.parse(timestamp)));
    },
  );
  return readable ? log : null;
}

export function responseOf({ response_id, model = 'unknown', usage = {} }: Payload, at: number): ModelResponse {
  const cacheRead = tokenCount(usage.cached_input_tokens);
  const cacheWrite5m = tokenCount(usage.cache_write_input_tokens);
  const input = Math.max(0, tokenCount(usage.input_tokens) - cacheRead - cacheWrite5m);
  const tokens = { input, output: tokenCount(usage.output_tokens), cacheRead, cacheWrite5m, cacheWrite1h: 0 };
  return { key: `codex:${response_id}`, model, at, tokens };
}

function textOf(content: unknown): string {
  if (!Array.isArray(content)) return typeof content === 'string' ? content : '';
  return content.flatMap((part: { text?: string } | null) => (part?.text ? unwrap(part.text) : [])).join('\n');
}

/** A command run from a script comes back as JSON, in which its output's quotes and line ends are escaped. */
function unwrap(text: string): string {
  try {
    return text.startsWith('{"chunk_id"') ? String(JSON.parse(text).output) : text;
  } catch {
    return text;
  }
}

/** Rollouts are filed under year, month and day, and the one sought is nearly always today's. */
export function rolloutOf(home: string, thread: string): string | undefined {
  const days = listFolder(join(home, 'sessions')).flatMap(listFolder).flatMap(listFolder);
  for (const day of days.toReversed()) {
    const file = listFolder(day).find((path) => path.endsWith(`-${thread}.jsonl`));
    if (file) return file;
  }
  return undefined;
}
