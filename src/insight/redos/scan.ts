import { statSync } from 'node:fs';
import { basename } from 'node:path';
import { setImmediate as breathe } from 'node:timers/promises';
import type { Timeline } from '../../core/activity.js';
import { HOSTS, type HostName } from '../../core/vocabulary.js';
import { HISTORY } from '../../hosts/histories.js';
import { folderLister } from '../../hosts/history.js';
import { recordAftermath } from '../../ledger/aftermaths.js';
import type { Ledger } from '../../ledger/ledger.js';
import { SLOT_MS } from '../../ledger/schema/usage-tables.js';
import type { Environment } from '../../system/home.js';
import type { ImportOptions } from '../import/import-history.js';
import { hasAttempt } from '../report/cells.js';
import { aftermathsOf, type Handed } from './detect.js';

/** What the last look at a conversation saw, and where the next may begin. */
interface Scan {
  /** It changes with the logs and with the dispatches. */
  stamp: string;
  mainBytes: number;
  /** A person spoke, so what follows changes nothing for the attempts that had `ended` by then. */
  settled?: NonNullable<Timeline['lastHuman']> & { ended: number };
}

interface Conversation {
  session: string;
  host: HostName;
  /** Its main file is first. */
  files: string[];
}

interface ScanOptions extends ImportOptions {
  /** For a caller that looks again and again: puts off a long read of a live log until enough is new. */
  patient?: boolean;
}

const PATIENCE = { freeBytes: 2e6, bytesPerNewByte: 20, idleMs: 300_000 };

/** Those that were still out at `since`, or left later. */
function handedIn(ledger: Ledger, session: string, since: number): Handed[] {
  return ledger
    .all<Omit<Handed, 'workers' | 'corrected' | 'blocked'> & { workers: string; corrected: number; blocked: number }>(
      `SELECT dispatches.id, dispatches.startedAt, coalesce(parentAgent, '') AS dispatcher,
         (SELECT prompt FROM briefs WHERE briefs.dispatchId = dispatches.id) AS prompt,
         iif(count(attempts.endedAt) = count(*), max(attempts.endedAt), NULL) AS returnedAt,
         json_group_array(agentId) FILTER (WHERE agentId IS NOT NULL) AS workers,
         max(attempts.reason IN ('send-back', 'retry', 'escalation')) AS corrected,
         (SELECT ending ->> 'kind' IS 'blocked' FROM attempts WHERE dispatchId = dispatches.id ORDER BY id DESC) AS blocked
       FROM dispatches JOIN attempts ON dispatchId = dispatches.id
       WHERE session = ? AND source IN ('hook', 'log') AND ${hasAttempt('coalesce(attempts.endedAt >= ?, 1)')}
       GROUP BY dispatches.id ORDER BY dispatches.startedAt`,
      session,
      since,
    )
    .map((row) => ({
      ...row,
      workers: JSON.parse(row.workers),
      corrected: row.corrected === 1,
      blocked: row.blocked === 1,
    }));
}

function endedBefore(ledger: Ledger, session: string, time: number): number {
  const sql = `SELECT count(*) AS ended FROM dispatches CROSS JOIN attempts INDEXED BY attemptsInBrief ON dispatchId = dispatches.id
    WHERE session = ? AND attempts.endedAt < ?`;
  return ledger.get<{ ended: number }>(sql, session, time)?.ended ?? 0;
}

function conversationsOf(ledger: Ledger, host: HostName, env: Environment): Conversation[] {
  const { folders, find, index } = HISTORY[host];
  const list = folderLister();
  const found = folders(env).flatMap((folder) => find(folder, list));
  if (!index) return found.map((files) => ({ session: basename(files[0] ?? '', '.jsonl'), host, files }));
  const logsOf = index(found);
  return ledger
    .all<{ session: string; workers: string }>(
      `SELECT session, json_group_array(DISTINCT agentId) FILTER (WHERE agentId IS NOT NULL) AS workers
       FROM dispatches JOIN attempts ON dispatchId = dispatches.id
       WHERE host = ? AND source IN ('hook', 'log') AND session IS NOT NULL GROUP BY session`,
      host,
    )
    .filter(({ session }) => logsOf(session).length > 0)
    .map(({ session, workers }) => ({ session, host, files: [session, ...JSON.parse(workers)].flatMap(logsOf) }));
}

