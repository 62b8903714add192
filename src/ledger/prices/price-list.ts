/** Dollars per million tokens. A cache rate that is left out is the input rate. */
export interface ListedRates {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite5m?: number;
  cacheWrite1h?: number;
  /** Dollars per thousand searches. */
  webSearches?: number;
}

/** The rates of a model on one day, for a prompt of one size. Null where those of OpenAI's service `tier` are not known. */
export type PriceList = (day: number, promptOver: number, tier?: 'priority' | 'flex') => ListedRates | null;
