import { setTimeout as sleep } from 'node:timers/promises';
import type { Spend } from '../core/policy/facts.js';
import type { LimitReached } from '../core/policy/limits.js';
import type { Policy } from '../core/policy/policy.js';
import type { Ledger } from '../ledger/ledger.js';
import { ancestorsOfThisProcess } from '../system/ancestors.js';
import { beginAttempt, limitOnStart, type NewAttempt, slotHolders } from './lifecycle.js';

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
  /** Asked once. A refusal of spend that no budget could count. */
  unpriced?(): LimitReached | null;
  /** True waits for the workers under way, which may well spend the `budgetUsd` that is left. */
  spokenFor?(budgetUsd: number): boolean;
  /** True ends the wait. */
  givenUp(): boolean;
  /** Runs in the transaction that records the attempt. */
  onTaken?(): void;
}

/** Begins the attempt of a worker that this process starts, once a slot is free. Null when the wait is given up. */
export async function takeSlot(ledger: Ledger, request: SlotRequest): Promise<Slot | LimitReached | null> {
  const refusal = request.unpriced?.();
  if (refusal) return refusal;
  while (!request.givenUp()) {
    const taken = ledger.transaction(() => tryToTake(ledger, request));
    if (taken) return taken;
    await sleep(POLL_MS);
  }
  return null;
}

/** Null is not yet. */
function tryToTake(ledger: Ledger, request: SlotRequest): Slot | LimitReached | null {
  const { limits } = request;
  const budgets = (['dispatchUsd', 'dayUsd'] as const).filter((key) => limits[key] !== undefined);
  const spend = budgets.length > 0 ? request.spend() : {};
  const limit = limitOnStart(ledger, { limits, spend, needsSlot: true, lent: limits.parallel && slotsLent(ledger) });
  if (limit) return limit.rule === 'limits.parallel' ? null : limit;
  const left = budgets.map((key) => (limits[key] as number) - (spend[key] ?? 0));
  const budgetUsd = left.length > 0 ? Math.min(...left) : undefined;
  if (budgetUsd !== undefined && request.spokenFor?.(budgetUsd)) return null;
  request.onTaken?.();
  return {
    attempt: beginAttempt(ledger, { workerStarted: true, ...request.attempt, hostPid: process.pid }),
    budgetUsd,
  };
}

/**
 * A worker that calls Waybill holds its slot until the call returns, so waiting for that slot would be waiting for ever.
 * No host says which of its workers made a call. So each process above this one that has workers lends one slot, and
 * only to a process that holds none: its workers then run one after another.
 */
function slotsLent(ledger: Ledger): number {
  const holders = new Set(slotHolders(ledger).map(({ hostPid }) => hostPid));
  if (holders.size === 0 || holders.has(process.pid)) return 0;
  return [...ancestorsOfThisProcess()].filter((pid) => holders.has(pid)).length;
}
