import { groupsOf } from '../core/groups.js';
import type { Period } from './bounds.js';
import type { Ledger } from './ledger.js';
import { HOUR_MS } from './schema/change-tables.js';

/** A part of history that is quick to sum. */
export interface Stretch extends Period {
  /** It differs after any write that may change the stretch's sums. */
  stamp: number;
}

type Hour = [hour: number, changes: number, stamp: number];

/** About a thousand dispatches. */
const MOST_CHANGES = 10_000;
/** More hours than a date can reach. */
const LONGEST = 2 ** 32;

/** Lengths are powers of two, so a stretch keeps its bounds until it is itself halved. */
function halve(hours: readonly Hour[], length: number): Stretch[] {
  const parts = groupsOf(hours, (hour) => Math.floor(hour[0] / length));
  return [...parts].flatMap(([place, part]) => {
    const total = (column: 1 | 2): number => part.reduce((sum, hour) => sum + hour[column], 0);
    if (length > 1 && total(1) > MOST_CHANGES) return halve(part, length / 2);
    return { since: place * length * HOUR_MS, until: (place + 1) * length * HOUR_MS, stamp: total(2) };
  });
}

/** All of history that holds anything, oldest first. */
export function stretchesOf(ledger: Ledger): Stretch[] {
  const sql =
    'SELECT json_group_array(json_array(hour, count, stamp)) AS hours FROM (SELECT * FROM changes ORDER BY hour)';
  return halve(JSON.parse(ledger.get<{ hours: string }>(sql)?.hours ?? '[]'), LONGEST);
}
