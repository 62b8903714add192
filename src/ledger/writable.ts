// The writing halves of `dispatches` and `attempts`. Only `dispatch/lifecycle.ts` and the importer may import this file.
import { type AttemptRow, attempts as attemptsToRead } from './attempts.js';
import { briefs, type DispatchRow, dispatches as dispatchesToRead, type NewDispatch } from './dispatches.js';
import type { Ledger } from './ledger.js';
import { newId, type Table } from './table.js';

export const dispatches = dispatchesToRead as Table<DispatchRow>;
export const attempts = attemptsToRead as Table<AttemptRow>;

/** Records a dispatch with its prompt, and returns its id. */
export function recordDispatch(ledger: Ledger, row: NewDispatch, prompt: string | null): string {
  const id = row.id ?? newId('d');
  ledger.transaction(() => {
    dispatches.insert(ledger, { startedAt: Date.now(), ...row, id });
    briefs.insert(ledger, { dispatchId: id, prompt });
  });
  return id;
}

export function recordGap(ledger: Ledger, dispatchId: string, gap: string): void {
  ledger.transaction(() => {
    const gaps = dispatches.get(ledger, dispatchId)?.gaps ?? [];
    if (!gaps.includes(gap)) dispatches.update(ledger, dispatchId, { gaps: [...gaps, gap] });
  });
}
