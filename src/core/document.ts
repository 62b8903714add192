import { distance } from 'fastest-levenshtein';
import { isMap, isNode, isScalar, LineCounter, parseDocument, visit } from 'yaml';
import type * as z from 'zod';
import { masked, unmasked } from './as-typed.js';
import { type Location, messageOf, WaybillError } from './errors.js';
import { respellings } from './respell.js';
import { clip } from './text.js';

const MAX_DOCUMENT_CHARACTERS = 10_000_000;

export type Path = readonly PropertyKey[];

/** A YAML file that passed its schema, and can still point at its own lines. */
export interface Document<T> {
  value: T;
  /** An error at `path`. `offset` moves it that many characters into a one-line value. */
  errorAt(path: Path, message: string, hint?: string, offset?: number): WaybillError;
}

/**
 * Reads one of Waybill's YAML files. Throws a `WaybillError` with file, line, column and a hint.
 * A field's `.describe()` text is the hint for a bad value of that field.
 * `step`, `output` and `question` are prose, and globs need no quotes. With `allText`, `true` and `007` stay the text that was typed.
 */
export function readDocument<Schema extends z.ZodType>(
  source: string,
  file: string,
  schema: Schema,
  { allText = false }: { allText?: boolean } = {},
): Document<z.output<Schema>> {
  if (source.length > MAX_DOCUMENT_CHARACTERS) {
    throw new WaybillError('the file is over the limit of 10 MB', {
      location: { file },
      hint: 'Keep long lists in a table file and name it with `{ file: rows.csv, key: id }`.',
    });
  }
  const text = masked(source, Object.keys(shapeOf(schema) ?? {}));
  const lineCounter = new LineCounter();
  const yaml = parseDocument(text, { lineCounter, prettyErrors: false, schema: allText ? 'failsafe' : 'core' });
  const locate = (position: number): Location => {
    const { line, col } = lineCounter.linePos(position);
    return { file, line, column: col };
  };

  visit(yaml, {
    Node(_key, node) {
      if (isScalar(node) && typeof node.value === 'string') node.value = unmasked(node.value);
      if (node.tag === undefined) return;
      const start = Math.max(0, text.lastIndexOf('!', node.range?.[0]));
      const typed = clip(unmasked(text.slice(start, node.range?.[1]).split('\n', 1).join().trim()), 200);
      throw new WaybillError('YAML reads a leading `!` as a tag and drops it', {
        location: locate(start),
        hint: `Put the whole value in single quotes: '${typed.replaceAll("'", "''")}'`,
      });
    },
  });
  const problem = yaml.errors[0] ?? yaml.warnings[0];
  if (problem) {
    throw new WaybillError(`not valid YAML: ${unmasked(problem.message)}`, {
      location: locate(problem.pos[0]),
      hint: 'Indent with spaces, and quote a value that holds `: ` or ` #`, or starts with *, &, [, { or a quote.',
    });
  }

  const errorAt = (path: Path, message: string, hint?: string, offset = 0): WaybillError => {
    for (let length = path.length; length >= 0; length--) {
      const node = yaml.getIn(path.slice(0, length), true);
      if (!isNode(node) || !node.range) continue;
      const quote = isScalar(node) && node.type?.startsWith('QUOTE') ? 1 : 0;
      const inside = length === path.length && offset > 0 ? offset + quote : 0;
      return new WaybillError(message, { location: locate(node.range[0] + inside), hint });
    }
    return new WaybillError(message, { location: locate(0), hint });
  };

  let data: unknown;
  try {
    data = yaml.toJS() ?? {};
  } catch (error) {
    throw errorAt([], `not valid YAML: ${messageOf(error)}`, "Quote a value that starts with *: '**/*.ts'.");
  }
  const check = (value: unknown) => schema.safeParse(value, { reportInput: true, jitless: true });
  let result = check(data);
  const isShare = (path: Path): boolean => (unwrapped(schemaAt(schema, path)) as z.ZodNumber)?.maxValue === 1;
  // A worker's other fields are looked at only once its kind is known.
  for (let pass = 0; pass < 2 && result.error; pass++) {
    const respelt = respellings(result.error.issues, isShare).filter(({ path }) => yaml.hasIn(path));
    for (const { path, value } of respelt) yaml.setIn(path, value);
    if (respelt.length > 0) result = check(yaml.toJS());
  }
  if (result.success) return { value: result.data, errorAt };

  // A misspelt key also leaves its field missing, and the misspelling is the cause.
  const { issues } = result.error;
  const issue = issues.find(({ code }) => code === 'unrecognized_keys') ?? (issues[0] as z.core.$ZodIssue);
  const field = schemaAt(schema, issue.path);
  if (issue.code === 'unrecognized_keys') {
    const key = issue.keys[0] ?? '';
    const parent = yaml.getIn(issue.path, true);
    const pair = isMap(parent) ? parent.items.find((item) => String(item.key) === key) : undefined;
    throw new WaybillError(`unknown key \`${key}\``, {
      location: locate((isNode(pair?.key) && pair.key.range?.[0]) || 0),
      hint: suggest(key, Object.keys(shapeOf(field) ?? {})),
    });
  }
  const name = issue.path.length > 0 ? `\`${issue.path.join('.')}\`` : 'the file';
  const lack =
    issue.code === 'invalid_type' && (issue.input === undefined ? 'missing' : issue.input === null && 'empty');
  if (issue.code === 'invalid_type' && issue.expected === 'number' && typeof issue.input === 'string') {
    const why = /\d,\d{3}\b/.test(issue.input)
      ? 'has a comma that may part thousands or decimals'
      : 'is not a plain number';
    throw errorAt(issue.path, `${name}: \`${clip(issue.input, 40)}\` ${why}`, hintOf(field));
  }
  const detail = issue.message.replace(/^Invalid (input|option):? ?/, '') || 'not a value that it takes';
  throw errorAt(issue.path, lack ? `${name} is ${lack}` : `${name}: ${detail}`, hintOf(field));
}

