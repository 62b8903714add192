import type { ModelResponse } from '../../core/usage.js';
import { AGENT_TOOLS } from './agent-calls.js';
import { IDLE, type Transcript } from './transcript.js';
import { contentEnd, PLAIN, plainResponse } from './usage-pattern.js';

// Most bytes of a transcript are file contents and tool output that no figure needs, and parsing them is most of an
// import's time. These patterns know the key orders that Claude Code writes. Any other line is parsed whole.
// A quote inside a JSON string is escaped, so none of them can match the text of a message.

const HEAD_BYTES = 640;
const WORD = String.raw`"([\w.:@/-]+)"`;
const ROLE = '"type":"message","role":"assistant",';
const TYPE_FIRST = /^\{"type":"([\w-]+)",/;
/** Captures: 1 sidechain; 2 to 5 model and message id, in either order; 6 to 8 the first block; 9 a result's call, 10 its image; 11 a mirror; 12 a typed prompt. */
const HEAD = new RegExp(
  String.raw`^\{"parentUuid":(?:null|"[^"]*"),"isSidechain":(true|false),(?:${PLAIN})*?(?:${[
    String.raw`"message":\{(?:"model":${WORD},"id":${WORD},${ROLE}|"id":${WORD},${ROLE}"model":${WORD},)"content":\[\{"type":"(text|thinking|tool_use)",(?:"id":${WORD},"name":${WORD},)?`,
    String.raw`"type":"user","message":\{"role":"user","content":\[\{"tool_use_id":${WORD},"type":"tool_result","content":(?="|(\[\{"type":"image"))`,
    String.raw`"type":"progress","data":\{"message":\{"type":"(assistant)"`,
    String.raw`"type":"user","message":\{"role":"user","content":"([!#-;=-[\]-~])`,
    String.raw`"type":"progress","data":\{(?:"type":"(?:hook|bash|mcp)_progress"|"message":\{"type":"user")`,
    String.raw`"attachment":\{"type":"(?!queued_command)`,
    '"type":"system",',
  ].join('|')})`,
);
const COMMAND = /"input":\{"command":("[^"\\]*(?:\\.[^"\\]*)*")/y;
const MIRRORED_AGENT = /"agentId":"([\w-]+)"\},/;
const RECORD_START = Buffer.from('Uuid":');
const RESULT_END = Buffer.from(']},"uuid"');
const NOT_AN_ERROR = ',"is_error":false'.length;
const AN_ERROR = ',"is_error":true'.length;
const [QUOTE, LETTER_S, CLOSING_BRACE] = Buffer.from('"s}');

/** A crash can leave half a record, with the next one written straight after it. */
function isOneRecord(bytes: Buffer, start: number, end: number): boolean {
  if (bytes[end - 1] !== CLOSING_BRACE) return false;
  const next = bytes.indexOf(RECORD_START, start + 16);
  return next === -1 || next > end;
}

/** A further tool call, or another record. V8 finds a short text sooner than a long one, so those go first. */
function holdsMore(line: string, from: number): boolean {
  return (
    (line.includes('},{"', from) && line.includes('{"type":"tool_use"', from)) ||
    (line.includes('Uuid":', from) && line.includes('{"parentUuid":', from))
  );
}

/** Gives a transcript what it needs of a line without a full parse, where it can. The result is the same either way. */
export class Skimmer {
  readonly #transcript: Transcript;
  /** One string for all of a model's responses: a piece cut from a line keeps the whole line in memory. */
  #model = '';
  #last: { id: string; text: string; by: ModelResponse | undefined } | undefined;

  constructor(transcript: Transcript) {
    this.#transcript = transcript;
  }

  /** Says whether it dealt with the line. */
  skim(bytes: Buffer, start: number, end: number): boolean {
    const { kind, project, session } = this.#transcript.own.thread;
    if (project === undefined || !session) return false;
    const opening = bytes.toString('latin1', start, Math.min(start + HEAD_BYTES, end));
    const head = HEAD.exec(opening);
    if (!head) return IDLE.has(TYPE_FIRST.exec(opening)?.[1] ?? '') && isOneRecord(bytes, start, end);
    if ((kind === 'main' && head[1] === 'true') || !(head[6] || isOneRecord(bytes, start, end))) return false;
    if (head[9]) return this.#toolResult(bytes, start + head[0].length, end, head[9], head[10] !== undefined);
    if (head[12]) {
      // Only a worker's prompt is kept, and a notification would open with `<`.
      if (kind === 'main') this.#transcript.own.responses.sawUser();
      return kind === 'main';
    }
    if (head[11])
      return this.#transcript.hasOwnLog(
        MIRRORED_AGENT.exec(bytes.toString('latin1', Math.max(start, end - HEAD_BYTES), end))?.[1],
      );
    try {
      return !head[6] || this.#assistant(bytes, start, end, head);
    } catch {
      // The full parse decides whether the line is junk.
      return false;
    }
  }

  #assistant(bytes: Buffer, start: number, end: number, head: RegExpExecArray): boolean {
    const { own } = this.#transcript;
    const { 1: sidechain, 6: type, 7: id, 8: name = '' } = head;
    if (type === 'tool_use' && (!name || AGENT_TOOLS.has(name))) return false;
    const model = head[2] ?? head[5] ?? '';
    if (model !== this.#model) this.#model = model;
    const line = bytes.toString('latin1', start, end);
    const contentStart = head[0].length;
    if (holdsMore(line, contentStart) || bytes[end - 1] !== CLOSING_BRACE) return false;

    let input: { command: string } | undefined;
    if (name === 'Bash' && own.thread.kind === 'main') {
      COMMAND.lastIndex = contentStart;
      const command = COMMAND.exec(line)?.[1];
      if (!command) return false;
      const commandEnd = start + COMMAND.lastIndex;
      input = { command: JSON.parse(bytes.toString('utf8', commandEnd - command.length, commandEnd)) };
    }
    const by = this.#responseOf(line, head[3] ?? head[4] ?? '', sidechain === 'true');
    if (by) own.onBlock({ type, id, name, input }, by.at, by);
    return by !== undefined;
  }

  #responseOf(line: string, id: string, isSidechain: boolean): ModelResponse | undefined {
    const from = contentEnd(line);
    const last = this.#last;
    // Each block of a response has a line, and most repeat the usage of the one before.
    if (last?.id === id && line.slice(from, from + last.text.length) === last.text) return last.by;
    const plain = plainResponse(line, from, id, this.#model);
    if (!plain) return undefined;
    const { response, requestId, timestamp, text } = plain;
    const by = this.#transcript.own.responses.addBilled([response], requestId, isSidechain);
    if (by === response) response.at = this.#transcript.timeOf(timestamp);
    this.#last = { id, text, by };
    return by;
  }

  #toolResult(bytes: Buffer, contentStart: number, end: number, callId: string, isImage: boolean): boolean {
    const { own } = this.#transcript;
    if (own.agentCalls.awaits(callId)) return false;
    if (own.thread.kind === 'main' && !isImage) {
      const brace = bytes.indexOf(RESULT_END, contentStart) - 1;
      if (brace < 0 || brace > end) return false;
      const flag = bytes[brace - 1] === QUOTE ? 0 : bytes[brace - 2] === LETTER_S ? NOT_AN_ERROR : AN_ERROR;
      own.onToolOutput(callId, brace - flag - contentStart);
    }
    own.responses.sawUser();
    return true;
  }
}
