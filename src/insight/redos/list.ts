import { type AftermathRow, REDO_KINDS, SUSPECTED_KINDS } from '../../ledger/aftermaths.js';
import type { Ledger } from '../../ledger/ledger.js';
import { dispatchesInScope } from '../report/cells.js';
import { sum } from '../report/sums.js';
import type { Scope } from '../scope.js';

export interface Redo extends Pick<AftermathRow, 'dispatchId' | 'kind' | 'byDispatch' | 'evidence'> {
  description: string | null;
  suspected: boolean;
  at: string;
  quotes: string[];
}

export interface RedoFigures {
  /** Dispatches of any kind whose conversation could be read. */
  observed: number;
  found: number;
  suspected: number;
  /** Those found before those suspected, and then the newest first. */
  latest: Redo[];
}

const listed = (kinds: readonly string[]): string => `kind != 'none' AND kind IN (${kinds.map((kind) => `'${kind}'`)})`;

export function redoFigures(ledger: Ledger, scope: Scope, most: number): RedoFigures {
  const { where, values } = dispatchesInScope(scope);
  const inScope = values.length > 0 ? `dispatchId IN (SELECT id FROM dispatches WHERE ${where})` : '1';
  const counts = ledger.all<{ count: number; found: number; suspected: number }>(
    `SELECT count(*) AS count, total(${listed(REDO_KINDS)}) AS found, total(${listed(SUSPECTED_KINDS)}) AS suspected
     FROM aftermaths WHERE ${inScope}`,
    ...values,
  );
  const rows = ledger.all<
    Omit<Redo, 'at' | 'quotes' | 'suspected'> & { at: number; quotes: string | null; suspected: number }
  >(
    `SELECT dispatchId, description, kind, ${listed(SUSPECTED_KINDS)} AS suspected, at, byDispatch, evidence, quotes
     FROM aftermaths CROSS JOIN dispatches ON id = dispatchId
     WHERE ${listed([...REDO_KINDS, ...SUSPECTED_KINDS])} AND ${where} ORDER BY suspected, at DESC LIMIT ?`,
    ...values,
    most,
  );
  return {
    observed: sum(counts, ({ count }) => count),
    found: sum(counts, ({ found }) => found),
    suspected: sum(counts, ({ suspected }) => suspected),
    latest: rows.map((row) => ({
      ...row,
      suspected: row.suspected === 1,
      at: new Date(row.at).toISOString(),
      quotes: JSON.parse(row.quotes ?? '[]'),
    })),
  };
}
