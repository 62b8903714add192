import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { calcPrice } from '@pydantic/genai-prices';
import { expect, it } from 'vitest';
import { scratch } from '../../../test/support/scratch.js';
import { noTokens } from '../../core/usage.js';
import { dispatchCost } from '../costs.js';
import { Ledger } from '../ledger.js';
import { recordResponses } from '../responses.js';
import { loadPrices } from './prices.js';

function costOf(model, tokens, { day = '2026-12-01', overrides, ...more } = {}) {
  const { state } = scratch();
  mkdirSync(state);
  if (overrides) writeFileSync(join(state, 'prices.yaml'), overrides);
  const ledger = new Ledger(state);
  const response = { key: 'k', model, at: Date.parse(day), tokens: { ...noTokens(), ...tokens }, ...more };
  recordResponses(ledger, [response], { dispatchId: 'd' });
  return dispatchCost(ledger, loadPrices(state), 'd').costUsd;
}

it.each([
  ['claude-haiku-5-5', 100_000, '2026-12-01'],
  ['claude-haiku-5-5', 100_001, '2026-12-01'],
  ['claude-sonnet-4-5-20250929', 250_000, '2026-12-01'],
  ['claude-opus-4-6', 250_000, '2026-03-12'],
  ['claude-opus-4-6', 250_000, '2026-03-13'],
  ['gpt-5.5', 280_000, '2026-12-01'],
  ['gemini-3.1-pro-preview', 210_000, '2026-12-01'],
])('agrees with the price package on %s with a prompt of %d on %s', (model, prompt, day) => {
  const usage = { input_tokens: prompt, cache_read_tokens: 90_000, output_tokens: 5000 };
  const expected = calcPrice(usage, model, { timestamp: new Date(day) }).total_price;
  expect(costOf(model, { input: prompt - 90_000, cacheRead: 90_000, output: 5000 }, { day })).toBeCloseTo(expected, 9);
});

it.each([
  ['claude-opus-5-6', 20],
  ['claude-fable-5-2[1m]', 40],
  ['claude-haiku-4-5@20251001', 5],
  ['global.anthropic.claude-haiku-4-5-20251001-v1:0', 5],
  ['us.anthropic.claude-haiku-4-5-20251001-v1:0', 5.5],
  ['us.anthropic.claude-sonnet-4-20250514-v1:0', 15],
  ['bedrock/us.anthropic.claude-haiku-4-5-20251001-v1:0', 5.5],
  ['arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-haiku-4-5-20251001-v1:0', 5.5],
  ['vertex_ai/claude-haiku-4-5@20251001', 5],
  ['openai/gpt-5.5', 30],
  ['azure/gpt-5.5', 30],
  ['anthropic/claude-sonnet-4.5', 15],
  ['openrouter/anthropic/claude-opus-5.6', 20],
  ['models/gemini-2.5-pro', 10],
])('prices a million output tokens of %s at $%d', (model, usd) => {
  expect(costOf(model, { output: 1e6 })).toBeCloseTo(usd);
});

it.each(['claude-opus-9', 'opus', 'constructor', 'arn:aws:bedrock:us-east-1:1:application-inference-profile/abc'])(
  'leaves %s unpriced',
  (model) => expect(costOf(model, { output: 1e6 })).toBeNull(),
);

it.each(['deepseek-r1:8b', 'deepseek-r1', 'deepseek-r1-distill-qwen-7b', 'openai/gpt-oss-20b', 'ollama/mistral-nemo'])(
  "does not bill the local model %s at an API's rate",
  (model) => expect(costOf(model, { output: 1e6 })).toBeNull(),
);

it.each([
  ['claude-opus-5-6', { fast: true }, 40],
  ['claude-opus-4-7', { fast: true }, 150],
  ['gpt-5.5', { fast: true }, 75],
  ['gpt-5.5', { serviceTier: 'flex' }, 15],
  ['gpt-5.5', { serviceTier: 'other' }, null],
  ['gpt-5.5', { fast: true, day: '2026-06-01' }, null],
  ['gpt-5.5', { serviceTier: 'flex', overrides: 'models: { gpt-5.5: { input: 1, output: 8, flex: 0.5 } }' }, 4],
])('prices %s with %j at %s', (model, speed, usd) => {
  expect(costOf(model, { output: 1e6 }, speed)).toBe(usd);
});

it('leaves fast mode unpriced where its rate is not known', () => {
  expect(costOf('claude-haiku-4-5', { output: 1e6 }, { fast: true })).toBeNull();
});

it("takes the user's prices first", () => {
  const overrides = `models:
  Qwen3: { input: 0, output: 0 }
  claude-haiku-4-5: { input: 1, output: 2, fast: 3, longPrompt: { over: 200000, input: 10, output: 20 } }`;
  expect(costOf('ollama/qwen3:8b', { output: 1e6 }, { overrides })).toBe(0);
  expect(costOf('qwen3', { output: 1e6 }, { overrides })).toBe(0);
  expect(costOf('claude-haiku-4-5-20251001', { output: 1e6 }, { overrides, fast: true })).toBe(6);
  expect(costOf('claude-haiku-4-5', { cacheRead: 1e6 }, { overrides })).toBe(10);
});

it('points at a mistake in them', () => {
  const overrides = 'models:\n  qwen3: { input: $1, output: 2 }';
  expect(() => costOf('qwen3', {}, { overrides })).toThrow(
    expect.objectContaining({
      location: expect.objectContaining({ line: 2 }),
      hint: expect.stringContaining('plain number'),
    }),
  );
});
