import { existsSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { projectKey, type StoredSnapshot, snapshotsFolder, storedSnapshots } from '../evidence/snapshot-store.js';
import type { Ledger } from '../ledger/ledger.js';
import { isAlive } from '../system/alive.js';
import { UNDO_DAYS } from './change.js';

const DAY_MS = 86_400_000;
/** From its conversation's last dispatch. A host can wake a worker that has finished, and forgets a conversation in a month. */
const SNAPSHOT_DAYS = { finished: 1, unfinished: 30 };

const IN_USE = `SELECT frozen FROM dispatches AS own JOIN briefs ON dispatchId = id
  WHERE frozen ->> 'snapshot' IS NOT NULL AND id NOT IN (SELECT dispatchId FROM runs) AND (verdict IS 'running'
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

/** Those that no living process took and no dispatch can still use. A run keeps its own in its store. */
function removeSnapshots(ledger: Ledger, now: number): void {
  // Before the ledger is read: a process that has ended by now has recorded all that it will.
  const left = storedSnapshots(snapshotsFolder(ledger.home)).filter(({ pid }) => pid === 0 || !isAlive(pid));
  if (left.length === 0) return;
  const since = [SNAPSHOT_DAYS.unfinished, SNAPSHOT_DAYS.finished].map((days) => now - days * DAY_MS);
  const users = ledger.all<{ frozen: string }>(IN_USE, ...since).map(({ frozen }) => ({
    project: projectKey(JSON.parse(frozen).root),
    snapshot: JSON.parse(frozen).snapshot as string,
    named: new Set(frozen.match(/\b[0-9a-f]{40,64}\b/g)),
  }));
  const apart = new Set(storedSnapshots(snapshotsFolder(ledger.home)).map(({ tree }) => tree));
  const isNeeded = ({ project, pid, tree }: StoredSnapshot): boolean =>
    users.some(
      (user) => user.project === project && (pid === 0 ? !apart.has(user.snapshot) : user.named.has(tree ?? '')),
    );
  for (const stored of left) if (!isNeeded(stored)) rmSync(stored.folder, { recursive: true, force: true });
}
