import { declarationOrBlock } from '../../core/contract/declaration.js';
import type { ModelResponse } from '../../core/usage.js';
import { standsAt } from '../../ledger/bookmarks.js';
import type { Ledger, SqlValue } from '../../ledger/ledger.js';
import { recordQuota } from '../../ledger/quota.js';
import { writeSums } from '../../ledger/responses.js';
import { claimWorkers, settleSession } from './attribution.js';
import type { PendingFile } from './plan.js';
import { leaveBookmark, type ReadLog, readLog } from './read-on.js';
import type { Store } from './store-calls.js';
import { type ReadyThread, readyToStore, storeThread } from './store-thread.js';

export interface ReadBatch {
  logs: (ReadLog & { toStore: ReadyThread[] })[];
  unreadable: string[];
  readBrief: Store['readBrief'];
}

/** Reads files, each whole or on from its bookmark, and writes nothing. */
export async function readBatch(
  ledger: Ledger,
  files: readonly PendingFile[],
  beforeEach?: () => void,
): Promise<ReadBatch> {
  const batch: ReadBatch = { logs: [], unreadable: [], readBrief: () => ({ kind: 'none' }) };
  for (const file of files) {
    beforeEach?.();
    try {
      const read = readLog(ledger, file);
      const { on, log } = read;
      const toStore = (on?.changed ?? log.threads).map((each, index) =>
        readyToStore(each, index === 0 ? on?.earlier : undefined),
      );
      batch.logs.push({ ...read, toStore });
    } catch (error) {
      const { syscall, code } = error as NodeJS.ErrnoException;
      if (!syscall) throw error;
      if (code !== 'ENOENT') batch.unreadable.push(file.path);
    }
  }
  const calls = batch.logs.flatMap(({ log }) => log.threads.flatMap((thread) => thread.calls));
  // The contract reader is heavy, and most histories hold no `waybill` block.
  if (calls.some(({ prompt = '' }) => declarationOrBlock(prompt).kind !== 'none')) {
    batch.readBrief = (await import('../../core/contract/read.js')).readBrief;
  }
  return batch;
}

/** A file's rows and the note that it was read go in together, so an import can be killed at any point. */
export function writeBatch(ledger: Ledger, { logs, readBrief }: ReadBatch): void {
  ledger.transaction(() => {
    const prunedUntil = ledger.get<{ until: number | null }>('SELECT max(until) AS until FROM prunes')?.until ?? 0;
    const sessions = new Set<string>();
    const unwritten: Store['unwritten'] = { sums: [], toolUse: [] };
    const notes: SqlValue[][] = [];
    const logged = new Set(logs.flatMap(({ log }) => log.threads.flatMap(({ agentId }) => agentId || [])));
    for (const read of logs) {
      const { file, log, on, ending, toStore } = read;
      const { host, path, size, modifiedAt } = file;
      const { problems, quota } = log;
      // Another process has read on meanwhile.
      if (on && !standsAt(ledger, path, on.offset)) continue;
      if (quota) recordQuota(ledger, { host, account: quota.account }, quota.readings);
      const store = { ledger, host, readBrief, prunedUntil, logged, unwritten };
      const [copies = new Set<ModelResponse>()] = toStore.map((ready) => {
        const { thread } = ready;
        if (!on || thread.kind !== 'main' || thread.calls.length > 0) sessions.add(thread.session);
        return storeThread(store, ready);
      });
      leaveBookmark(store, read, copies);
      notes.push([path, size, modifiedAt, ending, Object.keys(problems).length > 0 ? JSON.stringify(problems) : null]);
    }
    writeSums(ledger, unwritten.sums);
    ledger.insertAll('REPLACE INTO toolUse', unwritten.toolUse);
    ledger.insertAll('REPLACE INTO logFiles', notes);
    for (const session of sessions) {
      claimWorkers(ledger, session);
      settleSession(ledger, session);
    }
  });
}
