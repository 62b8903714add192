import type { HostName } from '../core/vocabulary.js';
import { mainCheckout } from '../system/project.js';
import type { Ledger } from './ledger.js';
import { defineTable } from './table.js';

/** One change that `waybill tune` made to one file. */
export interface TuningRow {
  id: number;
  /** The same for all that one command applied. */
  appliedAt: number;
  undoneAt: number | null;
  /** The root of the main checkout. Null for the user's own settings. */
  project: string | null;
  lever: string;
  /** Null for a change to the policy. */
  host: HostName | null;
  summary: string;
  /** The share of the bill that it was to save, which is negative for a loss. Null with no history. */
  predicted: { low: number; high: number } | null;
  /** For the window: the one that was set, and the one that was in force before. */
  windowTokens: number | null;
  formerTokens: number | null;
  file: string;
  /** What it takes to undo it. It holds the file's text, so it is erased once used. */
  undo: unknown;
}

export const tunings = defineTable<TuningRow>('tunings', { key: 'id', json: ['predicted', 'undo'] });

/** The window that `tune` set for Claude Code in a project, or for the user, and the one before any was set. */
export function appliedWindow(ledger: Ledger, root: string): { tokens: number; former: number } | null {
  const rows = tunings.where(
    ledger,
    `lever = 'window' AND host = 'claude-code' AND undoneAt IS NULL AND (project = ? OR project IS NULL)
     ORDER BY project IS NOT NULL, id`,
    mainCheckout(root),
  );
  const tokens = rows.at(-1)?.windowTokens;
  return tokens ? { tokens, former: Math.max(...rows.map(({ formerTokens }) => formerTokens ?? 0)) } : null;
}
