import { type Bounds, inScope } from '../../ledger/bounds.js';
import type { DispatchRow } from '../../ledger/dispatches.js';
import { during, summedBy } from '../tables.js';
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
  'effortChosen',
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
  /** Of those with a known cost, how many were seen only in their parent's log, which lacks their last turn. */
  short: number;
  /** The last turns of workers that left no usage: their tokens, and the dollars of those that have a price. */
  floorTokens: number;
  floorUsd: number;
  waiting: number;
  /** One worker changed its model, as after a resume. */
  drifted: number;
  /** Run offsite, and every worker ended normally. */
  normalExits: number;
}

export interface Tally {
  count: number;
  /** The priced cost, which is a lower bound unless `costed` equals `count` and none is `short`. Null when none of it is known. */
  costUsd: number | null;
  /** How many have a known cost. */
  costed: number;
  /** Those of them that lack their last turn. */
  short?: number;
  /** Over the `costed` alone. */
  meanUsd: number | null;
}

export function countOf(cells: readonly Cell[]): number {
  return sum(cells, ({ count }) => count);
}

export function tally(cells: readonly Cell[]): Tally {
  const costed = sum(cells, (cell) => cell.costed);
  const pricedUsd = sum(cells, (cell) => cell.pricedUsd + cell.floorUsd);
  const short = sum(cells, (cell) => cell.short);
  const meanUsd = ratio(
    sum(cells, (cell) => cell.costedUsd),
    costed,
  );
  return { count: countOf(cells), costUsd: costed > 0 || pricedUsd > 0 ? pricedUsd : null, costed, short, meanUsd };
}

export function dispatchesInScope(scope: Bounds): ReturnType<typeof inScope> {
  return inScope(scope, 'dispatches.startedAt', 'dispatches.project', 'dispatches.host');
}

/** SQL that reads the attempts of the row in `dispatches`, from the index that leaves their reports out. */
const ITS_ATTEMPTS = 'attempts INDEXED BY attemptsInBrief WHERE attempts.dispatchId = dispatches.id';
export const hasAttempt = (test: string): string => `EXISTS (SELECT 1 FROM ${ITS_ATTEMPTS} AND ${test})`;
export const ESCALATED = hasAttempt("reason = 'escalation'");

export const RAN = `(verdict IS NOT 'denied' OR route = 'offsite-run-locally' OR EXISTS (SELECT 1 FROM ${ITS_ATTEMPTS}))`;
const DRIFTED = `(SELECT min(model) != max(model) FROM pricedSpend WHERE dispatchId = dispatches.id AND turns > 0)
  AND NOT ${ESCALATED}`;
const NORMAL_EXIT = `route = 'offsite' AND verdict IS NOT 'denied'
  AND (SELECT min(ending ->> 'kind' IS 'whole') FROM ${ITS_ATTEMPTS})`;

const MIRRORED = `session IN (SELECT session FROM threads WHERE mirrored)
  AND EXISTS (SELECT 1 FROM spend JOIN threads ON threads.id = threadId WHERE dispatchId = dispatches.id AND mirrored)`;
const ofLastTurns = (amount: string): string =>
  `(SELECT sum(${amount}) FROM pricedLastTurns WHERE dispatchId = dispatches.id)`;

export const BEGAN_THEN = during('dispatches.startedAt');

export const CELLS = summedBy<Cell>(
  `WITH each AS MATERIALIZED (
     SELECT project, host, ${COLUMNS}, gated, modelNamed, (groupId IS NOT NULL AND stage IN ('screen', 'judge')) IS 1 AS twoStage,
       ${RAN} AS ran, pricedUsd, whole, next = 'person' AND resolvedAt IS NULL AS waits,
       iif(${DRIFTED}, 1, 0) AS drifts, iif(${NORMAL_EXIT}, 1, 0) AS normalExit, iif(${MIRRORED}, 1, 0) AS mirrored,
       ${ofLastTurns('tokens')} AS floorTokens, ${ofLastTurns('usd')} AS floorUsd
     FROM pricedDispatches AS dispatches WHERE ${BEGAN_THEN})
   SELECT project, host, ${COLUMNS}, gated, modelNamed, twoStage, ran, count(*) AS count,
     count(pricedUsd) FILTER (WHERE whole) AS costed, total(pricedUsd) FILTER (WHERE whole) AS costedUsd,
     total(pricedUsd) AS pricedUsd, count(pricedUsd) AS withUsage, total(waits) AS waiting,
     total(drifts) AS drifted, total(normalExit) AS normalExits, total(mirrored AND whole) AS short,
     total(floorTokens) AS floorTokens, total(floorUsd) AS floorUsd
   FROM each GROUP BY ${COLUMNS}, gated, modelNamed, twoStage, ran, project, host`,
  [
    'count',
    'costed',
    'costedUsd',
    'pricedUsd',
    'withUsage',
    'waiting',
    'drifted',
    'normalExits',
    'short',
    'floorTokens',
    'floorUsd',
  ],
);
