import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { ModelResponse } from '../../core/usage.js';
import type { RanCommand, ToolLog } from '../../core/worker.js';
import { visitRecords } from '../../system/json-lines.js';
import { type Block, blocksOf, type LogRecord, SYNTHETIC, textOf } from './records.js';
import { ResponseSet } from './response-set.js';

/**
 * The last thing in a worker's log. `prompt`: it was asked and has not answered, as after an empty reply.
 * An API error's `error` is Claude Code's own word, such as `rate_limit`, `server_error` or `max_output_tokens`.
 */
export type LogEnd =
  | { kind: 'answer' | 'max-tokens' | 'refusal' | 'tool-call' | 'tool-result' | 'prompt' }
  | { kind: 'api-error'; error: string; message: string };

export interface WorkerLog {
  toolLog: ToolLog;
  responses: ModelResponse[];
  /** The model of its last response. */
  model: string | null;
  effort: string | null;
  prompt: string | null;
  /** All the text of the last message that had any. It is the answer only if `end` says so. */
  lastText: string | null;
  /** What it passed to a tool for reports since it was last prompted, unless that call was refused. */
  handback: string | null;
  /** The ids of its tool calls. */
  calls: (string | undefined)[];
  end: LogEnd;
}

const EDIT_TOOLS = new Set(['Edit', 'MultiEdit', 'Write', 'NotebookEdit']);
/** The second is for a workflow's agent that must answer in a schema. It leaves no last message. */
const REPORT_TOOLS = new Set(['SubagentHandback', 'StructuredOutput']);
const STOPS: Record<string, 'max-tokens' | 'refusal'> = { max_tokens: 'max-tokens', refusal: 'refusal' };

function stringsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}

/** Claude Code logs no exit code. It flags a failure, but not one that it excuses, such as `grep` finding nothing. */
function hasFailed(result: Block, { toolUseResult: outcome }: LogRecord, input: Block['input']): boolean | null {
  if (result.is_error) return true;
  const unfinished = outcome?.backgroundTaskId || outcome?.timedOutAfterMs || outcome?.interrupted;
  const moved = /^Command .{0,80}(running in|moved to the) background/.test(textOf(result.content));
  return unfinished || moved || input?.run_in_background || outcome?.returnCodeInterpretation ? null : false;
}

