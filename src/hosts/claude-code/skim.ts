import { type ModelResponse, promptTokens } from '../../core/usage.js';
import type { Skimmer } from '../history.js';
import { AGENT_TOOLS } from './agent-calls.js';
import { LineScanner } from './line-scanner.js';
import { responseKey } from './records.js';
import { Block, Field, Line } from './scanner/findings.js';
import { IDLE, type Transcript } from './transcript.js';

let shared: LineScanner | undefined;

/**
 * Gives a transcript what it needs of a line without a full parse, where it can. The result is the same either way.
 * Most bytes of a transcript are file contents and tool output that no figure needs.
 */
export class TranscriptSkimmer implements Skimmer {
  readonly buffer: Buffer;
  readonly #transcript: Transcript;
  readonly #scanner: LineScanner;
  /** The response that the scanner read last, unless it was then left to the full parse. */
  #last: ModelResponse | undefined;

  constructor(transcript: Transcript) {
    shared ??= new LineScanner();
    this.#scanner = shared;
    this.buffer = shared.buffer;
    this.#transcript = transcript;
  }

  skim(_bytes: Buffer, start: number, end: number): boolean {
    const { thread, responses } = this.#transcript.own;
    if (thread.project === undefined || !thread.session) return false;
    const scanner = this.#scanner;
    const line = scanner.scan(start, end);
    if (line === Line.Other) return false;
    const isMain = thread.kind === 'main';
    if (line === Line.Typed) return this.#isIdle(scanner.name(Field.Name), isMain);
    if (line === Line.Response) this.#last = undefined;
    if (isMain && scanner.number(Field.Sidechain)) return false;
    switch (line) {
      case Line.Idle:
        return true;
      case Line.Listing:
        return !isMain;
      case Line.Mirror:
        return this.#transcript.hasOwnLog(scanner.text(Field.Name));
      case Line.Prompt:
        // Only a worker's prompt is kept.
        if (!isMain) return false;
        responses.sawUser();
        this.#transcript.own.onPrompt(scanner.number(Field.ResultBytes));
        return true;
      case Line.ToolResult:
        return this.#toolResult();
      default:
        return this.#block(line === Line.Repeat);
    }
  }

  #isIdle(type: string, isMain: boolean): boolean {
    return type === 'api-request-shape' ? !isMain || this.#transcript.base.hasShape : IDLE.has(type);
  }

  #block(repeats: boolean): boolean {
    const { own } = this.#transcript;
    const scanner = this.#scanner;
    const block = scanner.number(Field.Block);
    const name = block === Block.ToolUse ? scanner.name(Field.Name) : undefined;
    if (name !== undefined && (AGENT_TOOLS.has(name) || name === 'Skill')) return false;
    const isMain = own.thread.kind === 'main';
    let input: Record<string, string> | undefined;
    try {
      if (isMain && name === 'Bash') input = { command: JSON.parse(scanner.text(Field.Command, 'utf8')) };
      if (isMain && name === 'Read') input = { file_path: JSON.parse(scanner.text(Field.Path, 'utf8')) };
    } catch {
      // The full parse decides whether the line is junk.
      return false;
    }
    if (!repeats) this.#last = this.#response();
    const by = this.#last;
    if (!by) return false;
    own.onResponse(by);
    if (block === Block.Thinking) return true;
    const id = isMain && name !== undefined ? scanner.text(Field.Call) : undefined;
    own.onBlock({ type: block === Block.Text ? 'text' : 'tool_use', id, name, input }, by.at, by);
    return true;
  }

  /** Reads what `responsesOf` would. */
  #response(): ModelResponse | undefined {
    const scanner = this.#scanner;
    const cacheWrite1h = scanner.number(Field.CacheWrite1h);
    const tokens = {
      input: scanner.number(Field.Input),
      output: scanner.number(Field.Output),
      cacheWrite5m: scanner.number(Field.CacheWrite) - cacheWrite1h,
      cacheWrite1h,
      cacheRead: scanner.number(Field.CacheRead),
    };
    const response = {
      key: responseKey(scanner.text(Field.Message)),
      model: scanner.name(Field.Model),
      at: this.#transcript.timeOf(scanner.number(Field.Day) * 86_400_000 + scanner.number(Field.TimeOfDay)),
      tokens,
      context: promptTokens(tokens),
      variant: undefined,
      partial: !scanner.number(Field.Stopped),
      fast: false,
      usOnly: false,
      webSearches: 0,
    };
    const isSidechain = scanner.number(Field.Sidechain) === 1;
    return this.#transcript.own.responses.addBilled([response], scanner.number(Field.RequestSum), isSidechain);
  }

  #toolResult(): boolean {
    const { own } = this.#transcript;
    const isMain = own.thread.kind === 'main';
    if (isMain || own.agentCalls.awaitsAny) {
      const callId = this.#scanner.text(Field.Call);
      if (own.agentCalls.awaits(callId)) return false;
      if (isMain) own.onToolOutput(callId, this.#scanner.number(Field.ResultBytes));
    }
    own.responses.sawUser();
    return true;
  }
}
