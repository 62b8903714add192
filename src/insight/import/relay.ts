import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import type { Ledger } from '../../ledger/ledger.js';
import { packageRoot } from '../../system/package-root.js';
import { readBatch, writeBatch } from './batch.js';
import type { PendingFile } from './plan.js';

/**
 * Threads read batches side by side and take turns to write them, each through its own connection. Nothing is copied
 * between threads, and the ledger ends as it would with one.
 */
export interface Relay {
  home: string;
  batches: PendingFile[][];
  /** Shared: how many batches have been taken, and how many written. */
  counters: Int32Array;
}

const [TAKEN, WRITTEN] = [0, 1];

/** Writing is a third of the work and can't be shared, so more threads would only wait. */
const MOST_THREADS = 3;
const BATCHES_PER_THREAD = 2;

/** Takes batches until none is left, and returns the files that it could not read. `between` may throw to stop it. */
export async function runLeg(
  ledger: Ledger,
  { batches, counters }: Relay,
  between = (): void => {},
): Promise<string[]> {
  const unreadable: string[] = [];
  ledger.exec('PRAGMA cache_size = -32000');
  for (;;) {
    const number = Atomics.add(counters, TAKEN, 1);
    const files = batches[number];
    if (!files) return unreadable;
    const batch = await readBatch(ledger, files);
    for (let written = Atomics.load(counters, WRITTEN); written < number; written = Atomics.load(counters, WRITTEN)) {
      if (Atomics.wait(counters, WRITTEN, written, 100) === 'timed-out') await setImmediate().then(between);
    }
    writeBatch(ledger, batch);
    Atomics.add(counters, WRITTEN, 1);
    Atomics.notify(counters, WRITTEN);
    unreadable.push(...batch.unreadable);
    await setImmediate().then(between);
  }
}

/** Imports the batches, on several threads if there are enough. `onWritten` is told how many are done, and may throw. */
export async function runRelay(
  ledger: Ledger,
  batches: PendingFile[][],
  onWritten: (count: number) => void,
): Promise<string[]> {
  const relay: Relay = { home: ledger.home, batches, counters: new Int32Array(new SharedArrayBuffer(8)) };
  const threads = Math.min(MOST_THREADS, availableParallelism(), Math.floor(batches.length / BATCHES_PER_THREAD));
  const helpers = Array.from(
    { length: threads - 1 },
    () => new Worker(join(packageRoot, 'dist/import-thread.js'), { workerData: relay }),
  );
  let failure: unknown;
  const legs = helpers.map(
    (helper) =>
      new Promise<string[]>((resolve) => {
        helper.once('message', resolve).once('error', (error) => {
          failure = error;
          resolve([]);
        });
      }),
  );
  const check = (): void => {
    if (failure) throw failure;
    onWritten(Atomics.load(relay.counters, WRITTEN));
  };
  try {
    const unreadable = [await runLeg(ledger, relay, check), ...(await Promise.all(legs))].flat();
    check();
    return unreadable;
  } catch (error) {
    await Promise.all(helpers.map((helper) => helper.terminate()));
    throw error;
  }
}
