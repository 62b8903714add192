import { type Bounds, EVERYTHING, inScope } from './bounds.js';
import type { Ledger } from './ledger.js';
import { defineTable, newId } from './table.js';

/** One pinned decision. Times are milliseconds since the epoch. */
export interface DecisionRow {
  id: string;
  decidedAt: number;
  /** The time that its rules saw. */
  now: number;
  file: string;
  project: string;
  question: string | null;
  ruleHash: string;
  pick: string | null;
  /** Null when the list of candidates could not be read. */
  candidates: number | null;
  eligible: number;
  tied: number;
  gaps: number;
  note: { worker: string; text: string } | null;
}

/** All that a replay needs, kept apart so that lists stay quick. */
export interface DecisionDetails {
  decisionId: string;
  /** The decision file. */
  text: string;
  inputs: unknown;
  outcome: unknown;
}

export const decisions = defineTable<DecisionRow>('decisions', { key: 'id', json: ['note'] });
export const decisionDetails = defineTable<DecisionDetails>('decisionDetails', {
  key: 'decisionId',
  json: ['inputs', 'outcome'],
});

export function recordDecision(
  ledger: Ledger,
  row: Omit<DecisionRow, 'id' | 'decidedAt' | 'note'>,
  details: Omit<DecisionDetails, 'decisionId'>,
): string {
  const id = newId('p');
  ledger.transaction(() => {
    decisions.insert(ledger, { ...row, id, decidedAt: Date.now() });
    decisionDetails.insert(ledger, { ...details, decisionId: id });
  });
  return id;
}

/** Newest first. */
export function listDecisions(ledger: Ledger, most: number, scope: Bounds = EVERYTHING): DecisionRow[] {
  const { where, values } = inScope(scope, 'decidedAt', 'project', 'NULL');
  return decisions.where(ledger, `${where} ORDER BY decidedAt DESC LIMIT ?`, ...values, most);
}
