import { type DispatchVerdict, VERDICTS } from '../../core/vocabulary.js';
import type { Ending } from '../../core/worker.js';
import type { Ledger } from '../../ledger/ledger.js';
import type { Scope } from '../scope.js';
import { type Cell, countOf, dispatchesInScope } from './cells.js';
import { groupBy, modelName, sum } from './sums.js';

/** Null wherever nothing was in place to record it, which is not the same as none. */
export interface OutcomeFigures {
  /** A null verdict: nobody judged it. */
  verdicts: { verdict: DispatchVerdict | null; count: number }[];
  waiting: number;
  /** Attempts that said done while Waybill's own check failed, of those that were checked. */
  falseDone: { count: number; of: number } | null;
  /** Of the dispatches with a contract that Waybill judged. */
  sendBacks: { count: number; of: number } | null;
  escalations: { count: number; of: number; moves: { from: string | null; to: string | null; count: number }[] } | null;
  /** How attempts ended, by the host's signal. That says nothing of whether the work was right. */
  endings: { ending: Ending['kind'] | null; count: number }[];
}

/** SQL for the attempts of dispatches in scope, read from the index that leaves their reports out. */
export function attemptsInScope(scope: Scope): ReturnType<typeof dispatchesInScope> {
  const { where, values } = dispatchesInScope(scope);
  return { where: values.length > 0 ? `+dispatchId IN (SELECT id FROM dispatches WHERE ${where})` : '1', values };
}

export function outcomeFigures(ledger: Ledger, scope: Scope, cells: readonly Cell[]): OutcomeFigures {
  const { where, values } = attemptsInScope(scope);
  const attempts = ledger.all<{
    ending: Ending['kind'] | null;
    count: number;
    checked: number;
    falseDone: number;
    sentBack: number;
  }>(
    `WITH brief AS MATERIALIZED (
       SELECT ending ->> 'kind' AS ending, falseDone, reason FROM attempts INDEXED BY attemptsInBrief WHERE ${where})
     SELECT ending, count(*) AS count, count(falseDone) AS checked, total(falseDone) AS falseDone,
       total(reason IN ('send-back', 'retry')) AS sentBack
     FROM brief GROUP BY 1 ORDER BY 2 DESC`,
    ...values,
  );
  const name = 'coalesce(modelRan, modelChosen, worker)';
  const moves = ledger
    .all<{ from: string | null; to: string | null; count: number }>(
      `SELECT (SELECT ${name} FROM attempts AS earlier WHERE earlier.dispatchId = attempts.dispatchId
           AND earlier.id < attempts.id ORDER BY earlier.chunk IS attempts.chunk DESC, earlier.id DESC) AS "from",
         ${name} AS "to", count(*) AS count
       FROM attempts WHERE reason = 'escalation' AND ${where} GROUP BY 1, 2 ORDER BY 3 DESC`,
      ...values,
    )
    .map(({ from, to, count }) => ({ from: from && modelName(from), to: to && modelName(to), count }));

  const of = countOf(
    cells.filter(
      (cell) =>
        cell.class === 'mechanical' && cell.mode !== 'observe' && VERDICTS.some((verdict) => verdict === cell.verdict),
    ),
  );
  const checked = sum(attempts, (row) => row.checked);
  const sentBack = sum(attempts, (row) => row.sentBack);
  return {
    verdicts: groupBy(cells, ({ verdict }) => verdict)
      .map((group) => ({ verdict: group[0].verdict, count: countOf(group) }))
      .sort((a, b) => b.count - a.count),
    waiting: sum(cells, ({ waiting }) => waiting),
    falseDone: checked > 0 ? { count: sum(attempts, (row) => row.falseDone), of: checked } : null,
    sendBacks: of + sentBack > 0 ? { count: sentBack, of } : null,
    escalations: of + moves.length > 0 ? { count: sum(moves, ({ count }) => count), of, moves } : null,
    endings: attempts.map(({ ending, count }) => ({ ending, count })),
  };
}