/** Folds the user and assistant records of one worker, from its transcript or from `stream-json`, into what it did. */
function workerLogReader(): { add(record: LogRecord): void; finish(): WorkerLog } {
  const toolLog: ToolLog = { commands: [], edits: [], shown: [], toolCalls: 0 };
  const log: WorkerLog = {
    toolLog,
    responses: [],
    model: null,
    effort: null,
    prompt: null,
    lastText: null,
    handback: null,
    calls: [],
    end: { kind: 'prompt' },
  };
  const responses = new ResponseSet();
  const calls = new Map<string | undefined, { call: Block; ran?: RanCommand; edit?: string }>();
  let textOwner: unknown;

  const onCall = (call: Block, cwd = '/'): void => {
    if (calls.has(call.id)) return;
    const { command, file_path, notebook_path, message } = call.input ?? {};
    const path = file_path ?? notebook_path;
    const ran = call.name === 'Bash' && typeof command === 'string' ? { command, failed: null } : undefined;
    const edit = EDIT_TOOLS.has(call.name ?? '') && typeof path === 'string' ? resolve(cwd, path) : undefined;
    calls.set(call.id, { call, ran, edit });
    if (ran) toolLog.commands.push(ran);
    if (edit) toolLog.commandsBeforeLastEdit = toolLog.commands.length;
    if (REPORT_TOOLS.has(call.name ?? '')) {
      // A report is no source for its own citations.
      if (call.name === 'StructuredOutput')
        log.handback = stringsIn(call.input).join('\n') || JSON.stringify(call.input ?? {});
      else if (typeof message === 'string') log.handback = message;
    } else {
      toolLog.toolCalls++;
      toolLog.shown.push(stringsIn(call.input).join('\n'));
    }
  };

  const onUser = (record: LogRecord, blocks: Block[]): void => {
    responses.sawUser();
    const results = blocks.filter(({ type }) => type === 'tool_result');
    for (const result of results) {
      toolLog.shown.push(textOf(result.content));
      const made = calls.get(result.tool_use_id);
      if (made?.ran) made.ran.failed = hasFailed(result, record, made.call.input);
      if (made && result.is_error) made.edit = undefined;
      if (REPORT_TOOLS.has(made?.call.name ?? '') && result.is_error) log.handback = null;
    }
    const text = textOf(blocks);
    if (text) toolLog.shown.push(text);
    if (text && !record.isMeta) log.prompt ??= text;
    if (results.length === 0) log.handback = null;
    log.end = { kind: results.length > 0 ? 'tool-result' : 'prompt' };
  };

  const onAssistant = (record: LogRecord & { effort?: unknown }, blocks: Block[]): void => {
    const text = textOf(blocks);
    if (record.isApiErrorMessage) log.end = { kind: 'api-error', error: record.error ?? 'unknown', message: text };
    if (record.isApiErrorMessage || record.message?.model === SYNTHETIC) return;
    const response = responses.add(record, Date.parse(record.timestamp ?? '') || Date.now());
    const owner = response ?? record.message?.id;
    log.model = response?.model ?? log.model;
    if (typeof record.effort === 'string') log.effort = record.effort;
    if (text.trim()) {
      log.lastText = owner === textOwner && log.lastText !== null ? `${log.lastText}\n${text}` : text;
      textOwner = owner;
    }
    const made = blocks.filter(({ type }) => type === 'tool_use');
    for (const call of made) onCall(call, record.cwd);
    const stop = STOPS[record.message?.stop_reason ?? ''];
    if (stop) log.end = { kind: stop };
    else if (made.length > 0) log.end = { kind: 'tool-call' };
    else if (text.trim() && log.end.kind !== 'tool-call') log.end = { kind: 'answer' };
  };

  return {
    add(record) {
      if (record.type === 'user') onUser(record, blocksOf(record.message?.content));
      if (record.type === 'assistant') onAssistant(record, blocksOf(record.message?.content));
    },
    finish() {
      toolLog.edits = [...new Set([...calls.values()].flatMap(({ edit }) => edit ?? []))];
      return { ...log, calls: [...calls.keys()], responses: responses.list() };
    },
  };
}

/** Reads a subagent's whole transcript, which may lie in several files. Null when none can be read. */
export function readWorkerLog(...files: string[]): WorkerLog | null {
  const reader = workerLogReader();
  // A host that goes into the background copies the log so far into its next piece.
  const records = new Map<unknown, LogRecord>();
  const keep = (record: LogRecord): unknown =>
    record.timestamp && record.message && records.set(record.uuid ?? record, record);
  const read = files.filter((file) => visitRecords(file, files.length > 1 ? keep : reader.add));
  const timeOf = ({ timestamp = '' }: LogRecord): number => Date.parse(timestamp);
  for (const record of [...records.values()].sort((a, b) => timeOf(a) - timeOf(b))) reader.add(record);
  return read.length > 0 ? reader.finish() : null;
}

/** What each of these logs holds from `time` on. */
export function toolLogsSince(files: readonly string[], time: number): ToolLog[] {
  return files
    .filter((file) => (statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0) >= time)
    .map((file) => {
      const reader = workerLogReader();
      visitRecords(file, (record: LogRecord) => Date.parse(record.timestamp ?? '') >= time && reader.add(record));
      return reader.finish().toolLog;
    });
}

export function toolLogOf(records: readonly LogRecord[]): ToolLog {
  const reader = workerLogReader();
  for (const record of records) reader.add(record);
  return reader.finish().toolLog;
}
