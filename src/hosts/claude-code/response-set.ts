import { type ModelResponse, promptTokens } from '../../core/usage.js';
import { type LogRecord, responsesOf } from './records.js';

/** An id shorter than this is a gateway's counter or constant, and means nothing outside its session. */
const SHORTEST_UNIQUE_ID = 16;

/** The responses of one conversation. Claude Code writes a line for each content block, and each repeats the usage. */
export class ResponseSet {
  readonly #all: ModelResponse[][] = [];
  readonly #latestById = new Map<string, { billed: ModelResponse[]; requestId?: string; userLines: number }>();
  #userLines = 0;

  /** A user's line came, so the next assistant line may answer a new request. */
  sawUser(): void {
    this.#userLines++;
  }

  /** Takes an assistant line. Returns the response that it is part of, if it was billed. */
  add({ message, requestId, isSidechain, sessionId }: LogRecord, at: number): ModelResponse | undefined {
    const billed = message ? responsesOf(message, at) : [];
    const [response] = billed;
    if (!response) return undefined;
    const prompt = promptTokens(response.tokens);
    // A side question replays its parent's messages under new request ids, so only the main thread's tell them apart.
    if (typeof requestId === 'string') response.variant = isSidechain ? undefined : requestId;
    else if (prompt > 0)
      response.variant = `${prompt}${(message?.id ?? '').length < SHORTEST_UNIQUE_ID ? sessionId : ''}`;
    for (const inner of billed) inner.variant = response.variant;

    const earlier = this.#latestById.get(response.key);
    const before = earlier?.billed[0];
    const same = requestId
      ? requestId === earlier?.requestId
      : earlier?.userLines === this.#userLines || before?.variant === undefined || before.variant === response.variant;
    if (!earlier || !before || !same) {
      this.#all.push(billed);
      this.#latestById.set(response.key, { billed, requestId, userLines: this.#userLines });
      return response;
    }
    const partial = before.partial && response.partial;
    if (response.tokens.output >= before.tokens.output) {
      Object.assign(before, response, { at: before.at });
      earlier.billed.splice(1, Infinity, ...billed.slice(1));
    }
    before.partial = partial;
    return before;
  }

  /** In the order in which they began. */
  list(): ModelResponse[] {
    return this.#all.flat();
  }
}
