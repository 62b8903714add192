import { statSync } from 'node:fs';
import type { HostName } from '../../core/vocabulary.js';
import type { Ledger } from '../../ledger/ledger.js';

export interface FileState {
  path: string;
  size: number;
  modifiedAt: number;
  /** A checksum of its last bytes. */
  ending: number;
}

/** A file that is new, or has changed since it was read. */
export interface PendingFile extends Omit<FileState, 'ending'> {
  host: HostName;
  before: FileState | undefined;
}

export interface ConversationLogs {
  host: HostName;
  files: string[];
}

export interface Plan {
  /** Each is read, then written in one transaction, in this order. */
  batches: PendingFile[][];
  files: number;
  unreadable: string[];
}

/** Few batches, since a commit costs much the same whatever it holds. The largest locks the ledger for a fifth of a second. */
function batchBytes(total: number): number {
  return Math.min(125e6, Math.max(8e6, total / 8));
}

export function bytesIn(files: readonly PendingFile[]): number {
  return files.reduce((sum, { size }) => sum + size, 0);
}

/** Oldest conversation first, so that a response is credited to the original and not to a resumed or forked copy. */
export function planImport(
  conversations: readonly ConversationLogs[],
  known: (path: string) => FileState | undefined,
): Plan {
  const plan: Plan = { batches: [], files: 0, unreadable: [] };
  const changed = conversations.map(({ host, files }) => {
    let bornAt = 0;
    const pending: PendingFile[] = [];
    for (const path of files) {
      try {
        const stats = statSync(path, { throwIfNoEntry: false });
        if (!stats?.isFile()) continue;
        const { size, mtimeMs: modifiedAt, birthtimeMs } = stats;
        const before = known(path);
        plan.files++;
        bornAt ||= Math.min(birthtimeMs || modifiedAt, modifiedAt);
        if (before?.size !== size || before.modifiedAt !== modifiedAt)
          pending.push({ host, path, size, modifiedAt, before });
      } catch {
        plan.unreadable.push(path);
      }
    }
    return { bornAt, pending };
  });

  const queue = changed.sort((a, b) => a.bornAt - b.bornAt).flatMap(({ pending }) => pending);
  const size = batchBytes(bytesIn(queue));
  let room = 0;
  for (const file of queue) {
    if (room <= 0) {
      plan.batches.push([]);
      room = size;
    }
    plan.batches.at(-1)?.push(file);
    room -= file.size;
  }
  return plan;
}

export function knownFiles(ledger: Ledger): Map<string, FileState> {
  return new Map(
    ledger.all<FileState>('SELECT path, size, modifiedAt, ending FROM logFiles').map((file) => [file.path, file]),
  );
}
