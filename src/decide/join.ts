import { clip, count, listSome, oneLine } from '../core/text.js';
import { Unreadable, type Value } from './cells/column.js';
import { countDependents } from './dependents.js';
import { indexLoosely, looseKey, mayBeOneKey, respeltKeys, shownKey } from './keys.js';
import type { DecisionPlan } from './load.js';
import type { Gap, Input } from './outcome.js';
import type { Facts } from './rules.js';
import { describeFailure, isSame, readSource, type SourceTable } from './source-table.js';

/** Bad cells named one by one, for each column. The rest are listed by row. */
const CELLS_NAMED = 10;

export interface Joined {
  /** Null when the first source failed. */
  keys: string[] | null;
  facts: Facts;
  gaps: Gap[];
  assumptions: string[];
}

type AddGap = (kind: Gap['kind'], source: string | null, fields: readonly string[], message: string) => void;

/** Joins the sources by key. What is missing, unreadable or disputed becomes unknown, and a gap. */
export function joinSources(plan: DecisionPlan, inputs: Record<string, Input>): Joined {
  const { spec } = plan;
  const rules = [...plan.rules.exclude, ...plan.rules.rank];
  const fields = Object.keys(spec.fields);
  const gaps: Gap[] = [];
  const addGap: AddGap = (kind, source, lacking, message) => {
    const uncovered = rules.filter((rule) => rule.fields.some((field) => lacking.includes(field)));
    gaps.push({ kind, message, source, rules: uncovered.map(({ id }) => id) });
  };

  const { tables, failures } = readSources(plan, inputs);
  const [listName] = Object.keys(spec.sources);
  const list = tables.find(({ name }) => name === listName);
  const providers = (field: string): SourceTable[] => tables.filter(({ columns }) => columns.has(field));
  const unsupplied = fields.filter((field) => providers(field).length === 0);
  // A source that says which fields it gives is needed for them, though another has the same column.
  const lost = new Set<string>();
  for (const [name, why] of failures) {
    const { fields: declared, file } = spec.sources[name] ?? {};
    for (const field of declared ?? unsupplied) lost.add(field);
    const role = name === listName ? ', which lists the candidates,' : '';
    const message = `The source \`${name}\`${file ? ` (${file})` : ''}${role} failed: ${why}${why.endsWith('?') ? '' : '.'}`;
    addGap('source', name, name === listName ? [spec.key, ...fields] : (declared ?? unsupplied), message);
  }
  const columns = new Map<string, (Value | undefined)[]>();
  const dependents = new Map<string, Uint32Array>();
  const facts: Facts = {
    value: (field, place) => columns.get(field)?.[place],
    dependents: (field, place) => dependents.get(field)?.[place],
  };
  if (!list) return { keys: null, facts, gaps, assumptions: [] };

  const keys = [...list.places.keys()];
  columns.set(
    spec.key,
    keys.map((key) => key.normalize('NFC')),
  );
  refuseRespeltLiterals(plan, list);
  for (const table of tables) {
    if (table !== list) respell(table, respeltKeys(spec, table.name, table.places, list.places));
    for (const field of spec.sources[table.name]?.fields ?? []) {
      if (table.columns.has(field) || keys.length === 0) continue;
      lost.add(field);
      addGap('column', table.name, [field], `\`${table.name}\` has no column \`${field}\`.`);
    }
    addRowGaps(table, keys, addGap);
  }
  for (const field of fields) {
    const from = providers(field);
    if (from.length === 0 && !lost.has(field) && keys.length > 0)
      addGap('column', null, [field], `No source has a column \`${field}\`.`);
    columns.set(field, from.length === 0 || lost.has(field) ? [] : mergeColumn(field, from, keys, addGap));
  }

  const places = new Map(keys.map((key, place) => [key, place]));
  for (const field of new Set(rules.flatMap(({ links }) => links))) {
    const lists = everyList(field, keys, columns.get(field) ?? [], providers(field));
    if (!lists) continue;
    const { counts, strangers } = countDependents(places, lists);
    dependents.set(field, counts);
    if (strangers.length > 0)
      addGap('cell', null, [], `\`${field}\` names ${some(strangers)}, which no row has as its key.`);
  }
  return { keys, facts, gaps, assumptions: tables.flatMap(({ assumptions }) => assumptions) };
}

function readSources(
  { spec }: DecisionPlan,
  inputs: Record<string, Input>,
): { tables: SourceTable[]; failures: Map<string, string> } {
  const tables: SourceTable[] = [];
  const failures = new Map<string, string>();
  for (const [index, name] of Object.keys(spec.sources).entries()) {
    const input = inputs[name] ?? { failure: 'it is down' };
    const table = 'text' in input ? readSource(name, input.text, spec) : input;
    if ('failure' in table) failures.set(name, table.failure);
    else if (!table.conflict) tables.push(table);
    else if (index === 0) throw table.conflict;
    else failures.set(name, describeFailure(table.conflict));
  }
  return { tables, failures };
}

