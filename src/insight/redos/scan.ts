import { statSync } from 'node:fs';
import { basename } from 'node:path';
import { setImmediate as breathe } from 'node:timers/promises';
import type { Timeline } from '../../core/activity.js';
import { HOSTS, type HostName } from '../../core/vocabulary.js';
import { HISTORY } from '../../hosts/histories.js';
import { folderLister } from '../../hosts/history.js';
import { recordAftermath } from '../../ledger/aftermaths.js';
import type { Ledger } from '../../ledger/ledger.js';
import type { Environment } from '../../system/home.js';
import type { ImportOptions } from '../import/import-history.js';
import { aftermathsOf, type Handed } from './detect.js';

function handedIn(ledger: Ledger, session: string): Handed[] {
  return ledger
    .all<Omit<Handed, 'workers' | 'corrected' | 'blocked'> & { workers: string; corrected: number; blocked: number }>(
      `SELECT dispatches.id, dispatches.startedAt, coalesce(parentAgent, '') AS dispatcher,
         (SELECT prompt FROM briefs WHERE briefs.dispatchId = dispatches.id) AS prompt,
         iif(count(attempts.endedAt) = count(*), max(attempts.endedAt), NULL) AS returnedAt,
         json_group_array(agentId) FILTER (WHERE agentId IS NOT NULL) AS workers,
         max(attempts.reason IN ('send-back', 'retry', 'escalation')) AS corrected,
         (SELECT ending ->> 'kind' IS 'blocked' FROM attempts WHERE dispatchId = dispatches.id ORDER BY id DESC) AS blocked
       FROM dispatches JOIN attempts ON dispatchId = dispatches.id
       WHERE session = ? AND source IN ('hook', 'log') GROUP BY dispatches.id ORDER BY dispatches.startedAt`,
      session,
    )
    .map((row) => ({
      ...row,
      workers: JSON.parse(row.workers),
      corrected: row.corrected === 1,
      blocked: row.blocked === 1,
    }));
}

/** Null when a file can't be read. The import has warned of it, and its dispatches stay unobserved. */
function readIfAble(read: () => Timeline): Timeline | null {
  try {
    return read();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).syscall) return null;
    throw error;
  }
}

function conversationsOf(
  ledger: Ledger,
  host: HostName,
  env: Environment,
): { session: string; files: string[]; read(): Timeline }[] {
  const { folders, find, index, timeline } = HISTORY[host];
  const list = folderLister();
  const found = folders(env).flatMap((folder) => find(folder, list));
  const conversation = (session: string, files: string[]) => ({ session, files, read: () => timeline(files) });
  if (!index) return found.map((files) => conversation(basename(files[0] ?? '', '.jsonl'), files));
  const logsOf = index(found);
  return ledger
    .all<{ session: string; workers: string }>(
      `SELECT session, json_group_array(DISTINCT agentId) FILTER (WHERE agentId IS NOT NULL) AS workers
       FROM dispatches JOIN attempts ON dispatchId = dispatches.id
       WHERE host = ? AND source IN ('hook', 'log') AND session IS NOT NULL GROUP BY session`,
      host,
    )
    .filter(({ session }) => logsOf(session).length > 0)
    .map(({ session, workers }) => conversation(session, [session, ...JSON.parse(workers)].flatMap(logsOf)));
}

/** Looks for silent redos in the conversations that changed since the last look. Import the logs first. */
export async function scanForRedos(
  ledger: Ledger,
  { env = process.env, signal, onProgress }: ImportOptions = {},
): Promise<void> {
  const conversations = HOSTS.flatMap((host) => conversationsOf(ledger, host, env));
  const pending = conversations.flatMap(({ session, files, read }) => {
    const known = ledger.get<{ dispatches: number; ended: number; state: string | null }>(
      `SELECT count(*) AS dispatches, count(endedAt) AS ended, (SELECT state FROM aftermathScans WHERE session = ?1) AS state
       FROM dispatches WHERE session = ?1`,
      session,
    );
    if (!known?.dispatches) return [];
    const bytes = files.reduce((total, file) => total + (statSync(file, { throwIfNoEntry: false })?.size ?? 0), 0);
    const state = `${bytes} ${known.dispatches} ${known.ended}`;
    return state === known.state ? [] : [{ session, read, bytes, state }];
  });

  const total = pending.reduce((sum, { bytes }) => sum + bytes, 0);
  let done = 0;
  for (const { session, read, bytes, state } of pending) {
    signal?.throwIfAborted();
    const conversation = readIfAble(read);
    if (conversation) {
      const found = aftermathsOf(handedIn(ledger, session), conversation);
      ledger.transaction(() => {
        for (const [dispatchId, aftermath] of found) recordAftermath(ledger, { ...aftermath, dispatchId });
        ledger.run('INSERT OR REPLACE INTO aftermathScans VALUES (?, ?)', session, state);
      });
    }
    done += bytes;
    onProgress?.(done, total);
    await breathe();
  }
}
