import { setTimeout as sleep } from 'node:timers/promises';
import type { Spend } from '../core/policy/facts.js';
import type { LimitReached } from '../core/policy/limits.js';
import type { Policy } from '../core/policy/policy.js';
import type { Ledger } from '../ledger/ledger.js';
import { beginAttempt, limitOnStart, type NewAttempt } from './lifecycle.js';

const POLL_MS = 200;

export interface Slot {
  attempt: number;
  /** What is left of the nearest budget. */
  budgetUsd: number | undefined;
}

export interface SlotRequest {
  limits: Policy['limits'];
  attempt: NewAttempt;
  /** Asked under the ledger's lock, and only when there is a budget. */
  spend(): Spend;
  /** True ends the wait. */
  givenUp(): boolean;
  /** Runs in the transaction that records the attempt. */
  onTaken?(): void;
}

/** Begins the attempt of a worker that this process starts, once a slot is free. Null when the wait is given up. */
export async function takeSlot(ledger: Ledger, request: SlotRequest): Promise<Slot | LimitReached | null> {
  while (!request.givenUp()) {
    const taken = ledger.transaction(() => tryToTake(ledger, request));
    if (!('rule' in taken) || taken.rule !== 'limits.parallel') return taken;
    await sleep(POLL_MS);
  }
  return null;
}

function tryToTake(ledger: Ledger, request: SlotRequest): Slot | LimitReached {
  const { limits } = request;
  const budgets = (['dispatchUsd', 'dayUsd'] as const).filter((key) => limits[key] !== undefined);
  const spend = budgets.length > 0 ? request.spend() : {};
  const limit = limitOnStart(ledger, { limits, spend, needsSlot: true });
  if (limit) return limit;
  request.onTaken?.();
  const left = budgets.map((key) => (limits[key] as number) - (spend[key] ?? 0));
  return {
    attempt: beginAttempt(ledger, { workerStarted: true, ...request.attempt, hostPid: process.pid }),
    budgetUsd: left.length > 0 ? Math.min(...left) : undefined,
  };
}
