import type { ModelResponse } from '../../core/usage.js';
import { forgetBefore, type LoggedArrival, type LoggedThread, type LoggedTool, loggedBytes, text } from '../history.js';
import { AGENT_TOOLS, AgentCalls } from './agent-calls.js';
import { bringsResult } from './notifications.js';
import { type Block, blocksOf, type LogRecord, textOf } from './records.js';
import { ResponseSet } from './response-set.js';

/** No setting should remove these, so their use is not worth noting. */
const EVERYDAY_TOOLS = new Set(['Bash', 'Read', 'Edit', 'Write', 'Grep', 'Glob']);
const SLASH_COMMAND = /^<command-(?:message>.*\s*<command-)?name>\/([^<\s]+)</;

/** A string counts as logged, which is how the scanner sees it. An image's bytes say nothing of its size in context. */
function outputBytes(content: Block['content']): number {
  if (typeof content === 'string') return loggedBytes(content);
  return blocksOf(content)[0]?.type === 'image' ? 0 : Buffer.byteLength(textOf(content));
}

/** One agent's lines, as they come. */
export class Strand {
  readonly responses = new ResponseSet();
  readonly agentCalls = new AgentCalls();
  private tools = new Map<string | undefined, LoggedTool>();
  private latest: ModelResponse | undefined;
  /** No response has come since the start, or since a compaction. */
  private isOpening = true;

  constructor(readonly thread: LoggedThread) {}

  static restore(saved: Strand): Strand {
    return Object.assign(new Strand(saved.thread), saved, {
      responses: Object.assign(new ResponseSet(), saved.responses),
      agentCalls: Object.assign(new AgentCalls(), saved.agentCalls),
    });
  }

  forgetBefore(since: number): void {
    forgetBefore(this.thread, since);
    this.responses.forgetBefore(since);
    this.agentCalls.forgetBefore(since);
    this.thread.calls = this.agentCalls.calls;
  }

  onAssistant(record: LogRecord, at: number): void {
    const by = this.responses.add(record, at);
    this.onResponse(by);
    if (record.isApiErrorMessage) this.thread.unfinished = true;
    for (const block of blocksOf(record.message?.content)) this.onBlock(block, by?.at ?? at, by);
  }

  onResponse(response: ModelResponse | undefined): void {
    // What a compaction keeps is logged again after it.
    if (!response || response === this.latest || response.at < (this.latest?.at ?? 0)) return;
    this.latest = response;
    this.isOpening = false;
  }

  onBlock(block: Block, at: number, by: ModelResponse | undefined): void {
    const { thread } = this;
    const { type, id, name } = block;
    if (type === 'text' && by) thread.unfinished = false;
    if (type !== 'tool_use' || typeof name !== 'string') return;
    thread.unfinished = name !== 'SubagentHandback' && name !== 'StructuredOutput';
    if (AGENT_TOOLS.has(name)) this.agentCalls.onCall(block, at, by);
    if (!EVERYDAY_TOOLS.has(name)) this.#use(name);
    if (name === 'Skill') this.#useSkill(text(block.input?.skill) ?? text(block.input?.command));
    if (thread.kind !== 'main' || (by && this.tools.get(id)?.by === by)) return;
    const command = name === 'Bash' ? text(block.input?.command) : undefined;
    const path = name === 'Read' ? text(block.input?.file_path) : undefined;
    const tool = { name, at, by, outputBytes: 0, command, path };
    this.tools.set(id, tool);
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
    this.#useSkill(SLASH_COMMAND.exec(said)?.[1]);
    if (bringsResult(said)) this.onReport(said);
    else if (said && this.isOpening && this.thread.kind === 'main') this.onPrompt(outputBytes(record.message?.content));
    this.agentCalls.onNotification(said, at);
  }

  onPrompt(bytes: number): void {
    if (this.isOpening) this.#arrive('prompt', bytes);
  }

  onReport(said: string): void {
    this.#arrive('report', Buffer.byteLength(said));
  }

  onCompaction(tokens: number): void {
    this.#arrive('compaction', tokens);
    this.isOpening = true;
  }

  onToolOutput(callId: string | undefined, bytes: number): void {
    const tool = this.tools.get(callId);
    if (tool) tool.outputBytes = bytes;
    if (tool && tool.at < this.thread.since) this.thread.reachesBack = true;
    this.tools.delete(callId);
  }

  #arrive(kind: LoggedArrival['kind'], size: number): void {
    if (this.thread.kind === 'main') this.thread.arrivals.push({ kind, after: this.latest, size });
  }

  #use(name: string): void {
    if (!this.thread.uses.includes(name)) this.thread.uses.push(name);
  }

  #useSkill(name: string | undefined): void {
    if (name) this.#use(`skill:${name.replace(/^\//, '')}`);
  }
}
