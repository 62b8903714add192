import type { SummedTable } from '../tables.js';
import { BEGAN_THEN } from './cells.js';

/** A worker that was woken again and again, each time with all of its earlier context. */
export interface Resumed {
  id: string;
  description: string | null;
  times: number;
  /** Where priced. Null with no usage. */
  usd: number | null;
}

/** A follow-up or two is ordinary. */
export const MANY_RESUMES = 5;
export const RESUMES = `(SELECT count(*) FROM attempts INDEXED BY attemptsInBrief
  WHERE attempts.dispatchId = dispatches.id AND attempts.reason = 'resume')`;

export const RESUMED: SummedTable<Resumed> = {
  amounts: ['times', 'usd'],
  read: (ledger, { since, until }) =>
    ledger.all(
      `SELECT project, host, id, description, ${RESUMES} AS times, pricedUsd AS usd FROM pricedDispatches AS dispatches
       WHERE ${BEGAN_THEN} AND route != 'offsite' AND ${RESUMES} >= ${MANY_RESUMES}`,
      since,
      until,
    ),
};
