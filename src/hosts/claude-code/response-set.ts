import { type ModelResponse, promptTokens } from '../../core/usage.js';
import { type LogRecord, responsesOf } from './records.js';
import { CHECKSUM_FACTOR } from './scanner/findings.js';

/** An id shorter than this is a gateway's counter or constant, and means nothing outside its session. */
const SHORTEST_UNIQUE_ID = 16;

interface Entry {
  /** The response, then the calls made inside it. */
  billed: ModelResponse[];
  request: number | undefined;
  userLines: number;
}

function checksum(text: string): number {
  let sum = 0;
  for (let index = 0; index < text.length; index++)
    sum = (Math.imul(sum, CHECKSUM_FACTOR) + text.charCodeAt(index)) | 0;
  return sum;
}

/** The responses of one conversation. Claude Code writes a line for each content block, and each repeats the usage. */
export class ResponseSet {
  private entries: Entry[] = [];
  private latestByKey = new Map<string, Entry>();
  private userLines = 0;

  /** A user's line came, so the next assistant line may answer a new request. */
  sawUser(): void {
    this.userLines++;
  }

  /** Takes an assistant line. Returns the response that it is part of, if it was billed. */
  add({ message, requestId, isSidechain = false, sessionId }: LogRecord, at: number): ModelResponse | undefined {
    const billed = message ? responsesOf(message, at) : [];
    const [response] = billed;
    if (!response) return undefined;
    if (typeof requestId === 'string' && requestId) return this.addBilled(billed, checksum(requestId), isSidechain);

    // Behind a gateway there is no request id, and the size of the prompt stands in for one.
    const prompt = promptTokens(response.tokens);
    const session = (message?.id ?? '').length < SHORTEST_UNIQUE_ID ? sessionId : '';
    const variant = prompt > 0 ? checksum(`${prompt} ${session}`) : undefined;
    const earlier = this.latestByKey.get(response.key);
    const same = earlier?.userLines === this.userLines || (earlier?.billed[0]?.variant ?? variant) === variant;
    return this.#keep(billed, variant, undefined, same ? earlier : undefined);
  }

  /** `request` is the checksum of the request's id. */
  addBilled(billed: ModelResponse[], request: number, isSidechain: boolean): ModelResponse | undefined {
    const earlier = this.latestByKey.get(billed[0]?.key ?? '');
    // A side question replays its parent's messages under new request ids, so only the main thread's tell them apart.
    return this.#keep(
      billed,
      isSidechain ? undefined : request,
      request,
      earlier?.request === request ? earlier : undefined,
    );
  }

  /** In the order in which they began. */
  list(): ModelResponse[] {
    // `flatMap` takes ten times as long.
    const responses: ModelResponse[] = [];
    for (const { billed } of this.entries) for (const response of billed) responses.push(response);
    return responses;
  }

  forgetBefore(since: number): void {
    const isOpen = ({ billed }: Entry): boolean => (billed[0] as ModelResponse).at >= since;
    this.entries = this.entries.filter(isOpen);
    this.latestByKey = new Map([...this.latestByKey].filter(([, entry]) => isOpen(entry)));
  }

  #keep(billed: ModelResponse[], variant?: number, request?: number, earlier?: Entry): ModelResponse | undefined {
    for (const each of billed) each.variant = variant;
    const response = billed[0] as ModelResponse;
    const kept = earlier?.billed[0];
    if (!earlier || !kept) {
      const entry = { billed, request, userLines: this.userLines };
      this.entries.push(entry);
      this.latestByKey.set(response.key, entry);
      return response;
    }
    const partial = kept.partial && response.partial;
    const gain = response.tokens.output - kept.tokens.output;
    if (gain > 0 || (gain === 0 && (kept.partial || !kept.context))) {
      response.at = kept.at;
      response.key = kept.key;
      billed[0] = Object.assign(kept, response);
      earlier.billed = billed;
    }
    kept.partial = partial;
    return kept;
  }
}
