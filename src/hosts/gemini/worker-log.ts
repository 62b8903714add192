import { resolve } from 'node:path';
import { type ModelResponse, tokenCount } from '../../core/usage.js';
import type { Ending, ToolLog } from '../../core/worker.js';
import { visitRecords } from '../../system/json-lines.js';

export interface ToolCall {
  id?: string;
  /** The subagent that it started. */
  agentId?: string;
  timestamp?: string;
  name?: string;
  args?: Record<string, unknown>;
  status?: string;
  resultDisplay?: { originalContent?: unknown } | null;
  result?: { functionResponse?: { response?: { output?: string; error?: string } } }[];
}

export interface Message {
  id?: string;
  type?: string;
  timestamp?: string;
  content?: string | { text?: string }[];
  model?: string;
  tokens?: Record<string, number> | null;
  toolCalls?: ToolCall[];
}

export interface WorkerLog {
  toolLog: ToolLog;
  responses: ModelResponse[];
  /** The text of its last message, if that ended the turn. */
  answer: string;
  /** Since it was last prompted. */
  latestCalls: ToolCall[];
  /** Its last message. */
  last: Message;
  /** It has been given its grace turn, after which the host takes no other. */
  inGraceTurn: boolean;
  /** The limit that led to that turn, if one did. The host reports an answer from it as a success. */
  cutOff: Ending | null;
}

export const EDIT_TOOLS = ['write_file', 'replace'];
export const SHELL_TOOL = 'run_shell_command';
export const REPORT_TOOL = 'complete_task';

export const GRACE_WORDS = 'You have one final chance';
const GRACE_TURN = RegExp(`^You have (exceeded the [a-z ]+|stopped calling tools without finishing)\\. ${GRACE_WORDS}`);

export function textOf({ content }: Message): string {
  return Array.isArray(content) ? content.map((part) => part?.text ?? '').join('') : String(content ?? '');
}

/** The ending of a subagent that this message tells of a limit. One that only forgot to report is not cut off. */
export function cutOffBy(message: Message): Ending | null {
  const cause = message.type === 'user' ? GRACE_TURN.exec(textOf(message))?.[1] : undefined;
  if (!cause?.startsWith('exceeded')) return null;
  return { kind: 'cut-off', why: `the worker reached its ${cause.includes('time') ? 'time' : 'turn'} limit` };
}

/** Each message as it was last written, since one is written again whenever it changes. Null when the log can't be read. */
function readMessages(file: string): Message[] | null {
  const messages = new Map<string, Message>();
  const keep = (record: Message): void => {
    if (record.id) messages.set(record.id, { ...messages.get(record.id), ...record });
  };
  return visitRecords(file, keep) ? [...messages.values()] : null;
}

/** Reads one chat log, of a session or a subagent, with the tool calls from `since` on. Null when it can't be read. */
export function readWorkerLog(file: string, cwd: string, since = 0): WorkerLog | null {
  const messages = readMessages(file);
  if (!messages) return null;

  const toolLog: ToolLog = { commands: [], edits: [], shown: [], toolCalls: 0 };
  const log: WorkerLog = {
    toolLog,
    responses: [],
    answer: '',
    latestCalls: [],
    last: {},
    inGraceTurn: false,
    cutOff: null,
  };
  for (const message of messages) {
    const { type, toolCalls = [] } = message;
    const text = textOf(message);
    log.last = message;
    if (type === 'user' && text) {
      toolLog.shown.push(text);
      Object.assign(log, {
        answer: '',
        latestCalls: [],
        inGraceTurn: GRACE_TURN.test(text),
        cutOff: cutOffBy(message),
      });
    }
    if (type !== 'gemini') continue;
    if (message.tokens) log.responses.push(responseOf(message));
    log.answer = toolCalls.length > 0 ? '' : text;
    log.latestCalls.push(...toolCalls);
    // A subagent's report is no source for its own citations.
    for (const call of toolCalls)
      if (call.name !== REPORT_TOOL && !(Date.parse(call.timestamp ?? '') < since)) follow(toolLog, call, cwd);
  }
  return log;
}

export function resultOf({ result }: ToolCall): string {
  const { output, error } = result?.[0]?.functionResponse?.response ?? {};
  return String(output ?? error ?? '');
}

function follow(toolLog: ToolLog, call: ToolCall, cwd: string): void {
  const { name = '', args = {}, status } = call;
  const result = resultOf(call);
  toolLog.toolCalls++;
  toolLog.shown.push(Object.values(args).join('\n'), result);
  if (EDIT_TOOLS.includes(name) && status === 'success') {
    toolLog.edits.push(resolve(cwd, String(args.file_path)));
    toolLog.commandsBeforeLastEdit = toolLog.commands.length;
  }
  if (name !== SHELL_TOOL) return;
  // A command that fails still has the status "success". Only the last lines of its result say otherwise.
  const failed = status === 'error' || /^(Exit Code: [1-9]|Signal: )/m.test(result.slice(-200));
  const known = failed || (status === 'success' && !args.is_background);
  toolLog.commands.push({ command: String(args.command), failed: known ? failed : null });
}

export function responseOf({ id, model = 'unknown', timestamp = '', tokens: counts }: Message): ModelResponse {
  const cacheRead = tokenCount(counts?.cached);
  const input = Math.max(0, tokenCount(counts?.input) - cacheRead) + tokenCount(counts?.tool);
  const output = tokenCount(counts?.output) + tokenCount(counts?.thoughts);
  return {
    key: `gemini:${id}`,
    model,
    at: Date.parse(timestamp),
    tokens: { input, output, cacheRead, cacheWrite5m: 0, cacheWrite1h: 0 },
  };
}
