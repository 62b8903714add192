import * as z from 'zod';
import { CHUNK_SIZE } from '../ask/chunks.js';
import { itemsSchema } from '../core/contract/schema.js';

export const auditSchema = z.strictObject({
  items: itemsSchema.describe("Files, as a glob ('src/**/*.ts') or a list, or rows: { file: rows.csv, key: id }."),
  question: z.string().trim().min(1).describe('What is asked of each item, so that yes means a problem.'),
  screen: z
    .string()
    .optional()
    .describe("The worker that sees every item and may only flag. Default: the ladder's first."),
  judge: z
    .string()
    .optional()
    .describe("The worker that rules on the flagged and the sample. Default: the ladder's last."),
  sample: z.int().nonnegative().default(60).describe('How many unflagged items the judge also gets, such as 60.'),
  seed: z
    .union([z.string(), z.number()])
    .transform(String)
    .optional()
    .describe('Any text or number. Another seed draws another sample.'),
  chunk: z
    .strictObject({
      items: z.int().positive().max(1000).default(CHUNK_SIZE.items).describe('The most items in one call, up to 1000.'),
      characters: z
        .int()
        .min(1000)
        .default(CHUNK_SIZE.characters)
        .describe('The most characters of items in one call, from 1000.'),
    })
    .default(CHUNK_SIZE)
    .describe('What fits in one call: { items: 50, characters: 60000 }.'),
  parallel: z.int().positive().max(64).optional().describe('Calls at once, up to 64. Default: 4.'),
  cwd: z.string().optional().describe("The folder where paths start, from this file's folder."),
});

export type AuditSpec = z.output<typeof auditSchema>;
