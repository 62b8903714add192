// The history of each plan's quota, and what of it still holds.
import type { Account, QuotaReading } from '../core/quota.js';
import type { Ledger } from './ledger.js';
import { defineTable } from './table.js';

/** One figure of one window. It was read first at `firstReadAt`, and last at `readAt`. */
export interface QuotaRow extends Account, QuotaReading {
  id: number;
  firstReadAt: number;
}

/** Other machines and apps use the same plan unseen, so an older figure says little. */
export const FRESH_MS = 30 * 60_000;
/** Servers give the same reset a second earlier or later from one response to the next. */
const RESET_JITTER_MS = 60_000;

const readings = defineTable<QuotaRow>('quotaReadings', { key: 'id' });

/** Adds readings, in any order and any number of times. A figure that has not moved takes no new row. */
export function recordQuota(ledger: Ledger, { host, account }: Account, read: readonly QuotaReading[]): void {
  const rowBefore = ({ window, readAt }: QuotaReading): QuotaRow | undefined =>
    readings.where(
      ledger,
      'host = ? AND account = ? AND window = ? AND firstReadAt <= ? ORDER BY firstReadAt DESC, id DESC LIMIT 1',
      ...[host, account, window, readAt],
    )[0];
  const isKnown = (reading: QuotaReading): boolean => {
    const row = rowBefore(reading);
    return row !== undefined && isSameFigure(row, reading) && row.readAt >= reading.readAt;
  };
  // A status line brings the same figures several times a second, and must not wait for the write lock.
  const news = read.filter((reading) => reading.readAt <= Date.now() + RESET_JITTER_MS && !isKnown(reading));
  if (news.length === 0) return;
  ledger.transaction(() => {
    for (const reading of news) {
      const row = rowBefore(reading);
      if (row && isSameFigure(row, reading))
        readings.update(ledger, row.id, { readAt: Math.max(row.readAt, reading.readAt) });
      else readings.insert(ledger, { host, account, ...reading, firstReadAt: reading.readAt });
    }
  });
}

function isSameFigure(one: QuotaReading, other: QuotaReading): boolean {
  const resetsApart = Math.abs((one.resetsAt ?? 0) - (other.resetsAt ?? 0));
  return one.usedPercent === other.usedPercent && resetsApart <= RESET_JITTER_MS;
}

/** The newest figure of each of an account's windows, fullest first, less those that are stale or have reset since. */
export function freshWindows(ledger: Ledger, { host, account }: Account, now = Date.now()): QuotaRow[] {
  const recent = readings.where(
    ledger,
    'readAt > ? AND +host = ? AND account = ? ORDER BY readAt, id',
    ...[now - FRESH_MS, host, account],
  );
  return [...new Map(recent.map((row) => [row.window, row])).values()]
    .filter(({ resetsAt }) => resetsAt === null || resetsAt > now)
    .sort((one, other) => other.usedPercent - one.usedPercent || (other.resetsAt ?? 0) - (one.resetsAt ?? 0));
}

/** The accounts that have a reading which is not stale. */
export function accountsRead(ledger: Ledger, now = Date.now()): Account[] {
  const recent = 'quotaReadings INDEXED BY quotaByTime WHERE readAt > ?';
  return ledger.all(`SELECT DISTINCT host, account FROM ${recent} ORDER BY host, account`, now - FRESH_MS);
}

/** The window that will stop an account first. Null is unknown. */
export function fullestWindow(ledger: Ledger, account: Account, now = Date.now()): QuotaRow | null {
  return freshWindows(ledger, account, now)[0] ?? null;
}
