import { addTokens, noTokens, TOKEN_KINDS, type Tokens } from '../../core/usage.js';
import { SLOT_MS } from '../../ledger/schema/usage-tables.js';
import { DAY_MS } from '../../ledger/tariffs.js';
import { IS_COMPACTION } from '../../ledger/traces.js';
import type { Calendar } from '../calendar.js';
import { during, type SummedTable } from '../tables.js';
import { groupBy, sum } from './sums.js';

/** `unmatched`: a worker's log that no dispatch names. `side`: compactions and side questions. */
export type Spender = 'controller' | 'dispatch' | 'workflow' | 'unmatched' | 'side';

export interface Usage {
  requests: number;
  tokens: Tokens;
  /** Null when some of it has no price. */
  costUsd: number | null;
  pricedUsd: number;
}

export interface UsageFigures extends Usage {
  byModel: ({ model: string } & Usage)[];
  bySpender: ({ spender: Spender } & Usage)[];
  /** Priced dollars by local day. Workers are all but the controller and its side calls. */
  byDay: { day: string; controllerUsd: number; workersUsd: number }[];
}

/** Usage that is alike in all that a report groups by. */
export interface UsageCell extends Tokens {
  model: string;
  spender: Spender;
  /** 1 for compactions that have logs of their own. */
  compacts: number;
  requests: number;
  turns: number;
  context: number;
  partial: number;
  /** Null for all of the cell or for none of it. */
  usd: number | null;
  cacheReadUsd: number | null;
}

/** Priced dollars in a quarter of an hour: all, and the part of the controller and its side calls. */
export interface SlotCost {
  start: number;
  usd: number;
  controllerUsd: number;
}

const SPENDER = `CASE WHEN dispatchId > '' OR kind = 'offsite' THEN 'dispatch' WHEN kind = 'main' THEN 'controller'
  WHEN kind IN ('workflow', 'side') THEN kind ELSE 'unmatched' END`;

const PROJECT =
  "coalesce(iif(dispatchId > '', (SELECT project FROM dispatches WHERE id = dispatchId), NULL), threads.project)";
const HOST = "iif(dispatchId > '', (SELECT host FROM dispatches WHERE id = dispatchId), threads.host)";
const AMOUNTS = ['requests', 'turns', 'context', 'partial', 'usd', 'cacheReadUsd', ...TOKEN_KINDS] as const;
const SPEND_ABOUT_THEN = `spend WHERE at > ?1 - ${SLOT_MS} AND at < ?2`;
/** Responses have no index by time, so `spend` says which threads to read, and which dispatches that have none. */
const RESPONSES_ABOUT_THEN = `(
  SELECT * FROM pricedResponses WHERE threadId IN (SELECT threadId FROM ${SPEND_ABOUT_THEN} AND threadId != 0)
  UNION ALL
  SELECT * FROM pricedResponses WHERE threadId = 0 AND dispatchId IN (SELECT dispatchId FROM ${SPEND_ABOUT_THEN}))`;

/** A table of the usage billed in a period. Its first columns are the project and the host. */
function ofUsage<Row>(columns: string, groups: string, amounts: SummedTable<Row>['amounts']): SummedTable<Row> {
  return {
    amounts,
    read(ledger, { since, until }) {
      // The sums serve unless a bound cuts through one of their slots.
      const view = since % SLOT_MS === 0 && until % SLOT_MS === 0 ? 'pricedSpend' : RESPONSES_ABOUT_THEN;
      const sql = `SELECT ${PROJECT} AS project, ${HOST} AS host, ${columns}
        FROM ${view} LEFT JOIN threads ON threads.id = threadId
        WHERE requests > 0 AND ${during('at')} GROUP BY ${groups}, 1, 2`;
      return ledger.all(sql, since, until);
    },
  };
}

export const USAGE = ofUsage<UsageCell>(
  `model, ${SPENDER} AS spender, ${IS_COMPACTION} IS 1 AS compacts, ${AMOUNTS.map((name) => `sum(${name}) AS ${name}`)}`,
  'model, spender, compacts, usd IS NULL',
  AMOUNTS,
);

export const SLOTS = ofUsage<SlotCost>(
  `at / ${SLOT_MS} * ${SLOT_MS} AS start, total(usd) AS usd,
   total(usd) FILTER (WHERE ${SPENDER} IN ('controller', 'side')) AS controllerUsd`,
  'start',
  ['usd', 'controllerUsd'],
);

export function usageOf(cells: readonly UsageCell[]): Usage {
  const pricedUsd = sum(cells, ({ usd }) => usd ?? 0);
  return {
    requests: sum(cells, ({ requests }) => requests),
    tokens: cells.reduce<Tokens>(addTokens, noTokens()),
    costUsd: cells.length > 0 && cells.every(({ usd }) => usd !== null) ? pricedUsd : null,
    pricedUsd,
  };
}

function byDay(slots: readonly SlotCost[], calendar: Calendar): UsageFigures['byDay'] {
  const days: UsageFigures['byDay'] = [];
  let dayEnd = -Infinity;
  let current = { day: '', controllerUsd: 0, workersUsd: 0 };
  for (const { start, usd, controllerUsd } of slots.toSorted((a, b) => a.start - b.start)) {
    if (start >= dayEnd) {
      current = { day: calendar.dayOf(start), controllerUsd: 0, workersUsd: 0 };
      dayEnd = calendar.timeAt(Date.parse(current.day) + DAY_MS);
      days.push(current);
    }
    current.controllerUsd += controllerUsd;
    current.workersUsd += usd - controllerUsd;
  }
  return days;
}

export function usageFigures(
  { usage: cells, slots }: { usage: UsageCell[]; slots: SlotCost[] },
  calendar: Calendar,
): UsageFigures {
  const dearestFirst = (a: Usage, b: Usage): number => b.pricedUsd - a.pricedUsd;
  return {
    ...usageOf(cells),
    byModel: groupBy(cells, ({ model }) => model)
      .map((group) => ({ model: group[0].model, ...usageOf(group) }))
      .sort(dearestFirst),
    bySpender: groupBy(cells, ({ spender }) => spender)
      .map((group) => ({ spender: group[0].spender, ...usageOf(group) }))
      .sort(dearestFirst),
    byDay: byDay(slots, calendar),
  };
}
