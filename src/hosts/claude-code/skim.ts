import { AGENT_TOOLS } from './agent-calls.js';
import type { LogRecord } from './records.js';
import type { Transcript } from './transcript.js';

// Most bytes of a transcript are file contents and tool output that no figure needs, and parsing them is most of an
// import's time. These patterns know the key orders that Claude Code writes. Any other line is parsed whole.

const HEAD_BYTES = 640;
const PLAIN = String.raw`"\w+":(?:"[^"\\]*"|null|true|false),`;
const START = String.raw`^\{"parentUuid":(?:null|"[^"\\]*"),"isSidechain":(true|false),(?:${PLAIN})*?`;
const HEAD = new RegExp(
  `${START}(?:${[
    String.raw`"message":\{((?:${PLAIN})+)"content":\[\{"type":"(text|thinking|tool_use)",(?:"id":"([\w-]+)","name":"([\w-]+)",)?`,
    String.raw`"type":"user","message":\{"role":"user","content":\[\{"tool_use_id":"([\w-]+)","type":"tool_result","content":(?=")`,
    String.raw`"type":"progress","data":\{(?:"type":"(?:hook|bash|mcp)_progress"|"message":\{"type":"user")`,
    String.raw`"attachment":\{"type":"(?!queued_command)`,
  ].join('|')})`,
);

// A quote inside a JSON string is escaped, so none of these can match the text of a message.
const RECORD_START = Buffer.from('Uuid":');
const CONTENT_END = '],"stop_reason":';
const ANOTHER_CALL = '},{"type":"tool_use"';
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

/** An assistant line without its content, or null if the content is needed after all. */
function withoutContent(bytes: Buffer, start: number, end: number, head: RegExpExecArray): LogRecord | null {
  const [{ length }, sidechain, identity, type, id, name] = head;
  const line = bytes.toString('latin1', start, end);
  const contentEnd = line.lastIndexOf(CONTENT_END);
  if (contentEnd < 0 || line.includes(ANOTHER_CALL, length)) return null;
  const rest = bytes.toString('utf8', start + contentEnd, end);
  const block = id ? `"type":"${type}","id":"${id}","name":"${name}"` : `"type":"${type}"`;
  try {
    const record: LogRecord = JSON.parse(
      `{"isSidechain":${sidechain},"message":{${identity}"content":[{${block}}${rest}`,
    );
    return record.type === 'assistant' ? record : null;
  } catch {
    return null;
  }
}

/** Gives `transcript` what it needs of a line without a full parse, if it can. The result is the same either way. */
export function skim(transcript: Transcript, bytes: Buffer, start: number, end: number): boolean {
  const { own } = transcript;
  const { kind, project, session } = own.thread;
  if (project === undefined || !session) return false;
  const head = HEAD.exec(bytes.toString('latin1', start, Math.min(end, start + HEAD_BYTES)));
  if (!head) return false;
  const [{ length }, sidechain, identity, type, , tool = '', resultOf] = head;
  if ((kind === 'main' && sidechain === 'true') || !isOneRecord(bytes, start, end)) return false;

  if (identity) {
    if (type === 'tool_use' && (!tool || AGENT_TOOLS.has(tool) || (tool === 'Bash' && kind === 'main'))) return false;
    const record = withoutContent(bytes, start, end, head);
    if (record) transcript.add(record);
    return record !== null;
  }
  if (resultOf) {
    if (own.agentCalls.awaits(resultOf)) return false;
    if (kind === 'main') {
      const brace = bytes.indexOf(RESULT_END, start + length) - 1;
      if (brace < 0 || brace > end) return false;
      const flag = bytes[brace - 1] === QUOTE ? 0 : bytes[brace - 2] === LETTER_S ? NOT_AN_ERROR : AN_ERROR;
      own.onToolOutput(resultOf, brace - flag - start - length);
    }
    own.responses.sawUser();
  }
  return true;
}
