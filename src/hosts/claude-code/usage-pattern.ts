import { type ModelResponse, promptTokens } from '../../core/usage.js';
import { responseKey } from './records.js';

/** A key with a value that is no object or list, and holds no quote. */
export const PLAIN = String.raw`"\w+":(?:"[^"]*"|\w+),`;

const LONGEST_TAIL = 1500;
const COUNT = String.raw`(\d{1,15})`;
const SPLIT = String.raw`"cache_creation":\{(?:"ephemeral_5m_input_tokens":\d+,)?"ephemeral_1h_input_tokens":${COUNT}(?:,"ephemeral_5m_input_tokens":\d+)?\}`;

/**
 * The end of an assistant line, from the close of its content, for a plain response: standard speed and region, with
 * no search, adviser or compaction. Nearly all are.
 */
const PLAIN_RESPONSE = new RegExp(
  [
    String.raw`\],"stop_reason":(?:null|"(\w)\w*"),(?:${PLAIN})*?"usage":\{`,
    `"input_tokens":${COUNT},"cache_creation_input_tokens":${COUNT},"cache_read_input_tokens":${COUNT},`,
    `(?:${SPLIT},)?"output_tokens":${COUNT}`,
    String.raw`(?:,"output_tokens_details":\{[^{}]*\})?(?:,"server_tool_use":\{"web_search_requests":0[^{}]*\})?`,
    String.raw`(?:,"service_tier":"\w+")?(?:,${SPLIT})?(?:,"inference_geo":"(?!us")\w*")?`,
    String.raw`(?:,"iterations":\[(?:\{[^{}]*(?:\{[^{}]*\},)?"type":"message"\})?\])?(?:,"speed":"standard")?`,
    String.raw`(?:,"\w+":null)*\}(?:,"\w+":null)*\},(?:"\w+":\d+,)*"requestId":"([\w-]+)",`,
    String.raw`(?=(?:${PLAIN})*?"type":"assistant",(?:${PLAIN})*?"timestamp":"([^"\\]+)")`,
  ].join(''),
  'y',
);

export interface PlainResponse {
  response: ModelResponse;
  requestId: string;
  timestamp: string;
  /** The line's text from the close of its content to its request id. */
  text: string;
}

/** Where an assistant line's content closes. */
export function contentEnd(line: string): number {
  return line.indexOf('],"stop_reason":', line.length - LONGEST_TAIL);
}

/** Reads what `responsesOf` would from a line's text, at a fraction of the cost. Null unless the response is plain. */
export function plainResponse(line: string, from: number, id: string, model: string): PlainResponse | null {
  PLAIN_RESPONSE.lastIndex = from;
  const found = PLAIN_RESPONSE.exec(line);
  if (!found) return null;
  const { 1: stopped, 2: input, 3: written, 4: read, 6: output, 8: requestId = '', 9: timestamp = '' } = found;
  const cacheWrite1h = Number(found[5] ?? found[7] ?? 0);
  if (cacheWrite1h > Number(written)) return null;
  const tokens = {
    input: Number(input),
    output: Number(output),
    cacheWrite5m: Number(written) - cacheWrite1h,
    cacheWrite1h,
    cacheRead: Number(read),
  };
  const response = {
    key: responseKey(id),
    model,
    at: 0,
    tokens,
    context: promptTokens(tokens),
    variant: undefined,
    partial: !stopped,
    fast: false,
    usOnly: false,
    webSearches: 0,
  };
  return { response, requestId, timestamp, text: found[0] };
}
