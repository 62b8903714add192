import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import type { Report } from '../insight/report/report.js';
import type { Savings } from '../insight/savings/savings.js';
import { type ScopeOptions, scopeOf } from '../insight/scope.js';
import { Ledger } from '../ledger/ledger.js';
import { packageRoot } from '../system/package-root.js';

export interface Summaries {
  report: Report;
  savings: Savings;
}

export interface Order {
  kind: keyof Summaries;
  options: ScopeOptions;
}

export type Answer = { value: Summaries[keyof Summaries] } | { failure: string };

interface Summed<Value = unknown> {
  value: Value;
  version: string;
  at: number;
}

/** How long a page waits for new sums when it has earlier ones to show. */
const PATIENCE_MS = 100;
/** `today` moves on though nothing is written. */
const MAX_AGE_MS = 60_000;
const MOST_KEPT = 20;

export function openToRead(home: string): Ledger {
  const ledger = new Ledger(home, undefined, { readOnly: true });
  ledger.exec('PRAGMA temp_store = MEMORY; PRAGMA mmap_size = 1073741824');
  return ledger;
}

/** It changes whenever another connection writes. */
export function versionOf(ledger: Ledger): string {
  return String(ledger.get<{ data_version: number }>('PRAGMA data_version')?.data_version);
}

/**
 * The two summaries that read the whole ledger, summed on a thread of their own. On a large ledger a page gets the
 * latest that are ready, marked with their version, and its next refresh brings the new ones.
 */
export class Sums {
  readonly #ledger: Ledger;
  readonly #thread: Worker;
  readonly #latest = new Map<string, Summed>();
  readonly #pending = new Map<string, Promise<Summed>>();
  #queue: Promise<unknown> = Promise.resolve();
  #crash: Error | undefined;

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
    this.#thread = new Worker(join(packageRoot, 'dist/sums-thread.js'), { workerData: ledger.home });
    this.#thread.on('error', (error) => {
      this.#crash = error;
    });
  }

  /** Starts on what the first pages will need. A failure shows when a page asks. */
  prepare(): void {
    for (const kind of ['report', 'savings'] as const) this.get(kind, {}).catch(() => {});
  }

  async get<Kind extends keyof Summaries>(
    kind: Kind,
    { since, until, project, timezone }: ScopeOptions,
  ): Promise<Summed<Summaries[Kind]>> {
    const order = { kind, options: { since, until, project, timezone } };
    // Bad input is refused here, where its error keeps its hint.
    scopeOf(order.options);
    const key = JSON.stringify(order);
    let summed = this.#latest.get(key);
    if (summed?.version !== versionOf(this.#ledger) || Date.now() - summed.at > MAX_AGE_MS) {
      const fresh = this.#pending.get(key) ?? this.#sum(key, order);
      summed = await (summed ? Promise.race([fresh, pause(PATIENCE_MS, { ...summed, version: 'earlier' })]) : fresh);
    }
    return summed as Summed<Summaries[Kind]>;
  }

  async close(): Promise<void> {
    await this.#thread.terminate();
  }

  #sum(key: string, order: Order): Promise<Summed> {
    const work = async (): Promise<Summed> => {
      if (this.#crash) throw this.#crash;
      const [version, at] = [versionOf(this.#ledger), Date.now()];
      this.#thread.postMessage(order);
      const [answer] = (await once(this.#thread, 'message')) as [Answer];
      this.#latest.delete(key);
      if ('failure' in answer) throw new Error(answer.failure);
      for (const old of [...this.#latest.keys()].slice(0, -MOST_KEPT)) this.#latest.delete(old);
      const summed = { value: answer.value, version, at };
      this.#latest.set(key, summed);
      return summed;
    };
    const summing = this.#queue.then(work).finally(() => this.#pending.delete(key));
    this.#pending.set(key, summing);
    this.#queue = summing.catch(() => {});
    return summing;
  }
}
