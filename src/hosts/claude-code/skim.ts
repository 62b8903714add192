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
    if (line === Line.Typed) return IDLE.has(scanner.name(Field.Name));
    if (line === Line.Response) this.#last = undefined;
    const isMain = thread.kind === 'main';
    if (isMain && scanner.number(Field.Sidechain)) return false;
    switch (line) {
      case Line.Idle:
        return true;
      case Line.Mirror:
        return this.#transcript.hasOwnLog(scanner.text(Field.Name));
      case Line.Prompt:
        // Only a worker's prompt is kept.
        if (isMain) responses.sawUser();
        return isMain;
      case Line.ToolResult:
        return this.#toolResult();
      default:
        return this.#block(line === Line.Repeat);
    }
  }

  #block(repeats: boolean): boolean {
    const { own } = this.#transcript;
    const scanner = this.#scanner;
    const block = scanner.number(Field.Block);
    const name = block === Block.ToolUse ? scanner.name(Field.Name) : undefined;
    if (name !== undefined && AGENT_TOOLS.has(name)) return false;
    const isMain = own.thread.kind === 'main';
    let input: { command: string } | undefined;
    try {
      if (isMain && name === 'Bash') input = { command: JSON.parse(scanner.text(Field.Command, 'utf8')) };
    } catch {
      // The full parse decides whether the line is junk.
      return false;
    }
    if (!repeats) this.#last = this.#response();
    const by = this.#last;
    if (!by) return false;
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
    return this.#transcript.own.responses.addBilled([response], scanner.text(Field.Request), isSidechain);
  }

  #toolResult(): boolean {
    const { own } = this.#transcript;
    const callId = this.#scanner.text(Field.Call);
    if (own.agentCalls.awaits(callId)) return false;
    if (own.thread.kind === 'main') own.onToolOutput(callId, this.#scanner.number(Field.ResultBytes));
    own.responses.sawUser();
    return true;
  }
}