function respell({ name, places, assumptions }: SourceTable, respelt: ReadonlyMap<string, string>): void {
  for (const [key, candidate] of respelt) {
    places.set(candidate, places.get(key) as number);
    places.delete(key);
  }
  const [[key, candidate = ''] = []] = [...respelt].filter((pair) => pair[0].normalize() !== pair[1].normalize());
  if (key !== undefined)
    assumptions.push(
      `\`${name}\` spells ${count(respelt.size, 'key')} another way: ${shownKey(key)} was joined to ${shownKey(candidate)}.`,
    );
}

/** A rule that names a key as the table does not spell it would protect nothing. */
function refuseRespeltLiterals({ spec, rules }: DecisionPlan, { name, places }: SourceTable): void {
  if (spec.key in spec.fields) return;
  for (const { id, keysNamed } of [...rules.exclude, ...rules.rank]) {
    const strangers = keysNamed.filter((key) => /^\d/.test(key) && !places.has(key));
    const near = indexLoosely(strangers.length > 0 ? places.keys() : []);
    for (const named of strangers) {
      const [key] = near.get(looseKey(named)) ?? [];
      if (key !== undefined && key.normalize('NFC') !== named)
        throw mayBeOneKey(spec, `the rule \`${id}\` names ${shownKey(named)}, and \`${name}\` has ${shownKey(key)}`);
    }
  }
}

function addRowGaps({ name, places, columns, badCells }: SourceTable, keys: readonly string[], addGap: AddGap): void {
  const absent = keys.filter((key) => !places.has(key));
  if (absent.length > 0) {
    // The same keys in another form, such as with a prefix, show up on both sides.
    const candidates = new Set(keys);
    const unmatched = [...places.keys()].filter((key) => !candidates.has(key));
    const clue = unmatched.length > 0 ? ` Its keys that match no candidate, as written: ${some(unmatched)}.` : '';
    addGap(
      'row',
      name,
      [...columns.keys()],
      `\`${name}\` has no row for ${count(absent.length, 'candidate')}: ${some(absent)}.${clue}`,
    );
  }
  for (const field of columns.keys()) {
    const cells = badCells.filter((cell) => cell.field === field);
    for (const { row, key, problem } of cells.slice(0, CELLS_NAMED)) {
      addGap('cell', name, [field], `\`${name}\` row ${row} (key ${some([key])}): \`${field}\` ${problem}.`);
    }
    const rows = cells.slice(CELLS_NAMED).map(({ row }) => String(row));
    if (rows.length === 0) continue;
    addGap(
      'cell',
      name,
      [field],
      `\`${name}\`: \`${field}\` is unknown in ${count(rows.length, 'more row')}: ${listSome(rows, 30)}.`,
    );
  }
}

/** A field is known when every source that has the column gives the same value. */
function mergeColumn(
  field: string,
  from: readonly SourceTable[],
  keys: readonly string[],
  addGap: AddGap,
): (Value | undefined)[] {
  const disputed: string[] = [];
  const merged = keys.map((key) => {
    const values = from.map(({ columns, places }) => columns.get(field)?.[places.get(key) ?? -1]);
    if (!values.every(isKnown)) return undefined;
    if (values.every((value) => isSame(value, values[0]))) return values[0];
    disputed.push(key);
    return undefined;
  });
  if (disputed.length > 0) {
    const names = from.map(({ name }) => `\`${name}\``).join(' and ');
    addGap(
      'cell',
      null,
      [field],
      `${names} disagree on \`${field}\` for ${some(disputed)}. A source's \`fields\` can say which one gives it.`,
    );
  }
  return merged;
}

/** Every row's list, candidate or not. Null when any is unknown. */
function everyList(
  field: string,
  keys: readonly string[],
  merged: readonly (Value | undefined)[],
  from: readonly SourceTable[],
): Map<string, string[]> | null {
  const lists = new Map<string, string[]>();
  for (const [place, key] of keys.entries()) {
    const list = merged[place];
    if (!Array.isArray(list)) return null;
    lists.set(key, list);
  }
  for (const { places, columns } of from) {
    for (const [key, place] of places) {
      const list = columns.get(field)?.[place];
      if (!Array.isArray(list)) return null;
      if (lists.get(key) !== list) lists.set(key, [...(lists.get(key) ?? []), ...list]);
    }
  }
  return lists;
}

function isKnown(value: Value | Unreadable | undefined): value is Value {
  return value !== undefined && !(value instanceof Unreadable);
}

export function some(keys: readonly string[]): string {
  return listSome(
    keys.map((key, index) => (index < 10 ? clip(oneLine(key), 60) : key)),
    10,
  );
}
