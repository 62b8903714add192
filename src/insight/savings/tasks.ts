import type { CostSums } from '../../core/statistics/saving.js';
import type { Arm } from '../../core/vocabulary.js';
import type { AftermathRow } from '../../ledger/aftermaths.js';
import { USD } from '../../ledger/priced-views.js';
import { DAY_MS } from '../../ledger/tariffs.js';
import { BEGAN_THEN, ESCALATED, hasAttempt } from '../report/cells.js';
import { type SummedTable, summedBy } from '../tables.js';

/** Dispatches are compared only within one of these: the holdout differs by front door, and its share must be fixed. */
export interface Stratum {
  rule: string;
  source: 'hook' | 'run';
  checked: 0 | 1;
  holdoutShare: number | null;
}

/** Dispatches that a rule would send down, alike in all that savings groups by. The sums are of those with a known cost. */
export interface TaskCell extends Stratum, CostSums {
  arm: Arm | null;
  asked: string | null;
  rung: string | null;
  /** Null where Waybill set none. */
  effort: string | null;
  state: 'open' | 'accepted' | 'rejected';
  path: 'direct' | 'sent back' | 'escalated';
  aftermath: AftermathRow['kind'] | null;
  /** With those of unknown cost. */
  all: number;
  falseDone: number;
  /** What the dispatches' own attempts cost, without their redos. */
  ownUsd: number;
  /** What the controller's turns on their escalations cost, and how many escalations have no such turn on the ledger. */
  turnsUsd: number;
  unseenTurns: number;
}

/** The tries on one rung of the dispatches that escalated, where their cost is known. A failed one pays for the controller's turns. */
export interface StintCell extends Stratum {
  rung: string | null;
  effort: string | null;
  /** 0 for the rung that they started on. */
  step: number;
  count: number;
  passed: number;
  usd: number;
}

const STRATUM = 'rule, source, checkable IS 1 AS checked, holdoutShare';
const SENT_DOWN =
  "action = 'atMost' AND mode = 'enforce' AND source IN ('hook', 'run') AND dispatches.verdict IS NOT 'denied'";

/** Null when one of them is unpriced. */
const TURNS_USD = 'iif(count(turnsUsd) = count(*), total(turnsUsd), NULL)';

/** Nobody is coming back to a dispatch after a day. It keeps its cost, or failures would drop out of the figures. */
const isOpen = (now: number): string =>
  `(dispatches.verdict = 'running' OR dispatches.next IN ('send-back', 'escalate'))
   AND coalesce(dispatches.endedAt, dispatches.startedAt) > ${now - DAY_MS}`;

export function tasksAt(now: number): SummedTable<TaskCell> {
  const wanted = "iif(checkable, 'accepted', 'unverified')";
  return summedBy<TaskCell>(
    `WITH tasks AS MATERIALIZED (
       SELECT project, dispatches.host, ${STRATUM}, arm, modelAsked AS asked, effortChosen AS effort, kind AS aftermath,
         coalesce(modelChosen, (SELECT worker FROM attempts WHERE attempts.dispatchId = dispatches.id ORDER BY id)) AS rung,
         CASE WHEN ${isOpen(now)} OR lastVerdict = 'running' THEN 'open'
           WHEN verdict IN ('accepted', ${wanted}) OR lastVerdict = ${wanted} THEN 'accepted' ELSE 'rejected' END AS state,
         CASE WHEN ${ESCALATED} THEN 'escalated'
           WHEN ${hasAttempt("reason IN ('send-back', 'retry', 'resume')")} THEN 'sent back' ELSE 'direct' END AS path,
         ${hasAttempt('falseDone')} AS falseDone, iif(whole, pricedUsd, NULL) AS ownUsd, iif(taskId IS NULL, 0, redoUsd) AS redoUsd,
         (SELECT ${TURNS_USD} FROM escalationTurns WHERE taskId = dispatches.id) AS turnsUsd,
         (SELECT total(NOT isSeen) FROM escalationTurns WHERE taskId = dispatches.id) AS unseenTurns
       FROM pricedDispatches AS dispatches LEFT JOIN aftermaths ON aftermaths.dispatchId = id LEFT JOIN redoCosts ON taskId = id
       WHERE ${SENT_DOWN} AND isRedo IS NOT 1 AND ${BEGAN_THEN})
     SELECT rule, source, checked, holdoutShare, arm, asked, rung, effort, state, path, aftermath, project, host, count(*) AS "all",
       total(falseDone) AS falseDone, count(usd) AS count, total(usd) AS usd, total(usd * usd) AS squares,
       total(ownUsd) FILTER (WHERE usd IS NOT NULL) AS ownUsd,
       total(turnsUsd) FILTER (WHERE usd IS NOT NULL) AS turnsUsd, total(unseenTurns) AS unseenTurns
     FROM (SELECT *, ownUsd + redoUsd + turnsUsd AS usd FROM tasks) GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13`,
    ['all', 'falseDone', 'count', 'usd', 'squares', 'ownUsd', 'turnsUsd', 'unseenTurns'],
  );
}

export function stintsAt(now: number): SummedTable<StintCell> {
  return summedBy<StintCell>(
    `SELECT rule, source, checked, holdoutShare, rung, effort, step, project, host, count(*) AS count,
       total(isLast AND verdict = 'accepted') AS passed, total(usd) AS usd
     FROM (
       SELECT *, triesUsd + (SELECT total(turnsUsd) FROM escalationTurns WHERE taskId = id AND failedRung IS rung AND failedEffort IS effort) AS usd,
         row_number() OVER tries - 1 AS step, lead(1) OVER tries IS NULL AS isLast, min(known) OVER (PARTITION BY id) AS whole
       FROM (
         SELECT dispatches.id, project, dispatches.host, ${STRATUM}, dispatches.verdict, coalesce(attempts.modelChosen, worker) AS rung,
           attempts.effortChosen AS effort, min(attempts.id) AS began,
           total(${USD}) AS triesUsd, min(${USD} IS NOT NULL) AS known
         FROM dispatches INDEXED BY dispatchesByTime CROSS JOIN attempts ON attempts.dispatchId = dispatches.id
           LEFT JOIN spend AS used ON used.dispatchId = dispatches.id AND attemptId = attempts.id
           LEFT JOIN rates ON rates.id = tariffId
         WHERE ${ESCALATED} AND ${SENT_DOWN} AND arm IS NOT 'holdout' AND (${isOpen(now)}) IS NOT 1
           AND NOT EXISTS (SELECT 1 FROM redoCosts WHERE taskId = dispatches.id AND isRedo) AND ${BEGAN_THEN}
         GROUP BY dispatches.id, rung, effort
       ) WINDOW tries AS (PARTITION BY id ORDER BY began)
     ) WHERE whole GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9`,
    ['count', 'passed', 'usd'],
  );
}
