import { statSync, writeFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { scratch } from '../../test/support/scratch.js';
import { dispatches } from './dispatches.js';
import { Ledger, ledgerFile } from './ledger.js';
import { MIGRATIONS } from './schema/migrations.js';
import { recordDispatch } from './writable.js';

it('keeps rows through a migration', () => {
  const { state } = scratch();
  const id = recordDispatch(new Ledger(state), { source: 'run', checkable: true, gaps: ['one'] }, 'prompt');
  const later = new Ledger(state, [...MIGRATIONS, "ALTER TABLE dispatches ADD COLUMN added TEXT DEFAULT 'new'"]);
  expect(dispatches.get(later, id)).toMatchObject({ checkable: true, review: null, gaps: ['one'], added: 'new' });
});

it('leaves the ledger as it was when a migration fails', () => {
  const { state } = scratch();
  const id = recordDispatch(new Ledger(state), { source: 'run' }, null);
  expect(() => new Ledger(state, [...MIGRATIONS, 'DELETE FROM dispatches; NOT SQL'])).toThrow(/can't open/);
  expect(dispatches.get(new Ledger(state), id).id).toBe(id);
});

it('refuses a ledger from a later release', () => {
  const { state } = scratch();
  new Ledger(state, [...MIGRATIONS, 'CREATE TABLE later (x)']).close();
  expect(() => new Ledger(state)).toThrow(/reads up to/);
});

it('rolls back a transaction that throws', () => {
  const ledger = new Ledger(scratch().state);
  const work = () => {
    recordDispatch(ledger, { source: 'run' }, null);
    throw new Error('stop');
  };
  expect(() => ledger.transaction(work)).toThrow('stop');
  expect(dispatches.where(ledger, '1')).toEqual([]);
});

it('is private to its user, and names a damaged file', () => {
  const { state } = scratch();
  new Ledger(state).close();
  expect(statSync(ledgerFile(state)).mode & 0o077).toBe(0);
  const { root } = scratch();
  writeFileSync(ledgerFile(root), 'not a database, though long enough to have a header');
  expect(() => new Ledger(root)).toThrow(/can't open the ledger/);
});
