import type { CostSums } from '../../core/statistics/saving.js';
import type { Arm } from '../../core/vocabulary.js';
import type { AftermathRow } from '../../ledger/aftermaths.js';
import type { Ledger } from '../../ledger/ledger.js';
import { DAY_MS } from '../../ledger/tariffs.js';
import { dispatchesInScope } from '../report/cells.js';
import type { Scope } from '../scope.js';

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
  state: 'open' | 'accepted' | 'rejected';
  path: 'direct' | 'sent back' | 'escalated';
  aftermath: AftermathRow['kind'] | null;
  /** With those of unknown cost. */
  all: number;
  falseDone: number;
  /** What the dispatches' own attempts cost, without their redos. */
  ownUsd: number;
}

/** The tries on one rung of the dispatches that escalated, where their cost is known. */
export interface StintCell extends Stratum {
  rung: string | null;
  /** 0 for the rung that they started on. */
  step: number;
  count: number;
  passed: number;
  usd: number;
}

const STRATUM = 'rule, source, checkable IS 1 AS checked, holdoutShare';
const SENT_DOWN =
  "action = 'atMost' AND mode = 'enforce' AND source IN ('hook', 'run') AND dispatches.verdict IS NOT 'denied'";
const ESCALATED = "SELECT dispatchId FROM attempts INDEXED BY attemptsEscalated WHERE reason = 'escalation'";
const attemptsWith = (test: string): string =>
  `SELECT dispatchId FROM attempts INDEXED BY attemptsInBrief WHERE ${test}`;

/** Nobody is coming back to a dispatch after a day. It keeps its cost, or failures would drop out of the figures. */
const isOpen = (now: number): string =>
  `(dispatches.verdict = 'running' OR dispatches.next IN ('send-back', 'escalate'))
   AND coalesce(dispatches.endedAt, dispatches.startedAt) > ${now - DAY_MS}`;

export function readTasks(ledger: Ledger, scope: Scope, now: number): TaskCell[] {
  const { where, values } = dispatchesInScope(scope);
  const wanted = "iif(checkable, 'accepted', 'unverified')";
  return ledger.all<TaskCell>(
    `SELECT rule, source, checked, holdoutShare, arm, asked, rung, state, path, aftermath, count(*) AS "all",
       total(falseDone) AS falseDone, count(usd) AS count, total(usd) AS usd, total(usd * usd) AS squares,
       total(ownUsd) FILTER (WHERE usd IS NOT NULL) AS ownUsd
     FROM (
       SELECT ${STRATUM}, arm, modelAsked AS asked, kind AS aftermath,
         coalesce(modelChosen, (SELECT worker FROM attempts WHERE attempts.dispatchId = dispatches.id ORDER BY id)) AS rung,
         CASE WHEN ${isOpen(now)} OR lastVerdict = 'running' THEN 'open'
           WHEN verdict IN ('accepted', ${wanted}) OR lastVerdict = ${wanted} THEN 'accepted' ELSE 'rejected' END AS state,
         CASE WHEN id IN (${ESCALATED}) THEN 'escalated'
           WHEN id IN (${attemptsWith("reason IN ('send-back', 'retry', 'resume')")}) THEN 'sent back' ELSE 'direct' END AS path,
         id IN (${attemptsWith('falseDone')}) AS falseDone,
         costUsd AS ownUsd, costUsd + iif(taskId IS NULL, 0, redoUsd) AS usd
       FROM dispatches LEFT JOIN dispatchCosts ON dispatchCosts.dispatchId = id
         LEFT JOIN aftermaths ON aftermaths.dispatchId = id LEFT JOIN redoCosts ON taskId = id
       WHERE ${SENT_DOWN} AND isRedo IS NOT 1 AND ${where}
     ) GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10`,
    ...values,
  );
}

export function readStints(ledger: Ledger, scope: Scope, now: number): StintCell[] {
  const { where, values } = dispatchesInScope(scope);
  return ledger.all<StintCell>(
    `SELECT rule, source, checked, holdoutShare, rung, step, count(*) AS count,
       total(isLast AND verdict = 'accepted') AS passed, total(usd) AS usd
     FROM (
       SELECT *, row_number() OVER tries - 1 AS step, lead(1) OVER tries IS NULL AS isLast, min(known) OVER (PARTITION BY id) AS whole
       FROM (
         SELECT dispatches.id, ${STRATUM}, dispatches.verdict, coalesce(attempts.modelChosen, worker) AS rung, min(attempts.id) AS began,
           total(usd) AS usd, min(usd IS NOT NULL) AS known
         FROM dispatches CROSS JOIN attempts ON attempts.dispatchId = dispatches.id
           LEFT JOIN (SELECT dispatchId AS paidFor, attemptId, usd FROM pricedSpend WHERE dispatchId IN (${ESCALATED}))
             ON paidFor = dispatches.id AND attemptId = attempts.id
         WHERE dispatches.id IN (${ESCALATED}) AND ${SENT_DOWN} AND arm IS NOT 'holdout' AND (${isOpen(now)}) IS NOT 1
           AND dispatches.id NOT IN (SELECT taskId FROM redoCosts WHERE isRedo) AND ${where}
         GROUP BY dispatches.id, rung
       ) WINDOW tries AS (PARTITION BY id ORDER BY began)
     ) WHERE whole GROUP BY 1, 2, 3, 4, 5, 6 ORDER BY step`,
    ...values,
  );
}
