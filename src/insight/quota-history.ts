import { groupsOf } from '../core/groups.js';
import type { Account } from '../core/quota.js';
import { type Bounds, inScope } from '../ledger/bounds.js';
import type { Ledger } from '../ledger/ledger.js';

export interface QuotaPoint {
  at: number;
  usedPercent: number;
  resetsAt: number | null;
}

export interface QuotaSeries extends Account {
  window: string;
  /** Oldest first. Where there are many readings, the highest of each short stretch. */
  points: QuotaPoint[];
  /** The last reading in the period. */
  last: QuotaPoint;
}

const MOST_POINTS = 600;

/** A plan's quota is its whole account's, so a project does not narrow it. */
export function quotaHistory(ledger: Ledger, bounds: Bounds): QuotaSeries[] {
  const { where, values } = inScope({ ...bounds, project: null }, 'at', '');
  const from = `FROM (SELECT *, firstReadAt AS at FROM quotaReadings UNION ALL
    SELECT *, readAt FROM quotaReadings WHERE readAt > firstReadAt) WHERE ${where}`;
  type Row = Account & QuotaPoint & { window: string };
  const keyOf = ({ host, account, window }: Row): string => [host, account, window].join('\n');
  // With one max() in a query, SQLite takes the other columns from the row that has it.
  const lasts = ledger.all<Row>(
    `SELECT host, account, window, max(at) AS at, usedPercent, resetsAt ${from} GROUP BY 1, 2, 3`,
    ...values,
  );
  if (lasts.length === 0) return [];
  const first = ledger.get<{ at: number }>(`SELECT min(at) AS at ${from}`, ...values)?.at ?? 0;
  const step = Math.ceil((Math.max(...lasts.map(({ at }) => at)) - first + 1) / MOST_POINTS);
  const highest = ledger.all<Row>(
    `SELECT host, account, window, at, max(usedPercent) AS usedPercent, resetsAt ${from}
     GROUP BY 1, 2, 3, floor(at / ?) ORDER BY at`,
    ...values,
    step,
  );
  const bySeries = groupsOf(highest, keyOf);
  const pointOf = ({ at, usedPercent, resetsAt }: Row): QuotaPoint => ({ at, usedPercent, resetsAt });
  return lasts.map((last) => {
    const { host, account, window } = last;
    return { host, account, window, points: (bySeries.get(keyOf(last)) ?? []).map(pointOf), last: pointOf(last) };
  });
}
