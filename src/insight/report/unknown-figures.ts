import { promptTokens } from '../../core/usage.js';
import { inScope } from '../../ledger/bounds.js';
import type { Ledger } from '../../ledger/ledger.js';
import type { Scope } from '../scope.js';
import { type Cell, countOf } from './cells.js';
import { groupBy, sum } from './sums.js';
import type { UsageCell } from './usage-figures.js';

export interface UnknownFigures {
  unpriced: { model: string; tokens: number }[];
  /** Dispatches that were not denied, and left no usage: their cost is unknown. */
  noWorkerLog: number;
  /** Responses whose final usage was never logged, so that their output is a lower bound. */
  partialResponses: number;
  /** Workers seen only through their parent's progress records, which lack the last turn. */
  partialWorkers: number;
  /** Sessions for which the host logged a total of its own, beside what their logged responses come to. */
  hostTotals: { sessions: number; hostUsd: number; loggedUsd: number } | null;
  /** How many dispatches lack each field. */
  notRecorded: Record<'model' | 'class' | 'verdict', number>;
}

export function unknownFigures(
  ledger: Ledger,
  scope: Scope,
  cells: readonly Cell[],
  usage: readonly UsageCell[],
): UnknownFigures {
  const { where, values } = inScope(scope, 'startedAt', 'project');
  const {
    partialWorkers = 0,
    sessions = 0,
    hostUsd = 0,
  } = ledger.get<Record<string, number>>(
    `SELECT total(mirrored) AS partialWorkers, count(hostCostUsd) AS sessions, total(hostCostUsd) AS hostUsd FROM threads WHERE ${where}`,
    ...values,
  ) ?? {};
  const loggedUsd = (): number =>
    ledger.get<{ usd: number }>(
      `SELECT total(usd) AS usd FROM pricedSpend WHERE +threadId IN (
         SELECT id FROM threads WHERE session IN (SELECT session FROM threads WHERE hostCostUsd IS NOT NULL AND ${where}))`,
      ...values,
    )?.usd ?? 0;
  const ran = cells.filter((cell) => cell.ran);
  return {
    unpriced: groupBy(
      usage.filter(({ usd }) => usd === null),
      ({ model }) => model,
    )
      .map((group) => ({ model: group[0].model, tokens: sum(group, (cell) => promptTokens(cell) + cell.output) }))
      .sort((a, b) => b.tokens - a.tokens),
    noWorkerLog: sum(ran, ({ count, withUsage }) => count - withUsage),
    partialResponses: sum(usage, ({ partial }) => partial),
    partialWorkers,
    hostTotals: sessions > 0 ? { sessions, hostUsd, loggedUsd: loggedUsd() } : null,
    notRecorded: {
      model: countOf(ran.filter(({ modelRan }) => modelRan === null)),
      class: countOf(ran.filter((cell) => cell.class === 'unstated')),
      verdict: countOf(ran.filter(({ verdict }) => verdict === null)),
    },
  };
}
