import { closeSync, openSync, readSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import { declarationOrBlock } from '../../core/contract/declaration.js';
import { HISTORY } from '../../hosts/histories.js';
import { type LogFile, note } from '../../hosts/history.js';
import type { Ledger } from '../../ledger/ledger.js';
import { recordQuota } from '../../ledger/quota.js';
import { claimWorkers, settleSession } from './attribution.js';
import type { PendingFile } from './plan.js';
import type { Store } from './store-calls.js';
import { storeThread } from './store-thread.js';

export interface ReadBatch {
  logs: { file: PendingFile; log: LogFile; ending: number }[];
  unreadable: string[];
  readBrief: Store['readBrief'];
}

const ENDING = Buffer.alloc(256);

/** A checksum of the bytes just before `size`. Appending to a log leaves it alone, and rewriting the log does not. */
function endingAt(path: string, size: number): number {
  const descriptor = openSync(path, 'r');
  try {
    const length = Math.min(size, ENDING.length);
    const read = readSync(descriptor, ENDING, 0, length, size - length);
    return crc32(ENDING.subarray(0, read));
  } finally {
    closeSync(descriptor);
  }
}

/** Reads files whole, and writes nothing. */
export async function readBatch(files: readonly PendingFile[], beforeEach?: () => void): Promise<ReadBatch> {
  const batch: ReadBatch = { logs: [], unreadable: [], readBrief: () => ({ kind: 'none' }) };
  for (const file of files) {
    beforeEach?.();
    const { host, path, size, modifiedAt, before } = file;
    try {
      const log = HISTORY[host].read(path, Math.round(modifiedAt));
      // Gemini CLI's older format is one JSON document, written afresh at each turn.
      if (before && path.endsWith('.jsonl') && before.ending !== endingAt(path, before.size))
        note(log.problems, 'rewritten');
      batch.logs.push({ file, log, ending: endingAt(path, size) });
    } catch (error) {
      const { syscall, code } = error as NodeJS.ErrnoException;
      if (!syscall) throw error;
      if (code !== 'ENOENT') batch.unreadable.push(path);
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
    const logged = new Set(logs.flatMap(({ log }) => log.threads.flatMap(({ agentId }) => agentId || [])));
    for (const { file, log, ending } of logs) {
      const { host, path, size, modifiedAt } = file;
      const { threads, problems, quota } = log;
      if (quota) recordQuota(ledger, { host, account: quota.account }, quota.readings);
      for (const thread of threads) {
        storeThread({ ledger, host, readBrief, prunedUntil, logged }, thread);
        sessions.add(thread.session);
      }
      const noted = Object.keys(problems).length > 0 ? JSON.stringify(problems) : null;
      ledger.run('REPLACE INTO logFiles VALUES (?, ?, ?, ?, ?)', path, size, modifiedAt, ending, noted);
    }
    for (const session of sessions) {
      claimWorkers(ledger, session);
      settleSession(ledger, session);
    }
  });
}
