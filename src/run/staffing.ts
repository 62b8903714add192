// Finds each attempt of a run a worker that has quota, and waits for a reset if the run is to.

import { setTimeout as sleep } from 'node:timers/promises';
import { timeUntil } from '../core/policy/quota.js';
import { addGap } from '../dispatch/lifecycle.js';
import type { Chunk } from './chunk.js';
import { canDo, type Job } from './job.js';
import { describeShort, HOW_TO_GO_ON, Roster, type Short } from './roster.js';

/** Timers stand still while the machine sleeps, so a wait looks at the clock this often. */
const NAP_MS = 1000;

export class Staffing {
  readonly roster: Roster;
  /** The chunks that no worker has quota for, by number, and why. The others go on. */
  readonly held = new Map<number, string>();
  readonly #job: Job;
  readonly #announced = new Set<string>();

  constructor(job: Job) {
    this.#job = job;
    this.roster = new Roster(job.context, job.plan.options, canDo(job.frozen.contract));
  }

  /** Who makes a chunk's next attempt. Null when nobody can, or the run stops first. `talking` has its conversation. */
  async workerFor(chunk: Chunk, talking: string | undefined): Promise<string | null> {
    const job = this.#job;
    const goesOn = (): boolean => !job.signal.aborted && !job.halt;
    if (talking && !this.roster.shortageOf(chunk.worker, talking)) return talking;
    while (goesOn()) {
      const { worker, short } = this.roster.pick(chunk.worker, chunk.failedOn);
      if (worker) {
        if (short.length > 0) this.#announce(short, worker, `${worker} takes its place`);
        return worker;
      }
      if (!job.plan.options.wait) {
        this.held.set(chunk.number, `${describeShort(short)}. ${HOW_TO_GO_ON}`);
        return null;
      }
      const wakeAt = Math.min(...short.map(({ retryAt }) => retryAt));
      this.#announce(short, '', `the run waits ${timeUntil(wakeAt, Date.now())}`);
      while (Date.now() < wakeAt && goesOn()) await sleep(Math.min(NAP_MS, wakeAt - Date.now()));
    }
    return null;
  }

  /** Ends the run, ready to resume, if any chunk is held. */
  haltIfHeld(): void {
    const [reason] = this.held.values();
    if (reason) this.#job.halt ??= { reason, needsPerson: false };
  }

  /** Every chunk meets the same shortage, and the person hears of it once. */
  #announce(short: readonly Short[], standIn: string, outcome: string): void {
    const { context, id } = this.#job;
    const key = JSON.stringify([standIn, short.map(({ worker, until }) => [worker, until])]);
    if (this.#announced.has(key)) return;
    this.#announced.add(key);
    const line = `${describeShort(short)}, so ${outcome}`;
    context.tellUser(`${line}.`);
    addGap(context.ledger, id, line);
  }
}
