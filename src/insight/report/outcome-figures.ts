import { type DispatchVerdict, VERDICTS } from '../../core/vocabulary.js';
import type { Ending } from '../../core/worker.js';
import { summedBy } from '../tables.js';
import { BEGAN_THEN, type Cell, countOf } from './cells.js';
import type { Resumed } from './resumed.js';
import { atEffort, groupBy, modelName, mostFirst, sum } from './sums.js';

/** Null wherever nothing was in place to record it, which is not the same as none. */
export interface OutcomeFigures {
  /** A null verdict: nobody judged it. */
  verdicts: { verdict: DispatchVerdict | null; count: number }[];
  waiting: number;
  /** Attempts that said done while Waybill's own check failed, of those that were checked. */
  falseDone: { count: number; of: number } | null;
  /** Of the dispatches with a contract that Waybill judged. */
  sendBacks: { count: number; of: number } | null;
  escalations: { count: number; of: number; moves: Move[] } | null;
  /** How attempts ended, by the host's signal. That says nothing of whether the work was right. */
  endings: { ending: Ending['kind'] | null; count: number }[];
  /** How many workers were resumed five times or more, what they cost where priced, and those resumed the most. */
  oftenResumed: { count: number; pricedUsd: number | null; most: Resumed[] };
}

const MOST_RESUMED = 5;

/** Escalations from one model or worker to another. */
export interface Move {
  from: string | null;
  to: string | null;
  count: number;
}

/** Attempts that ended alike. */
export interface AttemptCell {
  ending: Ending['kind'] | null;
  count: number;
  checked: number;
  falseDone: number;
  sentBack: number;
}

/** SQL that joins attempts to dispatches, through the index that leaves their reports out. */
export const WITH_ATTEMPTS = 'dispatches CROSS JOIN attempts INDEXED BY attemptsInBrief ON dispatchId = dispatches.id';

export const ATTEMPTS = summedBy<AttemptCell>(
  `WITH brief AS MATERIALIZED (
     SELECT project, host, ending ->> 'kind' AS ending, falseDone, attempts.reason FROM ${WITH_ATTEMPTS} WHERE ${BEGAN_THEN})
   SELECT ending, project, host, count(*) AS count, count(falseDone) AS checked, total(falseDone) AS falseDone,
     total(reason IN ('send-back', 'retry')) AS sentBack
   FROM brief GROUP BY 1, 2, 3`,
  ['count', 'checked', 'falseDone', 'sentBack'],
);

const nameOf = (attempt: string): string =>
  `coalesce(${attempt}.modelRan, ${attempt}.modelChosen, ${attempt}.worker) || coalesce(' @' || ${attempt}.effortChosen, '')`;

function rungName(named: string | null): string | null {
  const [model = '', effort = null] = named?.split(' @') ?? [];
  return named && atEffort(modelName(model), effort);
}

export const MOVES = summedBy<Move>(
  `SELECT (SELECT ${nameOf('earlier')} FROM attempts AS earlier WHERE earlier.dispatchId = attempts.dispatchId
       AND earlier.id < attempts.id ORDER BY earlier.chunk IS attempts.chunk DESC, earlier.id DESC) AS "from",
     ${nameOf('attempts')} AS "to", project, host, count(*) AS count
   FROM ${WITH_ATTEMPTS} WHERE attempts.reason = 'escalation' AND ${BEGAN_THEN} GROUP BY 1, 2, 3, 4`,
  ['count'],
);

export function outcomeFigures(readings: {
  cells: Cell[];
  attempts: AttemptCell[];
  moves: Move[];
  resumed: Resumed[];
}): OutcomeFigures {
  const { cells, attempts, moves: read, resumed } = readings;
  const moves = read.map(({ from, to, count }) => ({ from: rungName(from), to: rungName(to), count })).sort(mostFirst);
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
      .sort(mostFirst),
    waiting: sum(cells, ({ waiting }) => waiting),
    falseDone: checked > 0 ? { count: sum(attempts, (row) => row.falseDone), of: checked } : null,
    sendBacks: of + sentBack > 0 ? { count: sentBack, of } : null,
    escalations: of + moves.length > 0 ? { count: sum(moves, ({ count }) => count), of, moves } : null,
    endings: attempts.map(({ ending, count }) => ({ ending, count })).sort(mostFirst),
    oftenResumed: {
      count: resumed.length,
      pricedUsd: resumed.some(({ usd }) => usd !== null) ? sum(resumed, ({ usd }) => usd ?? 0) : null,
      most: resumed.toSorted((a, b) => b.times - a.times || a.id.localeCompare(b.id)).slice(0, MOST_RESUMED),
    },
  };
}
