import { type AttemptRow, attempts } from '../ledger/attempts.js';
import { dispatches } from '../ledger/dispatches.js';
import type { Ledger } from '../ledger/ledger.js';

/** How long a slot is held if no worker starts: the host or the user may refuse a dispatch that the gate passed. */
export const START_WINDOW_MS = 60_000;
/** How long a started worker holds its slot when no ending is ever seen and its host lives on. */
export const LEASE_MS = 2 * 3_600_000;

/** Workers that count against `limits.parallel` now. Call it inside the transaction that takes the slot. */
export function slotsTaken(ledger: Ledger): number {
  abandonOrphans(ledger);
  return (
    ledger.get<{ taken: number }>('SELECT count(*) AS taken FROM attempts WHERE slotUntil > ?', Date.now())?.taken ?? 0
  );
}

/** Ends the attempts of hosts that were killed, which fire no event. */
export function abandonOrphans(ledger: Ledger): void {
  const orphans = attempts
    .where(ledger, 'slotUntil IS NOT NULL AND hostPid IS NOT NULL')
    .filter(({ hostPid }) => !isAlive(hostPid as number));
  for (const attempt of orphans) abandon(ledger, attempt, 'its host was killed');
}

export function abandon(ledger: Ledger, attempt: AttemptRow, reason: string): void {
  ledger.transaction(() => {
    if (attempts.get(ledger, attempt.id)?.endedAt !== null) return;
    const ended = { endedAt: Date.now(), verdict: 'abandoned', next: 'none' } as const;
    attempts.update(ledger, attempt.id, { ...ended, slotUntil: null });
    dispatches.update(ledger, attempt.dispatchId, { ...ended, reason });
  });
}

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}
