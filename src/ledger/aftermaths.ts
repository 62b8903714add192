import type { Ledger } from './ledger.js';
import { defineTable } from './table.js';

/** The work was done again, and no send-back or escalation says so. */
export const REDO_KINDS = ['overwrite', 're-dispatch'] as const;
/** It may have been. These are shown, and charged to nobody. */
export const SUSPECTED_KINDS = ['similar-prompt', 'repeated-search'] as const;

/** What followed a dispatch, up to the next human instruction. A dispatch that could not be observed has no row. */
export interface AftermathRow {
  dispatchId: string;
  kind: 'none' | 'touch-up' | (typeof REDO_KINDS)[number] | (typeof SUSPECTED_KINDS)[number];
  at: number | null;
  /** The dispatch that did the work again. Null when the controller did. */
  byDispatch: string | null;
  /** What was seen, in a sentence. */
  evidence: string | null;
  /** Some of the lines, searches or paths that it speaks of. */
  quotes: string[] | null;
  /** The keys of the responses that overwrote the work. */
  responses: string[] | null;
}

export const aftermaths = defineTable<AftermathRow>('aftermaths', { key: 'dispatchId', json: ['quotes', 'responses'] });

export function recordAftermath(ledger: Ledger, row: Partial<AftermathRow> & Pick<AftermathRow, 'dispatchId'>): void {
  ledger.run('DELETE FROM aftermaths WHERE dispatchId = ?', row.dispatchId);
  aftermaths.insert(ledger, row);
}
