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
}
