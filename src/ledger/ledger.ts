import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { isWaybillError, messageOf, WaybillError } from '../core/errors.js';
import { ensureHome } from '../system/home.js';
import { refuseNativeWindows } from '../system/platform.js';
import { MIGRATIONS } from './schema/migrations.js';

export type SqlValue = string | number | bigint | null | Uint8Array;
type Statement = ReturnType<InstanceType<typeof DatabaseSync>['prepare']>;
/** No more than this, since the hook's build loads their SQL only when it is sliced. */
type Migrations = Pick<readonly string[], 'length' | 'slice'>;

const BUSY_TIMEOUT_MS = 20_000;
const ROWS_AT_ONCE = [32, 4, 1];

export function ledgerFile(home: string): string {
  return join(home, 'ledger.db');
}

/** A run's patches and answers, and its git store for as long as it can be resumed. */
export function runFolder({ home }: Ledger, dispatchId: string): string {
  return join(home, 'runs', dispatchId);
}

/** What `waybill undo` needs of a dispatch. */
export function undoFolder(home: string, dispatchId: string): string {
  return join(home, 'undo', encodeURIComponent(dispatchId));
}

/** The SQLite store. Only this file and `lock.ts` know the driver. */
export class Ledger {
  /** The `WAYBILL_HOME` that it lives in. */
  readonly home: string;
  readonly #database: InstanceType<typeof DatabaseSync>;
  readonly #statements = new Map<string, Statement>();
  #transaction: object | null = null;

  constructor(home: string, migrations: Migrations = MIGRATIONS, { readOnly = false } = {}) {
    // The hook and the library have no other door in common.
    refuseNativeWindows();
    this.home = home;
    const file = ledgerFile(home);
    try {
      // Prompts hold private code, so both are the user's alone.
      ensureHome(home);
      closeSync(openSync(file, 'a', 0o600));
      this.#database = new DatabaseSync(file, { readOnly });
      this.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}; PRAGMA synchronous = NORMAL`);
      if (this.#version() !== migrations.length) this.#migrate(migrations);
    } catch (error) {
      if (isWaybillError(error)) throw error;
      throw new WaybillError(`can't open the ledger: ${messageOf(error)}`, {
        code: 'blocked',
        location: { file },
        hint: 'Make it writable, move a damaged one aside, or set WAYBILL_HOME to another folder.',
        cause: error,
      });
    }
  }

  all<Row>(sql: string, ...values: SqlValue[]): Row[] {
    return this.#prepare(sql).all(...values) as Row[];
  }

  get<Row>(sql: string, ...values: SqlValue[]): Row | undefined {
    return this.#prepare(sql).get(...values) as Row | undefined;
  }

  /** Returns the number of rows changed. */
  run(sql: string, ...values: SqlValue[]): number {
    return Number(this.#prepare(sql).run(...values).changes);
  }

  /** Returns the new row's rowid. Several times quicker than `RETURNING`. */
  insert(sql: string, ...values: SqlValue[]): number {
    return Number(this.#prepare(sql).run(...values).lastInsertRowid);
  }

  /** `into` is the statement up to VALUES, and `onConflict` its end. A statement costs more than a short row does. */
  insertAll(into: string, rows: readonly SqlValue[][], onConflict = ''): void {
    for (let from = 0; from < rows.length; ) {
      const length = ROWS_AT_ONCE.find((most) => most <= rows.length - from) as number;
      const row = `(${'?,'.repeat((rows[0] as SqlValue[]).length - 1)}?)`;
      const values = ([] as SqlValue[]).concat(...rows.slice(from, from + length));
      this.#prepare(`${into} VALUES ${`${row},`.repeat(length - 1)}${row} ${onConflict}`).run(...values);
      from += length;
    }
  }

  exec(sql: string): void {
    this.#database.exec(sql);
  }

  /** Takes the write lock first, so that what `work` reads still holds when it writes. Calls may nest. */
  transaction<T>(work: () => T): T {
    if (this.#transaction) return work();
    this.exec('BEGIN IMMEDIATE');
    this.#transaction = {};
    try {
      const result = work();
      this.exec('COMMIT');
      return result;
    } catch (error) {
      if (this.#database.isTransaction) this.exec('ROLLBACK');
      throw error;
    } finally {
      this.#transaction = null;
    }
  }

  /** Stands for the transaction under way, as a key for what holds only as long as that does. */
  get underWay(): object | null {
    return this.#transaction;
  }

  close(): void {
    this.#database.close();
  }

  #prepare(sql: string): Statement {
    let statement = this.#statements.get(sql);
    if (!statement) {
      statement = this.#database.prepare(sql);
      this.#statements.set(sql, statement);
    }
    return statement;
  }

  #version(): number {
    return this.get<{ user_version: number }>('PRAGMA user_version')?.user_version ?? 0;
  }

  #migrate(migrations: Migrations): void {
    // Only a new file takes it. A commit writes pages one by one, and a statement copies each page that it changes.
    this.exec('PRAGMA page_size = 8192');
    this.#enableWriteAheadLog();
    this.transaction(() => {
      // Read again under the lock: another process may have migrated meanwhile.
      const version = this.#version();
      if (version > migrations.length) {
        throw new WaybillError(`the ledger has format ${version}, and this Waybill reads up to ${migrations.length}`, {
          code: 'blocked',
          location: { file: ledgerFile(this.home) },
          hint: 'Upgrade Waybill. The ledger is unchanged.',
        });
      }
      for (const migration of migrations.slice(version)) this.exec(migration);
      this.exec(`PRAGMA user_version = ${migrations.length}`);
    });
  }

  /** SQLite skips the busy timeout for this switch, so processes that create the ledger together must retry. */
  #enableWriteAheadLog(): void {
    for (const deadline = Date.now() + BUSY_TIMEOUT_MS; ; ) {
      try {
        this.exec('PRAGMA journal_mode = WAL');
        return;
      } catch (error) {
        if (!/locked/.test(messageOf(error)) || Date.now() > deadline) throw error;
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
      }
    }
  }
}
