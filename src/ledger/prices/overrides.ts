import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { readDocument } from '../../core/document.js';
import { readText } from '../../system/read-text.js';
import { PROMPT_TIERS } from '../tariffs.js';

const rate = z.number().nonnegative().describe('Give US dollars per million tokens as a plain number, such as 1.25.');
const rates = {
  input: rate,
  output: rate,
  cacheRead: rate.optional(),
  cacheWrite5m: rate.optional(),
  cacheWrite1h: rate.optional(),
};

export const pricesSchema = z.strictObject({
  models: z
    .record(
      z.string(),
      z.strictObject({
        ...rates,
        webSearches: z.number().nonnegative().optional().describe('Give US dollars per thousand searches.'),
        fast: z.number().positive().optional().describe('Give what fast mode multiplies every rate by, such as 2.'),
        longPrompt: z
          .strictObject({
            over: z.literal(PROMPT_TIERS).describe(`Use one of these prompt sizes: ${PROMPT_TIERS.join(', ')}.`),
            ...rates,
          })
          .optional(),
      }),
    )
    .default({})
    .describe('Give each model by its id: `models: { qwen3: { input: 0.2, output: 0.6 } }`.'),
});

export type Override = z.output<typeof pricesSchema>['models'][string];

/** The user's own prices, by model id in lower case. */
export function readOverrides(home: string): Map<string, Override> {
  const file = join(home, 'prices.yaml');
  if (!existsSync(file)) return new Map();
  const { models } = readDocument(readText(file), file, pricesSchema).value;
  return new Map(Object.entries(models).map(([model, override]) => [model.trim().toLowerCase(), override]));
}
