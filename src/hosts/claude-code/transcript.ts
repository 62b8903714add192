import type { ModelResponse } from '../../core/usage.js';
import {
  type LoggedThread,
  type LoggedTool,
  loggedBytes,
  newThread,
  noteUnknownType,
  type Problems,
  text,
} from '../history.js';
import { AGENT_TOOLS, AgentCalls } from './agent-calls.js';
import { type Block, blocksOf, type LogRecord, textOf } from './records.js';
import { ResponseSet } from './response-set.js';

/** Records that hold no usage and no dispatch. */
export const IDLE = new Set(
  `summary system file-history-snapshot last-prompt ai-title custom-title mode permission-mode tag agent-name agent-color
   agent-setting pr-link worktree-state attribution-snapshot content-replacement api-request api-request-blob
   api-request-route api-request-shape atis-latch tools-used`.split(/\s+/),
);

/** A string counts as logged, which is how the scanner sees it. An image's bytes say nothing of its size in context. */
function outputBytes(content: Block['content']): number {
  if (typeof content === 'string') return loggedBytes(content);
  return blocksOf(content)[0]?.type === 'image' ? 0 : Buffer.byteLength(textOf(content));
}

/** One agent's lines, as they come. */
class Strand {
  readonly responses = new ResponseSet();
  readonly agentCalls = new AgentCalls();
  readonly #tools = new Map<string | undefined, LoggedTool>();

  constructor(readonly thread: LoggedThread) {}

  onAssistant(record: LogRecord, at: number): void {
    const by = this.responses.add(record, at);
    if (record.isApiErrorMessage) this.thread.unfinished = true;
    for (const block of blocksOf(record.message?.content)) this.onBlock(block, by?.at ?? at, by);
  }

  onBlock(block: Block, at: number, by: ModelResponse | undefined): void {
    const { thread } = this;
    const { type, id, name } = block;
    if (type === 'text' && by) thread.unfinished = false;
    if (type !== 'tool_use' || typeof name !== 'string') return;
    thread.unfinished = name !== 'SubagentHandback' && name !== 'StructuredOutput';
    if (AGENT_TOOLS.has(name)) this.agentCalls.onCall(block, at, by);
    if (thread.kind !== 'main' || (by && this.#tools.get(id)?.by === by)) return;
    const tool = { name, at, by, outputBytes: 0, command: name === 'Bash' ? text(block.input?.command) : undefined };
    this.#tools.set(id, tool);
    thread.tools.push(tool);
  }

  onUser(record: LogRecord, at: number): void {
    this.responses.sawUser();
    const blocks = blocksOf(record.message?.content);
    for (const block of blocks.filter(({ type }) => type === 'tool_result')) {
      this.agentCalls.onResult(block, record.toolUseResult, at);
      if (this.thread.kind === 'main') this.onToolOutput(block.tool_use_id, outputBytes(block.content));
    }
    const said = textOf(blocks);
    if (said && !record.isMeta && this.thread.kind === 'worker') this.thread.prompt ??= said;
    this.agentCalls.onNotification(said, at);
  }

  onToolOutput(callId: string | undefined, bytes: number): void {
    const tool = this.#tools.get(callId);
    if (tool) tool.outputBytes = bytes;
    this.#tools.delete(callId);
  }
}

/** Sorts the records of one file by agent. A main transcript also holds its workers' lines in 1.0, and mirrors in 2.1. */
export class Transcript {
  readonly own: Strand;
  /** Whether a worker has a file of its own, which holds all that its mirror does and more. */
  readonly hasOwnLog: (agentId: string | undefined) => boolean;
  readonly #workers = new Map<string, Strand>();
  readonly #inlineByUuid = new Map<string | null | undefined, Strand>();
  readonly #problems: Problems;
  #at: number;

  constructor(thread: LoggedThread, problems: Problems, modifiedAt: number, hasOwnLog: Transcript['hasOwnLog']) {
    this.hasOwnLog = hasOwnLog;
    this.own = new Strand(thread);
    this.#problems = problems;
    this.#at = modifiedAt;
  }

  add(record: LogRecord): void {
    const { type, data } = record;
    if (IDLE.has(type ?? '')) return;
    const at = this.timeOf(Date.parse(record.timestamp ?? ''));
    const { thread, agentCalls } = this.own;
    thread.project ??= text(record.cwd);
    thread.session ||= text(record.sessionId) ?? '';
    const strand = record.isSidechain && thread.kind === 'main' ? this.#inlineWorker(record) : this.own;

    if (type === 'assistant') strand.onAssistant(record, at);
    else if (type === 'user') strand.onUser(record, at);
    else if (type === 'queue-operation') agentCalls.onNotification(textOf(record.content), at);
    else if (type === 'attachment') agentCalls.onNotification(textOf(record.attachment?.prompt), at);
    else if (type === 'cost-state') thread.hostCostUsd = Number(record.totalCostUSD) || undefined;
    else if (type !== 'progress') noteUnknownType(this.#problems, type);
    else if (data?.message?.type === 'assistant' && !this.hasOwnLog(text(data.agentId))) {
      const worker = this.#worker(text(data.agentId) ?? text(record.parentToolUseID) ?? 'unknown');
      worker.thread.mirrored = true;
      worker.thread.callId ??= text(record.parentToolUseID);
      worker.responses.add({ ...data.message, isSidechain: true, sessionId: record.sessionId }, at);
    }
  }

  /** A record with no time takes that of an earlier one. */
  timeOf(logged: number): number {
    this.#at = logged || this.#at;
    return this.#at;
  }

  finish(): LoggedThread[] {
    const { session, project } = this.own.thread;
    return [this.own, ...this.#workers.values()].map(({ thread, responses, agentCalls }) =>
      Object.assign(thread, { session, project, responses: responses.list(), calls: agentCalls.calls }),
    );
  }

  #inlineWorker({ agentId, uuid, parentUuid }: LogRecord): Strand {
    const strand = this.#inlineByUuid.get(parentUuid) ?? this.#worker(text(agentId) ?? text(uuid) ?? 'unknown');
    if (uuid) this.#inlineByUuid.set(uuid, strand);
    return strand;
  }

  #worker(agentId: string): Strand {
    const strand = this.#workers.get(agentId) ?? new Strand(newThread('worker', '', agentId, 1));
    this.#workers.set(agentId, strand);
    return strand;
  }
}
