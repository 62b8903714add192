// Which of a rung's workers has quota: its own, or else a fallback.

import type { CanStart } from '../core/policy/ladder.js';
import { type Shortage, shortageIn, timeUntil } from '../core/policy/quota.js';
import type { Context } from '../dispatch/context.js';
import { enforcedLimits } from '../dispatch/lifecycle.js';
import { workerNamed } from '../policy/load.js';
import { windowsOf } from '../workers/quota.js';
import type { RunOptions } from './state.js';

/** A server's clock is not quite this machine's. */
const AFTER_RESET_MS = 2000;
/** A worker that gives no time for its reset is left alone for as long as it has been refusing, within these. */
const [LEAST_PAUSE_MS, MOST_PAUSE_MS] = [60_000, 15 * 60_000];

export const HOW_TO_GO_ON = 'With --wait, `waybill run` sleeps until the reset and goes on';

export interface Short extends Shortage {
  worker: string;
  since: number;
  retryAt: number;
}

/** What a run knows of its workers' quota. It outlasts the readings, which go stale long before a reset. */
export class Roster {
  readonly #context: Context;
  readonly #options: Pick<RunOptions, 'wait' | 'queue'>;
  readonly #canStart: CanStart;
  readonly #short = new Map<string, Short>();

  constructor(context: Context, options: Pick<RunOptions, 'wait' | 'queue'>, canStart: CanStart) {
    this.#context = context;
    this.#options = options;
    this.#canStart = canStart;
  }

  /** The first of a rung's line that has quota, and those before it, which are short. No fallback is taken from `failed`. */
  pick(rung: string, failed: readonly string[] = []): { worker: string | null; short: Short[] } {
    const short: Short[] = [];
    for (const worker of this.#lineOf(rung).filter((name) => name === rung || !failed.includes(name))) {
      const shortage = this.shortageOf(rung, worker);
      if (!shortage) return { worker, short };
      short.push(shortage);
    }
    return { worker: null, short };
  }

  shortageOf(rung: string, worker: string): Short | null {
    const known = this.#short.get(worker);
    if (known && known.retryAt > Date.now()) return known;
    // A full window may still be served, as extra usage, so by itself it stops nothing.
    const shortage = (this.#reserve() !== undefined || this.#hasWayRound(rung)) && this.#read(worker);
    return shortage ? this.#note(worker, shortage) : null;
  }

  /** Takes note that a worker was turned away for its quota. False when there is neither a fallback nor a wait. */
  refused(rung: string, worker: string, why: string): boolean {
    if (!this.#hasWayRound(rung)) return false;
    this.#note(worker, this.#read(worker) ?? { why: why.replace(/\.$/, ''), until: null });
    return true;
  }

  /** A worker, its fallback, that one's and so on, less any that can't do the work. */
  #lineOf(rung: string): string[] {
    const { workers } = this.#context.inForce.policy;
    const line = new Set([rung]);
    for (const name of line) line.add(workers[name]?.fallback ?? name);
    return [...line].filter((name) => name === rung || (workers[name] && this.#canStart(workers[name])));
  }

  #hasWayRound(rung: string): boolean {
    return this.#options.wait || this.#lineOf(rung).length > 1;
  }

  #reserve(): number | undefined {
    return enforcedLimits(this.#context.inForce.policy).quotaPercent;
  }

  #read(worker: string): Shortage | null {
    const { ledger, inForce, env } = this.#context;
    // The accounts of a queue's workers are on other machines.
    if (this.#options.queue !== null) return null;
    return shortageIn(windowsOf(ledger, workerNamed(inForce, worker), env), this.#reserve());
  }

  #note(worker: string, shortage: Shortage): Short {
    const now = Date.now();
    const before = this.#short.get(worker);
    const since = before?.until === null ? before.since : now;
    const pause = Math.min(Math.max(now - since, LEAST_PAUSE_MS), MOST_PAUSE_MS);
    const retryAt = shortage.until === null ? now + pause : shortage.until + AFTER_RESET_MS;
    const short = { ...shortage, worker, since, retryAt };
    this.#short.set(worker, short);
    return short;
  }
}

/** `haiku is short of quota (the five-hour window is at 100%; it resets in 5 min)`. */
export function describeShort(short: readonly Short[]): string {
  const describe = ({ worker, why, until }: Short): string =>
    `${worker} is short of quota (${why}${until === null ? '' : `; it resets in ${timeUntil(until, Date.now())}`})`;
  return short.map(describe).join(', and ');
}
