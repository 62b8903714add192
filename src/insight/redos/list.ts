import { type AftermathRow, REDO_KINDS, SUSPECTED_KINDS } from '../../ledger/aftermaths.js';
import type { Bounds } from '../../ledger/bounds.js';
import type { Ledger } from '../../ledger/ledger.js';
import { BEGAN_THEN, dispatchesInScope } from '../report/cells.js';
import { summedBy } from '../tables.js';

export interface Redo extends Pick<AftermathRow, 'dispatchId' | 'kind' | 'byDispatch' | 'evidence'> {
  description: string | null;
  suspected: boolean;
  at: string;
  quotes: string[];
}

export interface RedoCounts {
  /** Dispatches of any kind whose conversation could be read. */
  observed: number;
  found: number;
  suspected: number;
}

export interface RedoFigures extends RedoCounts {
  /** Those found before those suspected, and then the newest first. */
  latest: Redo[];
}

export const ofKinds = (kinds: readonly string[]): string =>
  `kind != 'none' AND kind IN (${kinds.map((kind) => `'${kind}'`)})`;

export const REDO_COUNTS = summedBy<RedoCounts>(
  `SELECT project, host, count(*) AS observed, total(${ofKinds(REDO_KINDS)}) AS found, total(${ofKinds(SUSPECTED_KINDS)}) AS suspected
   FROM dispatches CROSS JOIN aftermaths ON dispatchId = id WHERE ${BEGAN_THEN} GROUP BY project, host`,
  ['observed', 'found', 'suspected'],
);

export function latestRedos(ledger: Ledger, scope: Bounds, most: number): Redo[] {
  const { where, values } = dispatchesInScope(scope);
  const rows = ledger.all<
    Omit<Redo, 'at' | 'quotes' | 'suspected'> & { at: number; quotes: string | null; suspected: number }
  >(
    `SELECT dispatchId, description, kind, ${ofKinds(SUSPECTED_KINDS)} AS suspected, at, byDispatch, evidence, quotes
     FROM aftermaths CROSS JOIN dispatches ON id = dispatchId
     WHERE ${ofKinds([...REDO_KINDS, ...SUSPECTED_KINDS])} AND ${where} ORDER BY suspected, at DESC LIMIT ?`,
    ...values,
    most,
  );
  return rows.map((row) => ({
    ...row,
    suspected: row.suspected === 1,
    at: new Date(row.at).toISOString(),
    quotes: JSON.parse(row.quotes ?? '[]'),
  }));
}
