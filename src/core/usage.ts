/** `input` excludes cached tokens. `output` includes reasoning. */
export interface Tokens {
  input: number;
  output: number;
  cacheWrite5m: number;
  cacheWrite1h: number;
  cacheRead: number;
}

/** One billed answer of a model. */
export interface ModelResponse {
  /** The same wherever this response is seen (a worker's output, a log, a fork's copy), so that it counts once. */
  key: string;
  model: string;
  /** Milliseconds since the epoch. */
  at: number;
  tokens: Tokens;
  /**
   * The size of its largest prompt, which sets its price tier, where `tokens` sums several requests.
   * Null for a call made inside another response (an adviser, a compaction), which is no turn of its own.
   */
  context?: number | null;
  /** Of a call made inside another response: it is a compaction. */
  compacts?: boolean;
  /** Tells apart responses to which a gateway or the API gave one id. */
  variant?: number;
  /** Its final usage was never written, so `output` is a lower bound. */
  partial?: boolean;
  fast?: boolean;
  /** A service tier that is neither the standard nor the fast one. */
  serviceTier?: 'flex' | 'other';
  /** Inference was pinned to the US, which costs more. */
  usOnly?: boolean;
  webSearches?: number;
}

export const TOKEN_KINDS = ['input', 'output', 'cacheWrite5m', 'cacheWrite1h', 'cacheRead'] as const;

export function noTokens(): Tokens {
  return { input: 0, output: 0, cacheWrite5m: 0, cacheWrite1h: 0, cacheRead: 0 };
}

export function addTokens(sum: Tokens, more: Tokens): Tokens {
  for (const kind of TOKEN_KINDS) sum[kind] += more[kind];
  return sum;
}

/** Everything that was sent, cached or not. */
export function promptTokens(tokens: Tokens): number {
  return tokens.input + tokens.cacheWrite5m + tokens.cacheWrite1h + tokens.cacheRead;
}

/** A count from a log, where anything but a whole, positive number counts as none. A gateway may have quoted it. */
export function tokenCount(value: unknown): number {
  const count = typeof value === 'string' ? Number(value) : value;
  return Number.isSafeInteger(count) && (count as number) > 0 ? (count as number) : 0;
}