const statOf = (file = ''): { size: number; mtimeMs: number } =>
  statSync(file, { throwIfNoEntry: false }) ?? { size: 0, mtimeMs: 0 };

/** Reads on from the person's last prompt. Null where that would not give what a whole read does. */
function readOn(
  ledger: Ledger,
  { session, host, files }: Conversation,
  { settled }: Scan,
): [Handed[], Timeline] | null {
  if (!settled || endedBefore(ledger, session, settled.at) !== settled.ended) return null;
  const handed = handedIn(ledger, session, settled.at);
  if (handed.every(({ returnedAt }) => returnedAt === null))
    return [[], { activities: [], agents: new Set(), lastHuman: settled }];
  const active = ledger.all<{ agentId: string }>(
    `SELECT DISTINCT agentId FROM spend INDEXED BY spendByTime CROSS JOIN threads ON threads.id = threadId WHERE at > ? AND session = ?`,
    settled.at - SLOT_MS,
    session,
  );
  const agents = [
    ...new Set([
      ...active.map(({ agentId }) => agentId),
      ...handed.flatMap(({ workers, dispatcher }) => [dispatcher, ...workers]),
    ]),
  ].filter(Boolean);
  const needed = files.filter((file, index) => index === 0 || agents.some((agent) => basename(file).includes(agent)));
  const timeline = HISTORY[host].timeline(needed, settled.offset);
  return timeline.activities.some(({ kind, at }) => kind === 'human' && at === settled.at) ? [handed, timeline] : null;
}

function scan(ledger: Ledger, conversation: Conversation, now: Scan, last: Scan | undefined): void {
  const { session, host, files } = conversation;
  const [handed, timeline] = (last && now.mainBytes >= last.mainBytes ? readOn(ledger, conversation, last) : null) ?? [
    handedIn(ledger, session, Number.MIN_SAFE_INTEGER),
    HISTORY[host].timeline(files),
  ];
  const found = aftermathsOf(handed, timeline);
  const { lastHuman } = timeline;
  const settled = lastHuman && { ...lastHuman, ended: endedBefore(ledger, session, lastHuman.at) };
  ledger.transaction(() => {
    for (const [dispatchId, aftermath] of found) recordAftermath(ledger, { ...aftermath, dispatchId });
    ledger.run('REPLACE INTO aftermathScans VALUES (?, ?)', session, JSON.stringify({ ...now, settled }));
  });
}

function canWait({ size, mtimeMs }: ReturnType<typeof statOf>, { mainBytes, settled }: Scan): boolean {
  const worthIt = PATIENCE.freeBytes + (size - mainBytes) * PATIENCE.bytesPerNewByte;
  return size - (settled?.offset ?? 0) > worthIt && mtimeMs > Date.now() - PATIENCE.idleMs;
}

/** Looks for silent redos in the conversations that changed since the last look. Import the logs first. */
export async function scanForRedos(
  ledger: Ledger,
  { env = process.env, signal, onProgress, patient }: ScanOptions = {},
): Promise<void> {
  const pending = HOSTS.flatMap((host) => conversationsOf(ledger, host, env)).flatMap((conversation) => {
    const { session, files } = conversation;
    const known = ledger.get<{ dispatches: number; ended: number; state: string | null }>(
      `SELECT count(*) AS dispatches, count(endedAt) AS ended, (SELECT state FROM aftermathScans WHERE session = ?1) AS state
       FROM dispatches WHERE session = ?1`,
      session,
    );
    if (!known?.dispatches) return [];
    const last: Scan | undefined = known.state ? JSON.parse(known.state) : undefined;
    const [main = statOf(), ...others] = files.map(statOf);
    const bytes = others.reduce((total, { size }) => total + size, main.size);
    const now = { stamp: `${bytes} ${known.dispatches} ${known.ended}`, mainBytes: main.size };
    return last && (last.stamp === now.stamp || (patient && canWait(main, last)))
      ? []
      : [{ conversation, now, last, bytes }];
  });

  const total = pending.reduce((sum, { bytes }) => sum + bytes, 0);
  let done = 0;
  for (const { conversation, now, last, bytes } of pending) {
    signal?.throwIfAborted();
    try {
      scan(ledger, conversation, now, last);
    } catch (error) {
      // The import has warned of a file that can't be read, and its dispatches stay unobserved.
      if (!(error as NodeJS.ErrnoException).syscall) throw error;
    }
    done += bytes;
    onProgress?.(done, total);
    await breathe();
  }
}