/** A hint for a name that is not among the `known` ones. */
export function suggest(name: string, known: readonly string[]): string | undefined {
  if (known.length === 0) return undefined;
  const near = known.find((each) => distance(each.toLowerCase(), name.toLowerCase()) <= Math.min(2, name.length / 3));
  return near ? `Did you mean \`${near}\`?` : `Use one of: ${known.join(', ')}.`;
}

interface Definition {
  shape?: Record<PropertyKey, z.ZodType>;
  innerType?: z.ZodType;
  in?: z.ZodType;
  element?: z.ZodType;
  valueType?: z.ZodType;
  options?: z.ZodType[];
}

function unwrapped(schema: z.ZodType | undefined): z.ZodType | undefined {
  const definition = (schema?.def ?? {}) as Definition;
  const inner = definition.innerType ?? definition.in;
  return inner ? unwrapped(inner) : schema;
}

function definitionOf(schema: z.ZodType | undefined): Definition {
  return (unwrapped(schema)?.def ?? {}) as Definition;
}

/** `.optional()` wraps a field that was described before it. */
function hintOf(schema: z.ZodType | undefined): string | undefined {
  return schema && (schema.description ?? hintOf((schema.def as Definition).innerType));
}

function shapeOf(schema: z.ZodType | undefined): Definition['shape'] {
  const { shape, options } = definitionOf(schema);
  return shape ?? (options && Object.assign({}, ...options.map(shapeOf)));
}

function schemaAt(root: z.ZodType, path: Path): z.ZodType | undefined {
  return path.reduce<z.ZodType | undefined>((schema, step) => {
    const { element, valueType } = definitionOf(schema);
    return element ?? valueType ?? shapeOf(schema)?.[step];
  }, root);
}
