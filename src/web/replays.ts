// `tune` replays all history in scope, which can take seconds. So it runs on a thread, and a page shows its last result.
import { once } from 'node:events';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { messageOf } from '../core/errors.js';
import type { ScopeOptions } from '../insight/scope.js';
import type { Tuning } from '../insight/tune/tune.js';
import { packageRoot } from '../system/package-root.js';

export interface ReplayRequest {
  options: ScopeOptions;
  /** The project whose settings count. Null for the user's own. */
  root: string | null;
}

export interface Replay {
  outcome: { tuning: Tuning } | { failure: string };
  at: number;
  /** New history moves an estimate little, so it is not worked out again before then. */
  freshUntil: number;
}

const LEAST_FRESH_MS = 60_000;
const FRESH_PER_MS_OF_WORK = 30;
const MOST_KEPT = 20;

export class Replays {
  /** Open pages refresh when it changes. */
  finished = 0;
  readonly #home: string;
  readonly #results = new Map<string, Replay>();
  #thread: Worker | null = null;

  constructor(home: string) {
    this.#home = home;
  }

  /** The last result that rests on `basis`, if there is one. Where it is old or missing, a new one is on its way. */
  latest(request: ReplayRequest, basis: unknown): Replay | undefined {
    const key = JSON.stringify([request, basis]);
    const known = this.#results.get(key);
    // One at a time. A page that had to wait asks again when this one ends.
    if (!this.#thread && Date.now() >= (known?.freshUntil ?? 0)) void this.#run(key, request);
    return known;
  }

  async close(): Promise<void> {
    await this.#thread?.terminate();
  }

  async #run(key: string, request: ReplayRequest): Promise<void> {
    const began = Date.now();
    this.#thread = new Worker(join(packageRoot, 'dist/tune-thread.js'), {
      workerData: { ...request, home: this.#home },
    });
    const outcome = await once(this.#thread, 'message').then(
      ([tuning]) => ({ tuning }),
      (error) => ({ failure: messageOf(error) }),
    );
    const at = Date.now();
    this.#results.delete(key);
    this.#results.set(key, {
      outcome,
      at,
      freshUntil: at + Math.max(LEAST_FRESH_MS, (at - began) * FRESH_PER_MS_OF_WORK),
    });
    for (const old of [...this.#results.keys()].slice(0, -MOST_KEPT)) this.#results.delete(old);
    this.#thread = null;
    this.finished++;
  }
}
