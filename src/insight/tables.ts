import { groupsOf } from '../core/groups.js';
import type { Origin, Period } from '../ledger/bounds.js';
import type { Ledger } from '../ledger/ledger.js';

export type OfProject<Row> = Row & { project: string | null; host?: string | null };

/** Rows of plain data, such that those of two periods, projects or hosts add up to those of both. */
export interface SummedTable<Row> {
  /** The priced views are open. */
  read(ledger: Ledger, period: Period): OfProject<Row>[];
  /** The columns that add up: numbers, which are null where unknown, and lists. The others tell rows apart. */
  amounts: readonly (keyof Row & string)[];
}

/** A table that is one query, with `project` and `host` columns, and with `during` in its conditions. */
export function summedBy<Row>(sql: string, amounts: SummedTable<Row>['amounts']): SummedTable<Row> {
  return { read: (ledger, { since, until }) => ledger.all(sql, since, until), amounts };
}

/** SQL that holds when the time is in the period that is bound as the two parameters. */
export function during(time: string): string {
  return `${time} >= ?1 AND ${time} < ?2`;
}

export type SummedTables<Rows> = { [Name in keyof Rows]: Rows[Name] extends (infer Row)[] ? SummedTable<Row> : never };

type Row = Record<string, unknown>;
export type AnyRows = Record<string, Row[]>;
export type AnyTables = Record<string, SummedTable<Row>>;

function total(values: readonly unknown[]): unknown {
  if (Array.isArray(values[0])) return ([] as unknown[]).concat(...values);
  return values[0] === null ? null : (values as number[]).reduce((sum, value) => sum + value);
}

function keyOf(row: Row, traits: readonly string[], amounts: readonly string[]): unknown {
  const unknown = amounts.filter((column) => row[column] === null);
  // The long tables, with a row for each quarter of an hour or session, have one trait.
  if (traits.length === 1 && unknown.length === 0) return row[traits[0] as string];
  return JSON.stringify([traits.map((column) => row[column]), unknown]);
}

/** Makes one row of those that differ only in their amounts. An unknown amount is never added to a known one. */
export function addUp(tables: AnyTables, parts: readonly AnyRows[]): AnyRows {
  const sums = Object.entries(tables).map(([name, { amounts }]) => {
    const rows = parts.flatMap((part) => part[name] ?? []);
    const traits = Object.keys(rows[0] ?? {}).filter((column) => !amounts.includes(column));
    const alike = groupsOf(rows, (row) => keyOf(row, traits, amounts));
    const summed = [...alike.values()].map((group) => {
      const row = { ...group[0] };
      if (group.length > 1) for (const column of amounts) row[column] = total(group.map((each) => each[column]));
      return row;
    });
    return [name, summed];
  });
  return Object.fromEntries(sums);
}

export interface Part {
  origin: Origin;
  rows: AnyRows;
}

export function readByOrigin(ledger: Ledger, tables: AnyTables, period: Period): Part[] {
  const parts = new Map<string, Part>();
  for (const [name, { read }] of Object.entries(tables)) {
    for (const { project, host = null, ...row } of read(ledger, period)) {
      const key = `${host}\n${project}`;
      const part: Part = parts.get(key) ?? { origin: [project, host], rows: {} };
      part.rows[name] ??= [];
      part.rows[name].push(row);
      parts.set(key, part);
    }
  }
  return [...parts.values()];
}
