import { at, BUFFER, eat, FIELDS, member, open, quoted, restIsOneRecord, set, value, word } from './cursor';
import { Field, Line } from './findings';
import { response } from './response';

// AssemblyScript, built into dist/scanner.wasm. It knows the key orders that Claude Code writes, and nothing is lost
// where it doesn't: any other line is parsed whole.

export function fieldsAddress(): usize {
  return FIELDS;
}

export function bufferAddress(): usize {
  return BUFFER;
}

function toolResult(): bool {
  if (!(word(Field.Call) && eat(',"type":"tool_result","content":'))) return false;
  const from = at;
  const isImage = eat('[{"type":"image"');
  if (!(isImage ? value(2) : quoted())) return false;
  set(Field.ResultBytes, isImage ? 0 : i32(at - from));
  return value(1) && eat(']}');
}

/** A notification opens with `<`, which may follow white space or be escaped. */
function prompt(): bool {
  const first = load<u8>(at + 1);
  const from = at;
  if (!(first > 32 && first < 127 && first !== 34 && first !== 60 && first !== 92 && quoted())) return false;
  set(Field.ResultBytes, i32(at - from));
  return true;
}

function user(): Line {
  if (eat('[{"tool_use_id":')) return toolResult() ? Line.ToolResult : Line.Other;
  return prompt() ? Line.Prompt : Line.Other;
}

function progress(): Line {
  if (eat('"type":"hook_progress"') || eat('"type":"bash_progress"') || eat('"type":"mcp_progress"')) return Line.Idle;
  if (eat('"message":{"type":"user"')) return Line.Idle;
  if (!(eat('"message":{"type":"assistant"') && value(1))) return Line.Other;
  while (eat(',')) {
    if (eat('"agentId":')) return word(Field.Name) ? Line.Mirror : Line.Other;
    if (!member()) break;
  }
  return Line.Other;
}

function attachment(): Line {
  if (eat('queued_command')) return Line.Other;
  const isListing =
    eat('instructions"') ||
    eat('skill_listing"') ||
    eat('agent_listing_delta"') ||
    eat('deferred_tools_delta"') ||
    eat('mcp_instructions_delta"');
  return isListing ? Line.Listing : Line.Idle;
}

function ifWhole(line: Line): Line {
  return line !== Line.Other && restIsOneRecord() ? line : Line.Other;
}

/** Says what the line at `buffer[start..end)` is, and sets the fields that go with that. */
export function scan(start: usize, end: usize): Line {
  open(start, end);
  if (eat('{"type":')) return ifWhole(word(Field.Name) && eat(',') ? Line.Typed : Line.Other);
  if (!(eat('{"parentUuid":') && value() && eat(',"isSidechain":'))) return Line.Other;
  const isSidechain = eat('true');
  set(Field.Sidechain, i32(isSidechain));
  if (!isSidechain && !eat('false')) return Line.Other;
  while (eat(',')) {
    if (eat('"message":{')) return response();
    if (eat('"type":"user","message":{"role":"user","content":')) return ifWhole(user());
    if (eat('"type":"progress","data":{')) return ifWhole(progress());
    if (eat('"attachment":{"type":"')) return ifWhole(attachment());
    if (eat('"type":"system",')) return eat('"subtype":"compact_boundary"') ? Line.Other : ifWhole(Line.Idle);
    if (!member()) break;
  }
  return Line.Other;
}
