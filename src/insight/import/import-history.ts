import type { Worker } from 'node:worker_threads';
import { HOSTS } from '../../core/vocabulary.js';
import { HISTORY } from '../../hosts/histories.js';
import { folderLister, type ListFolder, type Problems } from '../../hosts/history.js';
import type { Ledger } from '../../ledger/ledger.js';
import type { Environment } from '../../system/home.js';
import { settleOffsiteLogs } from './attribution.js';
import { bytesIn, knownFiles, planImport } from './plan.js';
import { runRelay, startThreads } from './relay.js';

export interface ImportOptions {
  env?: Environment;
  signal?: AbortSignal;
  onProgress?: (doneBytes: number, totalBytes: number) => void;
}

export interface LogWarning {
  kind: 'torn' | 'junk' | 'tooLong' | 'unknownType' | 'rewritten' | 'unreadable';
  /** The record type, for `unknownType`. */
  type: string | null;
  /** Lines, or files for `rewritten` and `unreadable`. */
  count: number;
  /** The first file that it concerns. */
  file: string;
}

export interface ImportResult {
  /** Where it looked. */
  folders: string[];
  /** Log files found, and how many of them were new or had changed. */
  files: number;
  filesRead: number;
  /** Of every log that is still there, whenever it was read. */
  warnings: LogWarning[];
}

const MANY_FOLDERS = 100;

function warningsOf(ledger: Ledger, present: Set<string>, unreadable: readonly string[]): LogWarning[] {
  const noted = ledger
    .all<{ path: string; problems: string }>('SELECT path, problems FROM logFiles WHERE problems IS NOT NULL')
    .filter(({ path }) => present.has(path))
    .map(({ path, problems }): [string, Problems] => [path, JSON.parse(problems)]);
  const warnings = new Map<string, LogWarning>();
  for (const [file, problems] of [
    ...unreadable.map((path): [string, Problems] => [path, { unreadable: 1 }]),
    ...noted,
  ]) {
    for (const [problem, count] of Object.entries(problems)) {
      const type = /^type:(.*)/.exec(problem)?.[1] ?? null;
      const kind = type === null ? (problem as LogWarning['kind']) : 'unknownType';
      const warning = warnings.get(problem) ?? { kind, type, count: 0, file };
      warning.count += count;
      warnings.set(problem, warning);
    }
  }
  return [...warnings.values()];
}

/** Brings the ledger up to date from every host's logs. Only files that are new or have changed are read. */
export async function importHistory(ledger: Ledger, options: ImportOptions = {}): Promise<ImportResult> {
  const { env = process.env, signal, onProgress } = options;
  const unlisted: string[] = [];
  const known = knownFiles(ledger);
  const listFolder = folderLister((folder) => unlisted.push(folder));
  let [listed, threads] = [0, [] as Worker[]];
  const list: ListFolder = (folder) => {
    // A large history that was never read will need the threads, so they start up while it is listed.
    if (++listed === MANY_FOLDERS && known.size === 0) threads = startThreads(ledger);
    return listFolder(folder);
  };
  const places = HOSTS.flatMap((host) => [...new Set(HISTORY[host].folders(env))].map((folder) => ({ host, folder })));
  const conversations = places.flatMap(({ host, folder }) =>
    HISTORY[host].find(folder, list).map((files) => ({ host, files })),
  );
  const { batches, files, unreadable } = planImport(conversations, (path) => known.get(path));

  const pending = batches.flat();
  const onWritten = (written: number): void => {
    signal?.throwIfAborted();
    onProgress?.(bytesIn(batches.slice(0, written).flat()), bytesIn(pending));
  };
  const unread = await runRelay(ledger, batches, onWritten, threads);
  settleOffsiteLogs(ledger);

  const present = new Set(conversations.flatMap((conversation) => conversation.files));
  return {
    folders: places.map(({ folder }) => folder),
    files,
    filesRead: pending.length - unread.length,
    warnings: warningsOf(ledger, present, [...unlisted, ...unreadable, ...unread]),
  };
}
