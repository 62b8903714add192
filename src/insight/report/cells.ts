import { inScope } from '../../ledger/bounds.js';
import type { DispatchRow } from '../../ledger/dispatches.js';
import type { Ledger } from '../../ledger/ledger.js';
import type { Scope } from '../scope.js';
import { ratio, sum } from './sums.js';

const COLUMNS = [
  'source',
  'route',
  'role',
  'class',
  'mode',
  'action',
  'rule',
  'modelAsked',
  'modelChosen',
  'modelRan',
  'verdict',
  'arm',
] as const;

/** Dispatches that are alike in all that a report groups by. One pass makes them, and every dispatch figure sums them. */
export interface Cell extends Pick<DispatchRow, (typeof COLUMNS)[number]> {
  gated: 0 | 1;
  modelNamed: 0 | 1 | null;
  twoStage: 0 | 1;
  /** A worker started: it was not denied, or the host ran it all the same. */
  ran: 0 | 1;
  count: number;
  /** How many have a known cost, and its sum. */
  costed: number;
  costedUsd: number;
  /** Takes in the priced part of the others too. */
  pricedUsd: number;
  withUsage: number;
  waiting: number;
}

export interface Tally {
  count: number;
  /** The priced cost, which is a lower bound unless `costed` equals `count`. Null when none of it is known. */
  costUsd: number | null;
  /** How many have a known cost. */
  costed: number;
  /** Over those alone. */
  meanUsd: number | null;
}

export function countOf(cells: readonly Cell[]): number {
  return sum(cells, ({ count }) => count);
}

export function tally(cells: readonly Cell[]): Tally {
  const costed = sum(cells, (cell) => cell.costed);
  const pricedUsd = sum(cells, (cell) => cell.pricedUsd);
  const meanUsd = ratio(
    sum(cells, (cell) => cell.costedUsd),
    costed,
  );
  return { count: countOf(cells), costUsd: costed > 0 || pricedUsd > 0 ? pricedUsd : null, costed, meanUsd };
}

export function dispatchesInScope(scope: Scope): ReturnType<typeof inScope> {
  return inScope(scope, 'dispatches.startedAt', 'dispatches.project');
}

/** SQL for `Cell.ran`. */
const RAN = `(dispatches.verdict IS NOT 'denied' OR route = 'offsite-run-locally'
  OR EXISTS (SELECT 1 FROM attempts AS tried WHERE tried.dispatchId = dispatches.id))`;

export function readCells(ledger: Ledger, scope: Scope): Cell[] {
  const { where, values } = dispatchesInScope(scope);
  return ledger.all<Cell>(
    `SELECT ${COLUMNS}, gated, modelNamed, (groupId IS NOT NULL AND stage IN ('screen', 'judge')) IS 1 AS twoStage,
       ${RAN} AS ran, count(*) AS count, count(costUsd) AS costed, total(costUsd) AS costedUsd,
       total(pricedUsd) AS pricedUsd, count(pricedUsd) AS withUsage, total(next = 'person' AND resolvedAt IS NULL) AS waiting
     FROM dispatches LEFT JOIN dispatchCosts ON dispatchId = id
     WHERE ${where} GROUP BY ${COLUMNS}, gated, modelNamed, twoStage, ran`,
    ...values,
  );
}
