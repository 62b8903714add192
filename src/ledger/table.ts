import type { Ledger, SqlValue } from './ledger.js';

/** Typed rows of one table. Column names come from the code's own objects, and values are always bound. */
export interface Rows<Row> {
  get(ledger: Ledger, key: SqlValue): Row | undefined;
  /** `clause` is SQL from after WHERE. */
  where(ledger: Ledger, clause: string, ...values: SqlValue[]): Row[];
}

export interface Table<Row> extends Rows<Row> {
  /** Returns the new row's rowid. */
  insert(ledger: Ledger, row: Partial<Row>): number;
  update(ledger: Ledger, key: SqlValue, changes: Partial<Row>): void;
}

interface Columns<Row> {
  key: keyof Row & string;
  json?: readonly (keyof Row & string)[];
  boolean?: readonly (keyof Row & string)[];
}

export function defineTable<Row>(name: string, { key, json = [], boolean = [] }: Columns<Row>): Table<Row> {
  const encode = (row: Partial<Row>): [string[], SqlValue[]] => {
    const columns: string[] = [];
    const values: SqlValue[] = [];
    for (const column in row) {
      const value = row[column];
      if (value === undefined) continue;
      columns.push(column);
      if (value !== null && json.includes(column)) values.push(JSON.stringify(value));
      else values.push(typeof value === 'boolean' ? Number(value) : (value as SqlValue));
    }
    return [columns, values];
  };
  const decode = (stored: Record<string, unknown>): Row => {
    const row = { ...stored };
    for (const column of json) if (row[column] !== null) row[column] = JSON.parse(row[column] as string);
    for (const column of boolean) if (row[column] !== null) row[column] = row[column] === 1;
    return row as Row;
  };
  const where: Table<Row>['where'] = (ledger, clause, ...values) =>
    ledger.all<Record<string, unknown>>(`SELECT * FROM ${name} WHERE ${clause}`, ...values).map(decode);
  // An import inserts thousands of rows in a row with the same columns.
  let last = { columns: [] as string[], sql: '' };

  return {
    where,
    get: (ledger, value) => where(ledger, `${key} = ?`, value)[0],
    insert(ledger, row) {
      const [columns, values] = encode(row);
      if (columns.length !== last.columns.length || columns.some((column, index) => column !== last.columns[index]))
        last = { columns, sql: `INSERT INTO ${name} (${columns}) VALUES (${columns.map(() => '?')})` };
      return ledger.insert(last.sql, ...values);
    },
    update(ledger, value, changes) {
      const [columns, values] = encode(changes);
      if (columns.length === 0) return;
      ledger.run(`UPDATE ${name} SET ${columns.map((column) => `${column} = ?`)} WHERE ${key} = ?`, ...values, value);
    },
  };
}

/** A short id that starts with a letter, so that YAML never reads it as a number. */
export function newId(prefix: string): string {
  // Loading node:crypto costs the hook more than the rest of its work, and an id is no secret.
  return (
    prefix +
    Math.floor(Math.random() * 36 ** 9)
      .toString(36)
      .padStart(9, '0')
  );
}
