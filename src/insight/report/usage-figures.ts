import { addTokens, noTokens, TOKEN_KINDS, type Tokens } from '../../core/usage.js';
import { inScope } from '../../ledger/bounds.js';
import type { Ledger } from '../../ledger/ledger.js';
import { SLOT_MS } from '../../ledger/schema/usage-tables.js';
import { DAY_MS } from '../../ledger/tariffs.js';
import type { Scope } from '../scope.js';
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
  requests: number;
  turns: number;
  context: number;
  partial: number;
  /** Null for all of the cell or for none of it. */
  usd: number | null;
  cacheReadUsd: number | null;
}

const SPENDER = `CASE WHEN dispatchId > '' OR kind = 'offsite' THEN 'dispatch' WHEN kind = 'main' THEN 'controller'
  WHEN kind IN ('workflow', 'side') THEN kind ELSE 'unmatched' END`;

function usedInScope(scope: Scope): { from: string; values: ReturnType<typeof inScope>['values'] } {
  const project = 'coalesce((SELECT project FROM dispatches WHERE id = dispatchId), threads.project)';
  const { where, values } = inScope(scope, '+at', project);
  // The sums serve unless a bound cuts through one of their slots.
  const view = [scope.since, scope.until].every((time) => (time ?? 0) % SLOT_MS === 0)
    ? 'pricedSpend'
    : 'pricedResponses';
  return { from: `${view} LEFT JOIN threads ON threads.id = threadId WHERE requests > 0 AND ${where}`, values };
}

export function readUsage(ledger: Ledger, scope: Scope): UsageCell[] {
  const { from, values } = usedInScope(scope);
  const sums = ['requests', 'turns', 'context', 'partial', 'usd', 'cacheReadUsd', ...TOKEN_KINDS].map(
    (name) => `sum(${name}) AS ${name}`,
  );
  return ledger.all(`SELECT model, ${SPENDER} AS spender, ${sums} FROM ${from} GROUP BY 1, 2, usd IS NULL`, ...values);
}

export function usageOf(cells: readonly UsageCell[]): Usage {
  const pricedUsd = sum(cells, ({ usd }) => usd ?? 0);
  return {
    requests: sum(cells, ({ requests }) => requests),
    tokens: cells.reduce<Tokens>(addTokens, noTokens()),
    costUsd: cells.length > 0 && cells.every(({ usd }) => usd !== null) ? pricedUsd : null,
    pricedUsd,
  };
}

function byDay(ledger: Ledger, scope: Scope): UsageFigures['byDay'] {
  const { from, values } = usedInScope(scope);
  const slots = ledger.all<{ slot: number; controllerUsd: number; usd: number }>(
    `SELECT at / ${SLOT_MS} AS slot, total(usd) AS usd, total(usd) FILTER (WHERE ${SPENDER} IN ('controller', 'side')) AS controllerUsd
     FROM ${from} GROUP BY 1 ORDER BY 1`,
    ...values,
  );
  const days: UsageFigures['byDay'] = [];
  let dayEnd = -Infinity;
  let current = { day: '', controllerUsd: 0, workersUsd: 0 };
  for (const { slot, usd, controllerUsd } of slots) {
    if (slot * SLOT_MS >= dayEnd) {
      current = { day: scope.calendar.dayOf(slot * SLOT_MS), controllerUsd: 0, workersUsd: 0 };
      dayEnd = scope.calendar.timeAt(Date.parse(current.day) + DAY_MS);
      days.push(current);
    }
    current.controllerUsd += controllerUsd;
    current.workersUsd += usd - controllerUsd;
  }
  return days;
}

export function usageFigures(ledger: Ledger, scope: Scope, cells: readonly UsageCell[]): UsageFigures {
  const dearestFirst = (a: Usage, b: Usage): number => b.pricedUsd - a.pricedUsd;
  return {
    ...usageOf(cells),
    byModel: groupBy(cells, ({ model }) => model)
      .map((group) => ({ model: group[0].model, ...usageOf(group) }))
      .sort(dearestFirst),
    bySpender: groupBy(cells, ({ spender }) => spender)
      .map((group) => ({ spender: group[0].spender, ...usageOf(group) }))
      .sort(dearestFirst),
    byDay: byDay(ledger, scope),
  };
}
