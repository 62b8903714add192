// What is going on now, in all projects. A status line asks several times a second, so nothing here reads history.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { HostName } from '../core/vocabulary.js';
import { keptSpend } from '../dispatch/kept-spend.js';
import { sweep } from '../dispatch/lifecycle.js';
import { ownAccount, refreshQuota } from '../hosts/quota.js';
import { attemptsOf } from '../ledger/attempts.js';
import { SHOULD_HAVE_USAGE, startOfToday } from '../ledger/costs.js';
import { type DispatchRow, dispatches } from '../ledger/dispatches.js';
import { countDispatches, findDispatches } from '../ledger/find-dispatches.js';
import type { Ledger } from '../ledger/ledger.js';
import { accountsRead, freshWindows } from '../ledger/quota.js';
import { isAlive } from '../system/alive.js';
import type { Environment } from '../system/home.js';

export interface Status {
  running: number;
  /** For a person. */
  waiting: number;
  /** What dispatches have cost since local midnight. Null when some of it has no price, or a worker left no usage. */
  todayUsd: number | null;
  /** The part of that which is known. */
  pricedUsd: number;
  /** The user's own accounts first, and each account's fullest window first. */
  quota: QuotaWindow[];
  dispatches?: Record<'running' | 'waiting' | 'judged', ListedDispatch[]>;
}

export interface QuotaWindow {
  host: HostName;
  account: string;
  /** It is the account that the host uses in this environment. */
  own: boolean;
  window: string;
  usedPercent: number;
  resetsAt: string | null;
  readAt: string;
}

export interface ListedDispatch extends Pick<DispatchRow, 'id' | 'project' | 'description' | 'verdict'> {
  why: string | null;
  /** That of its latest attempt. */
  model: string | null;
  startedAt: string;
  endedAt: string | null;
}

const LISTED = 10;
const JUDGED_LISTED = 5;
/** Verdicts have no index, and a run holds no slot while it merges or waits. */
const LATEST_RUNS = 'SELECT dispatchId, pid FROM runs ORDER BY rowid DESC LIMIT 50';
const JUDGED = `verdict != 'running' AND next IS NOT 'person' ORDER BY startedAt DESC LIMIT ${JUDGED_LISTED}`;

const iso = (time: number | null): string | null => (time === null ? null : new Date(time).toISOString());

export async function statusOf(ledger: Ledger, env: Environment, { long = false } = {}): Promise<Status> {
  sweep(ledger);
  const running = runningNow(ledger);
  const { spend, unpriced } = await keptSpend(ledger, 'none');
  const pricedUsd = spend.dayUsd ?? 0;
  const list = (rows: DispatchRow[]): ListedDispatch[] => rows.slice(0, LISTED).map((row) => listed(ledger, row));
  return {
    running: running.length,
    waiting: countDispatches(ledger, { waiting: true }),
    todayUsd: unpriced.ofDay.length > 0 || (await lacksUsage(ledger)) ? null : pricedUsd,
    pricedUsd,
    quota: quotaNow(ledger, env),
    dispatches: long
      ? {
          running: list(running),
          waiting: list(findDispatches(ledger, { waiting: true, limit: LISTED })),
          judged: list(dispatches.where(ledger, JUDGED)),
        }
      : undefined,
  };
}

function runningNow(ledger: Ledger): DispatchRow[] {
  const runs = ledger.all<{ dispatchId: string; pid: number | null }>(LATEST_RUNS);
  const live = runs.filter(({ pid }) => pid !== null && isAlive(pid)).map(({ dispatchId }) => dispatchId);
  const ids = 'SELECT dispatchId FROM attempts WHERE slotUntil > ? UNION ALL SELECT value FROM json_each(?)';
  const clause = `id IN (${ids}) AND verdict = 'running' ORDER BY +startedAt DESC`;
  return dispatches.where(ledger, clause, Date.now(), JSON.stringify(live));
}

/** Whether a worker of one of today's dispatches left no usage, as a `command` worker does, and has no price for an attempt. */
async function lacksUsage(ledger: Ledger): Promise<boolean> {
  const sql = `SELECT DISTINCT worker FROM dispatches CROSS JOIN attempts ON attempts.dispatchId = dispatches.id
    WHERE dispatches.startedAt >= ? AND ${SHOULD_HAVE_USAGE}
      AND NOT EXISTS (SELECT 1 FROM spend WHERE spend.dispatchId = attempts.dispatchId AND attemptId = attempts.id)`;
  const silent = ledger.all<{ worker: string | null }>(sql, startOfToday());
  if (silent.length === 0) return false;
  // The price list is slow to load.
  if (!existsSync(join(ledger.home, 'prices.yaml'))) return true;
  const priced = (await import('../ledger/prices/prices.js')).pricesPerAttempt(ledger.home);
  return silent.some(({ worker }) => !Object.hasOwn(priced, worker ?? ''));
}

function quotaNow(ledger: Ledger, env: Environment): QuotaWindow[] {
  refreshQuota(ledger, ownAccount('codex', env));
  return accountsRead(ledger)
    .flatMap((account) => freshWindows(ledger, account))
    .map(({ host, account, window, usedPercent, resetsAt, readAt }) => ({
      host,
      account,
      own: account === ownAccount(host, env).account,
      window,
      usedPercent,
      resetsAt: iso(resetsAt),
      readAt: iso(readAt) as string,
    }))
    .sort((one, other) => Number(other.own) - Number(one.own));
}

function listed(ledger: Ledger, row: DispatchRow): ListedDispatch {
  const { id, project, verdict, reason } = row;
  const last = attemptsOf(ledger, id).at(-1);
  return {
    id,
    project,
    description: row.description || row.role,
    verdict,
    why: reason,
    model: last?.modelRan ?? last?.modelChosen ?? last?.worker ?? null,
    startedAt: iso(row.startedAt) as string,
    endedAt: iso(row.endedAt),
  };
}
