import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { setImmediate, setTimeout } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import type { Ledger } from '../../ledger/ledger.js';
import { packageRoot } from '../../system/package-root.js';
import { type ReadBatch, readBatch, writeBatch } from './batch.js';
import type { PendingFile } from './plan.js';

/**
 * Threads read batches side by side and take turns to write them, each through its own connection. No record is copied
 * between threads, and the ledger ends as it would with one.
 */
export interface Relay {
  batches: PendingFile[][];
  /** Shared: how many batches have been taken, and how many written. */
  counters: Int32Array;
}

const [TAKEN, WRITTEN] = [0, 1];

/** Writing is over a third of the work and can't be shared, so more threads would only wait. */
const MOST_THREADS = 3;
const BATCHES_PER_THREAD = 3;
const READ_AHEAD = 2;
/** A small young generation stays in the processor's cache. */
const LIMITS = { maxYoungGenerationSizeMb: 12 };
const WATCH_MS = 50;
/** Each checkpoint copies the indexes again, and the caller must wait for what is left to the last one. */
const BATCHES_PER_CHECKPOINT = 3;

export function isWritten({ batches, counters }: Relay): boolean {
  return Atomics.load(counters, WRITTEN) === batches.length;
}

/** Takes batches until none is left, and returns the files that it could not read. `between` may throw to stop it. */
export async function runLeg(
  ledger: Ledger,
  { batches, counters }: Relay,
  between = (): void => {},
): Promise<string[]> {
  const unreadable: string[] = [];
  ledger.exec('PRAGMA cache_size = -24000; PRAGMA temp_store = MEMORY');
  const read: { number: number; batch: ReadBatch }[] = [];
  const writeDue = (): boolean => {
    const due = read[0]?.number === Atomics.load(counters, WRITTEN) ? read.shift() : undefined;
    if (!due) return false;
    writeBatch(ledger, due.batch);
    Atomics.add(counters, WRITTEN, 1);
    Atomics.notify(counters, WRITTEN);
    unreadable.push(...due.batch.unreadable);
    return true;
  };
  for (let more = true; more || read.length > 0; ) {
    const written = Atomics.load(counters, WRITTEN);
    if (writeDue()) {
      await setImmediate().then(between);
    } else if (more && read.length < READ_AHEAD) {
      const number = Atomics.add(counters, TAKEN, 1);
      const files = batches[number];
      // A turn to write comes before the rest of a batch, since the other threads' turns wait for it.
      if (files) read.push({ number, batch: await readBatch(ledger, files, writeDue) });
      else more = false;
    } else {
      Atomics.wait(counters, WRITTEN, written);
    }
  }
  return unreadable;
}

/** Starts the threads, which then wait for their work. */
export function startThreads({ home }: Ledger, most = MOST_THREADS): Worker[] {
  const length = Math.min(most, MOST_THREADS, availableParallelism());
  const start = (): Worker =>
    new Worker(join(packageRoot, 'dist/import-thread.cjs'), { workerData: home, resourceLimits: LIMITS });
  return length < 2 ? [] : Array.from({ length }, start);
}

/** Imports the batches, on several threads if there are enough. `onWritten` is told how many are done, and may throw. */
export async function runRelay(
  ledger: Ledger,
  batches: PendingFile[][],
  onWritten: (count: number) => void,
  waiting: Worker[] = [],
): Promise<string[]> {
  const relay: Relay = { batches, counters: new Int32Array(new SharedArrayBuffer(8)) };
  const tell = (): void => onWritten(Atomics.load(relay.counters, WRITTEN));
  const threads = waiting.length > 0 ? waiting : startThreads(ledger, Math.round(batches.length / BATCHES_PER_THREAD));
  if (threads.length === 0) return runLeg(ledger, relay, tell);

  for (const thread of threads) thread.postMessage(relay);
  const finished = Promise.all(threads.map(async (thread): Promise<string[]> => (await once(thread, 'message'))[0]));
  try {
    for (let checkpointed = 0; ; ) {
      const unreadable = await Promise.race([finished, setTimeout(WATCH_MS, null, { ref: false })]);
      tell();
      if (unreadable) {
        // All is committed, so a checkpoint that fails now loses nothing.
        for (const thread of threads) thread.on('error', () => {});
        return unreadable.flat();
      }
      const written = Atomics.load(relay.counters, WRITTEN);
      if (written < checkpointed + BATCHES_PER_CHECKPOINT || written === batches.length) continue;
      // This thread does the waiting for the disk, so that the others can go on reading.
      ledger.exec('PRAGMA wal_checkpoint(PASSIVE)');
      checkpointed = written;
    }
  } catch (error) {
    await Promise.all(threads.map((thread) => thread.terminate()));
    throw error;
  }
}
