import { type Exhibit, quote } from '../core/quote.js';
import { asCell, END_MARKER, isEndMarker, plain, readAnswerTable } from '../core/report/answer-table.js';
import { clip, count, oneLine } from '../core/text.js';
import { withoutEchoedRows } from './echoes.js';

const LONGEST_REASON = 1000;

/** A question that is put about each of many items, and answered in a table `item | <column> | why`. */
export interface Form<Value extends string> {
  task: string;
  column: string;
  /** Each answer with when to give it, the weightiest first. */
  values: Record<Value, string>;
  /** What rows that contradict each other amount to. */
  doubt: Value;
  /** When `why` is wanted. */
  why: string;
}

export interface Entry<Value extends string> {
  value: Value;
  why: string;
}

export interface Filled<Value extends string> {
  entries: Map<string, Entry<Value>>;
  /** Items whose only rows hold no value of the form, with what they hold. */
  garbled: Map<string, string>;
  /** Rows that name no item of this call. */
  strays: number;
  ended: boolean;
}

export function briefOf<Value extends string>(
  form: Form<Value>,
  exhibits: readonly Exhibit[],
  preface?: string,
): string {
  const values = Object.entries<string>(form.values);
  return [
    form.task,
    preface,
    quote(exhibits),
    `Answer with one table, and a row for each of the ${count(exhibits.length, 'item')} above. Name each item exactly as its tag does${
      exhibits.some(({ name }) => asCell(name) !== name) ? ', with \\| for a bar' : ''
    }. The ${form.column} is one of:\n${values.map(([value, meaning]) => `- ${value}: ${meaning}`).join('\n')}`,
    `${headerOf(form)}\n| <item> | ${values.map(([value]) => value).join(' or ')} | <${form.why}> |\n${END_MARKER}`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

/** `find` knows every item of the survey, so that a row for another call's item is not taken for a near namesake's. */
export function readForm<Value extends string>(
  form: Form<Value>,
  answer: string,
  exhibits: readonly Exhibit[],
  find: (cell: string) => string | undefined,
): Filled<Value> {
  const texts = exhibits.flatMap(({ text }) => [text, ...stringsIn(text)]);
  // The header is supplied, because an item that holds the same line has just had the worker's own removed.
  const own = `${headerOf(form)}\n${withoutEchoedRows(answer, texts)}`;
  const table = readAnswerTable(own, { item: ['item'], value: [form.column], why: ['why', 'reason'] });
  const sent = new Set(exhibits.map(({ name }) => name));
  const filled: Filled<Value> = { entries: new Map(), garbled: new Map(), strays: 0, ended: table.ended };
  const said = new Map<string, Set<string>>();

  for (const row of table.rows) {
    const item = find(row.item);
    if (item === undefined || !sent.has(item)) {
      if (row.item !== '<item>') filled.strays++;
      continue;
    }
    const value = plain(row.value).toLowerCase().replace(/\.$/, '');
    said.set(item, (said.get(item) ?? new Set<string>()).add(value));
    if (!Object.hasOwn(form.values, value)) filled.garbled.set(item, clip(oneLine(row.value), 40));
    else if (!filled.entries.has(item))
      filled.entries.set(item, { value: value as Value, why: clip(row.why, LONGEST_REASON) });
  }
  for (const [item, values] of said) {
    if (values.size === 1 || !filled.entries.has(item)) continue;
    filled.garbled.delete(item);
    filled.entries.set(item, {
      value: form.doubt,
      why: clip(`its rows disagree: ${[...values].join(', ')}`, LONGEST_REASON),
    });
  }
  // A marker that an item holds too may be an echo. Only a full table then shows that the answer is whole.
  if (texts.some((text) => text.split('\n').some(isEndMarker))) filled.ended &&= filled.entries.size === sent.size;
  return filled;
}

function headerOf({ column }: { column: string }): string {
  return `| item | ${column} | why |\n|---|---|---|`;
}

/** The texts inside a row's JSON, which a worker may quote unescaped. */
function stringsIn(text: string): string[] {
  const strings: string[] = [];
  try {
    JSON.parse(text, (_key, value) => typeof value === 'string' && strings.push(value));
  } catch {
    // It is a plain text.
  }
  return strings;
}
