import { existsSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { projectKey, type StoredSnapshot, snapshotsFolder, storedSnapshots } from '../evidence/snapshot-store.js';
import type { Ledger } from '../ledger/ledger.js';
import { isAlive } from '../system/alive.js';
import { baselineTrees } from './baseline-store.js';
import { UNDO_DAYS } from './change.js';

const DAY_MS = 86_400_000;
/** From its conversation's last dispatch. A host can wake a worker that has finished, and forgets a conversation in a month. */
const SNAPSHOT_DAYS = { finished: 1, unfinished: 30 };

const IN_USE = `SELECT frozen FROM dispatches AS own CROSS JOIN briefs ON dispatchId = id
  WHERE (fingerprint IS NOT NULL OR verdict IS 'running')
  AND frozen ->> 'snapshot' IS NOT NULL AND id NOT IN (SELECT dispatchId FROM runs) AND (verdict IS 'running'
    OR (SELECT max(coalesce(endedAt, startedAt)) FROM dispatches WHERE session = own.session OR id = own.id)
      > iif((next IS NOT 'none' OR verdict IN ('blocked', 'abandoned')) AND resolvedAt IS NULL, ?, ?))`;

/** Removes the snapshots and undo records whose time is up. What can't be removed now is no reason to stop other work. */
export function removeExpired(ledger: Ledger, now = Date.now()): void {
  try {
    removeSnapshots(ledger, now);
    removeUndoRecords(join(ledger.home, 'undo'), now - UNDO_DAYS * DAY_MS);
  } catch (error) {
    if (!(error as NodeJS.ErrnoException).syscall) throw error;
  }
}

/** A dispatch's records go together, so that an undo is never of a part. */
function removeUndoRecords(parent: string, before: number): void {
  for (const name of existsSync(parent) ? readdirSync(parent) : []) {
    const folder = join(parent, name);
    if (statSync(folder).mtimeMs < before) rmSync(folder, { recursive: true, force: true });
  }
}

/** Those that no living process took and no dispatch or baseline can still use. A run keeps its own in its store. */
function removeSnapshots(ledger: Ledger, now: number): void {
  // Before the ledger is read: a process that has ended by now has recorded all that it will.
  const stored = storedSnapshots(snapshotsFolder(ledger.home));
  const left = stored.filter(({ pid }) => pid === 0 || !isAlive(pid));
  if (left.length === 0) return;
  const since = [SNAPSHOT_DAYS.unfinished, SNAPSHOT_DAYS.finished].map((days) => now - days * DAY_MS);
  const inUse = ledger.all<{ frozen: string }>(IN_USE, ...since).map(({ frozen }) => frozen);
  const named = new Set(inUse.flatMap((frozen) => frozen.match(/\b[0-9a-f]{40,64}\b/g) ?? []));
  for (const tree of baselineTrees(ledger.home, now)) named.add(tree);
  // A snapshot with no folder of its own is in the one that version 0.1 kept for its project.
  const apart = new Set(stored.map(({ tree }) => tree));
  const older = inUse.map((frozen) => JSON.parse(frozen)).filter(({ snapshot }) => !apart.has(snapshot));
  const isNeeded = ({ project, pid, tree = '' }: StoredSnapshot): boolean =>
    pid === 0 ? older.some(({ root }) => projectKey(root) === project) : named.has(tree);
  for (const each of left) if (!isNeeded(each)) rmSync(each.folder, { recursive: true, force: true });
}
