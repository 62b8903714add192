import { aftermaths } from '../../ledger/aftermaths.js';
import { dispatchCost, type Prices } from '../../ledger/costs.js';
import { dispatches } from '../../ledger/dispatches.js';
import type { Ledger } from '../../ledger/ledger.js';

const TABLE = `CREATE TEMP TABLE IF NOT EXISTS redoCosts (
  taskId TEXT PRIMARY KEY, redoUsd REAL, lastVerdict TEXT, isRedo INTEGER NOT NULL DEFAULT 0
); DELETE FROM redoCosts`;

/**
 * Fills `redoCosts` for this connection: what redoing each dispatch of an arm cost, and how its last sending ended.
 * A dispatch that only redoes another is part of that one's task, and is marked `isRedo`. Needs the priced views.
 * Returns the rows, each with when its dispatch began.
 */
export function openRedoCosts(ledger: Ledger, prices: Prices): { startedAt: number }[] {
  ledger.exec(TABLE);
  const redone = aftermaths.where(ledger, "kind != 'none' AND kind IN ('overwrite', 're-dispatch') ORDER BY at");
  const byId = new Map(redone.map((row) => [row.dispatchId, row]));
  const drawn = ledger.get<{ ids: string }>(
    'SELECT json_group_array(dispatches.id) AS ids FROM json_each(?) CROSS JOIN dispatches ON dispatches.id = value WHERE arm IS NOT NULL',
    JSON.stringify([...byId.keys()]),
  );
  const inAnArm = new Set<string>(JSON.parse(drawn?.ids ?? '[]'));
  const followers = new Set<string>();
  for (const first of redone) {
    if (followers.has(first.dispatchId) || !inAnArm.has(first.dispatchId)) continue;
    const costs: (number | null)[] = [];
    let lastVerdict: string | null = null;
    for (let redo: typeof first | undefined = first; redo; ) {
      const again: string | null = redo.kind === 're-dispatch' ? redo.byDispatch : null;
      for (const key of redo.responses ?? []) {
        costs.push(
          ledger.get<{ usd: number | null }>('SELECT usd FROM pricedResponses WHERE key = ?', key)?.usd ?? null,
        );
      }
      if (!again || followers.has(again)) break;
      followers.add(again);
      costs.push(dispatchCost(ledger, prices, again).costUsd);
      lastVerdict = dispatches.get(ledger, again)?.verdict ?? null;
      redo = byId.get(again);
    }
    const usd = costs.reduce((total, each) => (total === null || each === null ? null : total + each), 0);
    ledger.run('INSERT INTO redoCosts VALUES (?, ?, ?, 0)', first.dispatchId, usd, lastVerdict);
  }
  for (const id of followers) ledger.run('INSERT OR REPLACE INTO redoCosts VALUES (?, 0, NULL, 1)', id);
  return ledger.all(
    'SELECT redoCosts.*, startedAt FROM redoCosts CROSS JOIN dispatches ON id = taskId ORDER BY taskId',
  );
}
