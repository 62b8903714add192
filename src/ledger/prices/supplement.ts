import type { ListedRates } from './price-list.js';

/**
 * Models that @pydantic/genai-prices 0.1.13 lacks, at the rates that Claude Code 2.1.358 applied on 2026-12-25.
 * An entry is used only while the package has none.
 */
export const SUPPLEMENT: ReadonlyMap<string, ListedRates> = new Map(
  Object.entries({
    'claude-sonnet-5-6': { input: 2, output: 10, cacheRead: 0.1, cacheWrite5m: 2.5, cacheWrite1h: 4, webSearches: 10 },
    'claude-opus-5-6': { input: 4, output: 20, cacheRead: 0.2, cacheWrite5m: 5, cacheWrite1h: 8, webSearches: 10 },
    'claude-fable-5-2': { input: 8, output: 40, cacheRead: 0.2, cacheWrite5m: 10, cacheWrite1h: 16, webSearches: 10 },
  }),
);

/** As Claude Code 2.1.358 prices fast mode. On any other of its models it is unpriced. */
export const FAST_MULTIPLIERS: ReadonlyMap<string, number> = new Map([
  ...['claude-opus-4-6', 'claude-opus-4-7'].map((model) => [model, 6] as const),
  ...['claude-opus-4-8', 'claude-opus-5', 'claude-opus-5-5', 'claude-opus-5-6', 'claude-fable-5-2'].map(
    (model) => [model, 2] as const,
  ),
]);

/** What Claude Code 2.1.358 runs for each alias. */
export const NEWEST_OF_FAMILY: ReadonlyMap<string, string> = new Map([
  ['haiku', 'claude-haiku-5-5'],
  ['sonnet', 'claude-sonnet-5-6'],
  ['opus', 'claude-opus-5-6'],
  ['fable', 'claude-fable-5-2'],
]);

// The rest is from Anthropic's price list, December 2026.

/** For US-only inference, and for Bedrock's regional endpoints. */
export const REGIONAL_MULTIPLIER = 1.1;

/** Models from before regional endpoints cost more. */
export const SAME_IN_EVERY_REGION = /^claude-(3-|(opus|sonnet)-4(-[01])?$)/;
