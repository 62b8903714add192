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
        flex: z
          .number()
          .positive()
          .optional()
          .describe('Give what the flex tier multiplies every rate by, such as 0.5.'),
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
  workers: z
    .record(
      z.string(),
      z.number().nonnegative().describe('Give US dollars for one attempt as a plain number, such as 0.02.'),
    )
    .default({})
    .describe('Give what a budget counts for each attempt of a `command` worker: `workers: { script: 0.02 }`.'),
});

export type Override = z.output<typeof pricesSchema>['models'][string];

/** The user's own prices: models by their id in lower case, and `command` workers by their name. */
export function readOverrides(home: string): { models: Map<string, Override>; workers: Record<string, number> } {
  const file = join(home, 'prices.yaml');
  if (!existsSync(file)) return { models: new Map(), workers: {} };
  const { models, workers } = readDocument(readText(file), file, pricesSchema).value;
  return {
    models: new Map(Object.entries(models).map(([model, override]) => [model.trim().toLowerCase(), override])),
    workers,
  };
}
