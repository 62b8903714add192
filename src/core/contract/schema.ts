import * as z from 'zod';
import { WEAKENING_KINDS } from '../verdict/weakening.js';
import { commaList } from './comma-list.js';

const text = z.string().trim().min(1, 'it is empty');
const variable = z
  .string()
  .trim()
  .regex(/^[A-Za-z_]\w*$/, "give only a variable's name, and set its value in your shell");
const globs = z.union([z.array(text), text.transform((glob) => [glob])]);

/** YAML reads `gutted: old/**` as a map, and a comma list as one text. */
const permitted = z.union([
  text.transform(commaList),
  z
    .partialRecord(z.enum(WEAKENING_KINDS), globs)
    .transform((kinds) => Object.entries(kinds).flatMap(([kind, paths]) => paths.map((path) => `${kind}: ${path}`))),
]);

export const itemsSchema = z
  .union([
    text,
    z.array(z.string().min(1)),
    z.strictObject({ file: text, key: text, columns: z.array(text).min(1).optional() }),
  ])
  .describe(
    'A glob (src/**/*.ts), a list or a comma list in which !glob leaves out, or { file: rows.csv, key: id }. Leave it out for a single task.',
  );

export const contractSchema = z.strictObject({
  items: itemsSchema.optional(),
  step: text.describe('Say what to do, as a rule that needs no judgment. Or declare `judgment: <why>` in its place.'),
  output: text.describe('Say what comes back, such as `output: The edited files.`'),
  check: text
    .optional()
    .describe(
      'A command that fails before the work and passes after it. It may read "$ITEM", "$ITEM_STEM", "$ITEM_DIR" and "$REPORT".',
    ),
  guard: z
    .union([text, z.array(text)])
    .optional()
    .describe('A command that must be green after the work, such as `npm test`, or a list of them.'),
  finalGuard: z
    .union([text, z.array(text)])
    .optional()
    .describe('A slow guard, or a list of them, that is run once, on the merged result.'),
  setup: z
    .union([text, z.array(text)])
    .optional()
    .describe(
      'A command that makes a fresh worktree ready for the checks, such as `npm run build`, or a list of them.',
    ),
  env: z
    .union([z.array(variable), text.transform(commaList).pipe(z.array(variable))])
    .optional()
    .describe('Names of your variables that the commands get: [DATABASE_URL].'),
  scope: globs.optional().describe('Globs of all that may change. [] is read-only work; leave it out for no limit.'),
  protect: globs.optional().describe('Globs of what must not change: [test/**].'),
  permit: z
    .union([z.array(permitted), permitted.transform((entry) => [entry])])
    .transform((entries) => entries.flat(2))
    .optional()
    .describe(
      `Findings of the inspection that are meant, as kinds or globs: [test-removed, src/legacy/**]. The kinds are ${WEAKENING_KINDS.join(', ')}.`,
    ),
  cwd: text.optional().describe('The folder where paths and commands start.'),
});

/** The keys that take a list of commands. */
export const LISTED_KEYS = ['setup', 'guard', 'finalGuard'] as const;
type ListedKey = (typeof LISTED_KEYS)[number];

/** As it is once read, with each such list made one command. */
export type Contract = Omit<z.output<typeof contractSchema>, ListedKey> & Partial<Record<ListedKey, string>>;
export type ItemSource = z.output<typeof itemsSchema>;
