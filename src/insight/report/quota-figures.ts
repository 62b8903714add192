// Each plan's windows, from one reset to the next, beside the work that this machine's logs show in them.
import { groupsOf } from '../../core/groups.js';
import type { Account } from '../../core/quota.js';
import { type Bounds, inScope } from '../../ledger/bounds.js';
import type { Ledger } from '../../ledger/ledger.js';
import { SLOT_MS } from '../../ledger/schema/usage-tables.js';
import { sum } from './sums.js';

/** One window of one account, up to its reset. Dollars are of priced usage. */
export interface QuotaPeriod extends Account {
  window: string;
  from: string;
  resetsAt: string;
  /** The highest reading, from 0 to 100. */
  usedPercent: number;
  controllersUsd: number;
  subagentsUsd: number;
  /** Of the workers that Waybill started on this account. */
  workersUsd: number;
  /** Some usage has no price, so the dollars are a lower bound. */
  partial: boolean;
  /** The project that cost most. */
  topProject: string | null;
  topProjectUsd: number | null;
}

interface Peak extends Account {
  window: string;
  firstReadAt: number;
  resetsAt: number;
  usedPercent: number;
}

interface Use {
  spender: 'controllers' | 'subagents' | 'workers';
  project: string | null;
  usd: number;
  unpriced: number;
}

/** Each period reads its own stretch of usage, so a long history is cut to the newest. */
const MOST_PERIODS = 8;
/** Servers give one reset a little differently from one response to the next. */
const SAME_RESET_MS = 10 * 60_000;
const MINUTE_MS = 60_000;

/** A host's log does not name its account, so it counts for an account whose folder holds logs that were read. */
const USES = `SELECT CASE WHEN place ->> 'account' IS NOT NULL THEN 'workers'
    WHEN used.dispatchId = '' AND kind IN ('main', 'side') THEN 'controllers' ELSE 'subagents' END AS spender,
    coalesce(dispatches.project, threads.project) AS project, total(usd) AS usd, total(usd IS NULL) AS unpriced
  FROM pricedSpend AS used LEFT JOIN threads ON threads.id = threadId LEFT JOIN dispatches ON dispatches.id = used.dispatchId
    LEFT JOIN attempts ON attempts.id = attemptId AND dispatches.route = 'offsite'
  WHERE at > ?1 - ${SLOT_MS} AND at < ?2 AND iif(dispatches.route IS 'offsite', place ->> 'account' = ?4,
    coalesce(threads.host, dispatches.host) = ?3
      AND EXISTS (SELECT 1 FROM logFiles WHERE path > ?4 || '/' AND path < ?4 || '0'))
  GROUP BY 1, 2`;

/** Oldest first within each window. A plan's quota is its whole account's, so a project does not narrow it. */
export function quotaPeriods(ledger: Ledger, bounds: Bounds): QuotaPeriod[] {
  const { where, values } = inScope({ ...bounds, project: null }, 'firstReadAt', '');
  const peaks = ledger.all<Peak>(
    `SELECT host, account, window, resetsAt, min(firstReadAt) AS firstReadAt, max(usedPercent) AS usedPercent
     FROM quotaReadings WHERE resetsAt IS NOT NULL AND ${where} GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 4`,
    ...values,
  );
  const series = groupsOf(peaks, ({ host, account, window }) => [host, account, window].join('\n'));
  return [...series.values()].flatMap((own) =>
    byReset(own)
      .slice(-MOST_PERIODS)
      .map((peak) => periodOf(ledger, peak)),
  );
}

function byReset(peaks: readonly Peak[]): Peak[] {
  const joined: Peak[] = [];
  for (const peak of peaks) {
    const last = joined.at(-1);
    if (!last || peak.resetsAt - last.resetsAt > SAME_RESET_MS) joined.push({ ...peak });
    else last.usedPercent = Math.max(last.usedPercent, peak.usedPercent);
  }
  return joined;
}

function periodOf(ledger: Ledger, { host, account, window, firstReadAt, resetsAt, usedPercent }: Peak): QuotaPeriod {
  const minutes = minutesIn(window);
  const from = minutes ? resetsAt - minutes * MINUTE_MS : firstReadAt;
  const uses = ledger.all<Use>(USES, from, resetsAt, host, account);
  const usdOf = (some: readonly Use[]): number => sum(some, ({ usd }) => usd);
  const by = (spender: Use['spender']): number => usdOf(uses.filter((use) => use.spender === spender));
  const [top] = [...groupsOf(uses, ({ project }) => project ?? '').values()].sort((a, b) => usdOf(b) - usdOf(a));
  return {
    host,
    account,
    window,
    from: new Date(from).toISOString(),
    resetsAt: new Date(resetsAt).toISOString(),
    usedPercent,
    controllersUsd: by('controllers'),
    subagentsUsd: by('subagents'),
    workersUsd: by('workers'),
    partial: uses.some(({ unpriced }) => unpriced > 0),
    topProject: top?.[0].project ?? null,
    topProjectUsd: top ? usdOf(top) : null,
  };
}

function minutesIn(window: string): number | undefined {
  if (window.startsWith('five_hour')) return 5 * 60;
  return window.startsWith('seven_day') ? 7 * 24 * 60 : Number(/^(\d+)_minute$/.exec(window)?.[1]) || undefined;
}
