import {
  at,
  BUFFER,
  digits,
  eat,
  get,
  member,
  moveTo,
  quoted,
  restIsOneRecord,
  same,
  set,
  setText,
  value,
  word,
} from './cursor';
import { Block, CHECKSUM_FACTOR, Field, Line } from './findings';

const LONGEST_KEPT: usize = 2048;
/** The last response's message up to its content, then all from there to its request id. */
const KEPT = memory.data(2 * i32(LONGEST_KEPT));
let openingLength: usize = 0;
let billingLength: usize = 0;

function count(field: Field): bool {
  const number = digits();
  set(field, number);
  return number >= 0;
}

function cacheSplit(): bool {
  do {
    if (!(eat('"ephemeral_1h_input_tokens":') ? count(Field.CacheWrite1h) : member())) return false;
  } while (eat(','));
  return eat('}');
}

/** None, or only the response itself, whose counts the usage then repeats. */
function iterations(): bool {
  if (eat('null') || eat('[]')) return true;
  if (!eat('[{')) return false;
  while (!eat('"type":"message"}]')) if (!member() || !eat(',')) return false;
  return true;
}

function usageMember(): bool {
  if (eat('"input_tokens":')) return count(Field.Input);
  if (eat('"cache_creation_input_tokens":')) return count(Field.CacheWrite);
  if (eat('"cache_read_input_tokens":')) return count(Field.CacheRead);
  if (eat('"output_tokens":')) return count(Field.Output);
  if (eat('"cache_creation":{')) return cacheSplit();
  if (eat('"server_tool_use":{')) return eat('"web_search_requests":0') && value(1);
  if (eat('"iterations":')) return iterations();
  if (eat('"inference_geo":"us"') || eat('"speed":"fast"')) return false;
  return member();
}

/** Plain usage: standard speed and region, with no search, adviser or compaction. Nearly all is. */
function usage(): bool {
  for (let field = Field.Input; field <= Field.CacheRead; field++) set(field, field === Field.CacheWrite1h ? 0 : -1);
  do {
    if (!usageMember()) return false;
  } while (eat(','));
  const isWhole = min(min(get(Field.Input), get(Field.Output)), get(Field.CacheRead)) >= 0;
  return eat('}') && isWhole && get(Field.CacheWrite1h) <= get(Field.CacheWrite);
}

/** The digits before `separator`, if there are `length` of them and they are in range. Otherwise -1. */
function timePart(length: usize, least: i32, most: i32, separator: string): i32 {
  const from = at;
  const part = digits();
  return at - from === length && part >= least && part <= most && eat(separator) ? part : -1;
}

function timestamp(): bool {
  const year = timePart(4, 2000, 9999, '-');
  const month = timePart(2, 1, 12, '-');
  const day = timePart(2, 1, 31, 'T');
  const hour = timePart(2, 0, 23, ':');
  const minute = timePart(2, 0, 59, ':');
  const second = timePart(2, 0, 59, '.');
  const milliseconds = timePart(3, 0, 999, 'Z"');
  if ((year | month | day | hour | minute | second | milliseconds) < 0) return false;
  set(Field.Day, i32(Date.UTC(year, month - 1, day, 0, 0, 0, 0) / 86_400_000));
  set(Field.TimeOfDay, ((hour * 60 + minute) * 60 + second) * 1000 + milliseconds);
  return true;
}

/** Moves to the value of the object's next `key`. */
function seek(key: string): bool {
  while (eat(',')) {
    if (eat(key)) return true;
    if (!member()) return false;
  }
  return false;
}

function request(): bool {
  if (!word(Field.Request)) return false;
  let sum: i32 = 0;
  for (let place = BUFFER + get(Field.Request); place < at - 1; place++) sum = sum * CHECKSUM_FACTOR + load<u8>(place);
  set(Field.RequestSum, sum);
  return true;
}

function billing(): bool {
  if (!eat('"stop_reason":')) return false;
  const stopped = !eat('null');
  set(Field.Stopped, i32(stopped));
  if (stopped && !word(Field.Request)) return false;
  return seek('"usage":{') && usage() && value(1) && seek('"requestId":') && request();
}

function opening(): bool {
  const role = ',"type":"message","role":"assistant",';
  // A model in angle brackets marks a message that Claude Code wrote itself.
  if (eat('"model":')) return !eat('"<') && word(Field.Model) && eat(',"id":') && word(Field.Message) && eat(role);
  return (
    eat('"id":') && word(Field.Message) && eat(role) && eat('"model":') && !eat('"<') && word(Field.Model) && eat(',')
  );
}

function toolUse(): bool {
  if (!(eat('"id":') && word(Field.Call) && eat(',"name":') && word(Field.Name))) return false;
  const hasCommand = eat(',"input":{"command":');
  const hasPath = !hasCommand && eat(',"input":{"file_path":');
  const from = at;
  if ((hasCommand || hasPath) && !quoted()) return false;
  setText(Field.Command, from, hasCommand ? at : from);
  setText(Field.Path, from, hasPath ? at : from);
  return value(hasCommand || hasPath ? 2 : 1);
}

function onlyBlock(): bool {
  if (!eat('"content":[{"type":')) return false;
  const isTool = eat('"tool_use",');
  const isText = !isTool && eat('"text",');
  set(Field.Block, isTool ? Block.ToolUse : isText ? Block.Text : Block.Thinking);
  return (isTool ? toolUse() : (isText || eat('"thinking",')) && value(1)) && eat('],');
}

/** Reads an assistant line from just inside its message. */
export function response(): Line {
  const openingAt = at;
  if (!opening()) return Line.Other;
  const length = at - openingAt;
  if (!onlyBlock()) return Line.Other;
  const billingAt = at;
  // Each block of a response has a line, and most repeat the usage of the one before.
  if (
    length === openingLength &&
    same(openingAt, KEPT, length) &&
    same(billingAt, KEPT + LONGEST_KEPT, billingLength)
  ) {
    moveTo(billingAt + billingLength);
    return restIsOneRecord() ? Line.Repeat : Line.Other;
  }
  openingLength = 0;
  if (!billing()) return Line.Other;
  billingLength = at - billingAt;
  if (!(seek('"type":"assistant"') && seek('"timestamp":"') && timestamp() && restIsOneRecord())) return Line.Other;
  if (max(length, billingLength) <= LONGEST_KEPT) {
    openingLength = length;
    memory.copy(KEPT, openingAt, length);
    memory.copy(KEPT + LONGEST_KEPT, billingAt, billingLength);
  }
  return Line.Response;
}
