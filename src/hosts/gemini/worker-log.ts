import { resolve } from 'node:path';
import { type ModelResponse, tokenCount } from '../../core/usage.js';
import type { ToolLog } from '../../core/worker.js';
import { visitRecords } from '../../system/json-lines.js';

export interface ToolCall {
  id?: string;
  /** The subagent that it started. */
  agentId?: string;
  timestamp?: string;
  name?: string;
  args?: Record<string, unknown>;
  status?: string;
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
}

export const EDIT_TOOLS = ['write_file', 'replace'];
export const SHELL_TOOL = 'run_shell_command';

/** Reads one chat log, of a session or a subagent. Null when it can't be read. */
export function readWorkerLog(file: string, cwd: string): WorkerLog | null {
  // A message is written again each time that it changes.
  const messages = new Map<string, Message>();
  const keep = (record: Message): void => {
    if (record.id) messages.set(record.id, { ...messages.get(record.id), ...record });
  };
  if (!visitRecords(file, keep)) return null;

  const toolLog: ToolLog = { commands: [], edits: [], shown: [], toolCalls: 0 };
  const log: WorkerLog = { toolLog, responses: [], answer: '', latestCalls: [] };
  for (const message of messages.values()) {
    const { type, content, toolCalls = [] } = message;
    const text = Array.isArray(content) ? content.map((part) => part.text ?? '').join('') : (content ?? '');
    if (type === 'user' && text) {
      toolLog.shown.push(text);
      Object.assign(log, { answer: '', latestCalls: [] });
    }
    if (type !== 'gemini') continue;
    if (message.tokens) log.responses.push(responseOf(message));
    log.answer = toolCalls.length > 0 ? '' : text;
    log.latestCalls.push(...toolCalls);
    // A subagent's report is no source for its own citations.
    for (const call of toolCalls) if (call.name !== 'complete_task') follow(toolLog, call, cwd);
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
  if (EDIT_TOOLS.includes(name) && status === 'success') toolLog.edits.push(resolve(cwd, String(args.file_path)));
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
