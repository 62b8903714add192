import { rmSync } from 'node:fs';
import { type Ledger, runFolder, undoFolder } from './ledger.js';

export interface Pruned {
  /** Dispatches that lose their text. */
  dispatches: number;
  audits: number;
  decisions: number;
  labelChecks: number;
  /** The runs among those dispatches whose work is not in its project: unfinished, or kept as a patch. */
  unapplied: string[];
}

type Kind = Exclude<keyof Pruned, 'unapplied'>;

export const PRUNED_GAP = 'its prompt, reports, evidence and patches were pruned';
/** Each selects ids, given the time. Work that runs or waits for a person still needs its text. */
const PRUNABLE: Record<Kind, string> = {
  dispatches: `SELECT id FROM dispatches WHERE coalesce(endedAt, startedAt) < ? AND verdict IS NOT 'running'
    AND (next IS NOT 'person' OR resolvedAt IS NOT NULL) AND NOT instr(gaps, '${PRUNED_GAP}')`,
  audits: 'SELECT id FROM audits WHERE endedAt < ?',
  decisions: 'SELECT id FROM decisions WHERE decidedAt < ?',
  labelChecks: 'SELECT id FROM labelChecks WHERE at < ?',
};
const UNAPPLIED = `SELECT dispatchId AS id FROM runs WHERE dispatchId IN (${PRUNABLE.dispatches})
  AND (resumable OR (outcome ->> 'patch' IS NOT NULL AND NOT outcome ->> 'applied'))`;

export function countPrunable(ledger: Ledger, before: number): Pruned {
  const count = (kind: Kind): number => ledger.all(PRUNABLE[kind], before).length;
  return {
    dispatches: count('dispatches'),
    audits: count('audits'),
    decisions: count('decisions'),
    labelChecks: count('labelChecks'),
    unapplied: ledger.all<{ id: string }>(UNAPPLIED, before).map(({ id }) => id),
  };
}

/** Erases the text of what ended before a time. Verdicts, models and tokens stay, so costs and savings are unchanged. */
export function prune(ledger: Ledger, before: number): Pruned {
  const pruned = ledger.transaction(() => {
    const counts = countPrunable(ledger, before);
    const ids = ledger.all<{ id: string }>(PRUNABLE.dispatches, before);
    const own = `dispatchId IN (${PRUNABLE.dispatches})`;
    for (const statement of [
      `UPDATE briefs SET prompt = NULL, frozen = NULL WHERE ${own}`,
      `UPDATE attempts SET report = NULL, judgement = NULL, items = NULL, patch = NULL WHERE ${own}`,
      `UPDATE aftermaths SET quotes = NULL WHERE ${own}`,
      `DELETE FROM runs WHERE ${own}`,
      `UPDATE dispatches SET gaps = json_insert(gaps, '$[#]', '${PRUNED_GAP}') WHERE id IN (${PRUNABLE.dispatches})`,
      'DELETE FROM commandRuns WHERE at < ?',
      'UPDATE traces SET subjects = NULL WHERE firstAt < ? AND subjects IS NOT NULL',
      'INSERT INTO prunes VALUES (min(?, unixepoch() * 1000))',
      ...(['audits', 'decisions', 'labelChecks'] as const).map(
        (table) => `DELETE FROM ${table} WHERE id IN (${PRUNABLE[table]})`,
      ),
    ]) {
      ledger.run(statement, before);
    }
    ledger.run('DELETE FROM bookmarks');
    // Before the commit, so that a prune which is cut short finds these dispatches again.
    for (const folder of ids.flatMap(({ id }) => [runFolder(ledger, id), undoFolder(ledger.home, id)]))
      rmSync(folder, { recursive: true, force: true });
    return counts;
  });
  // Deleted text stays in the file's free pages, and in its log, until both are rewritten.
  ledger.exec('VACUUM; PRAGMA wal_checkpoint(TRUNCATE)');
  return pruned;
}
