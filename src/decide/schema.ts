import * as z from 'zod';

const FIELD_TYPES = ['bool', 'number', 'string', 'timestamp', 'list'] as const;

const scalar = z.union([z.string(), z.number()]).transform(String);
const id = z.string().min(1).describe('A short name for the rule, such as client-approved.');

const fieldType = z
  .union([z.enum(FIELD_TYPES), z.array(scalar.transform((value) => value.normalize('NFC'))).min(1)], {
    error: 'not a type',
  })
  .describe(`A field is ${FIELD_TYPES.join(', ')}, or the values that it may have: [standard, urgent].`);

const source = z
  .strictObject({
    file: z.string().min(1).optional().describe("A CSV, TSV, JSON or JSON Lines file, from this file's folder."),
    command: z.array(scalar).min(1).optional().describe('A program that prints a table: [node, queue-depth.mjs].'),
    url: z
      .url({ protocol: /^https?$/ })
      .optional()
      .describe('An http or https address that answers with a table.'),
    key: z.string().min(1).optional().describe("This source's name for the key column, where it differs."),
    columns: z
      .array(z.string().trim().min(1))
      .min(1)
      .optional()
      .describe('The names of the columns in order, where the table has no header: [id, queue].'),
    fields: z.array(z.string()).optional().describe('The fields to take from this source. Default: all that it has.'),
    timeoutSeconds: z.number().positive().max(3600).default(10).describe('The deadline, in seconds, up to 3600.'),
    env: z.array(z.string()).optional().describe('Names of the environment variables that the command may see.'),
    tokenEnv: z.string().optional().describe("The name of the environment variable that holds the url's bearer token."),
    dates: z
      .enum(['day-first', 'month-first', 'year-first'])
      .optional()
      .describe('How 03/04/26 is read: day-first, month-first or year-first.'),
    decimal: z.enum(['point', 'comma']).optional().describe('The decimal mark: point or comma.'),
    timezone: z.string().optional().describe('The zone of times that name none, such as Europe/Berlin. Default: UTC.'),
  })
  .refine(({ file, command, url }) => [file, command, url].filter(Boolean).length === 1, {
    error: 'it needs exactly one of `file`, `command` and `url`',
  })
  .describe('A source is { file: rows.csv }, { command: [node, list.mjs] } or { url: "https://..." }.');

const test = z.strictObject({
  name: z.string().optional(),
  now: z.string().optional().describe('The time of the test, such as 2026-03-02T09:00:00Z.'),
  sources: z
    .record(z.string(), z.array(z.record(z.string(), z.unknown())))
    .describe('Rows for each source: { shots: [{ id: 1, approved: true }] }. A source that is left out is down.'),
  expect: z
    .strictObject({
      pick: z.union([scalar, z.null()]).optional(),
      ranking: z.array(scalar).optional(),
      excluded: z.array(scalar).optional(),
      tie: z.array(scalar).optional(),
    })
    .refine((expected) => Object.keys(expected).length > 0, { error: 'it expects nothing' })
    .describe('Any of pick (a key or null), ranking, excluded and tie (lists of keys).'),
});

export const decisionSchema = z.strictObject({
  question: z.string().optional().describe('What is being decided, in a sentence.'),
  key: z.string().min(1).describe('The column that names each candidate, such as id.'),
  sources: z
    .record(z.string(), source)
    .refine((sources) => Object.keys(sources).length > 0, { error: 'it names no source' })
    .describe('Named sources. The first lists the candidates: { shots: { file: shots.csv } }.'),
  fields: z
    .record(z.string(), fieldType)
    .default({})
    .describe('The type of each column that a rule reads: { approved: bool }.'),
  exclude: z
    .array(z.strictObject({ id, when: z.string().describe('A CEL condition, such as item.approved.') }))
    .default([])
    .describe('Rules that protect a candidate: [{ id: approved, when: item.approved }].'),
  rank: z
    .array(
      z.strictObject({
        id,
        by: z.string().describe('A CEL expression, such as item.deadline - now.'),
        order: z.enum(['asc', 'desc']).default('asc').describe('asc puts the least first, and desc the most.'),
      }),
    )
    .default([])
    .describe('Sort keys, the weightiest first: [{ id: slack, by: item.deadline - now, order: desc }].'),
  tests: z.array(test).default([]).describe('Cases for `waybill decide FILE --test`.'),
});

export type DecisionSpec = z.output<typeof decisionSchema>;
export type SourceSpec = z.output<typeof source>;
export type FieldType = z.output<typeof fieldType>;
