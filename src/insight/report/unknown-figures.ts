import { promptTokens } from '../../core/usage.js';
import { type Bounds, inScope } from '../../ledger/bounds.js';
import type { Snapshot, Summary } from '../snapshot.js';
import { during, summedBy } from '../tables.js';
import { countOf } from './cells.js';
import type { Readings } from './readings.js';
import { groupBy, sum } from './sums.js';

export interface UnknownFigures {
  unpriced: { model: string; tokens: number }[];
  /** Dispatches that were not denied, and left no usage: their cost is unknown. */
  noWorkerLog: number;
  /** The last turns of such workers, as the host told their callers. Dispatches' costs take in the priced part, and `usage` does not. */
  lastTurns: { tokens: number; pricedUsd: number };
  /** Responses whose final usage was never logged, so that their output is a lower bound. */
  partialResponses: number;
  /** Workers seen only through their parent's progress records, which lack the last turn. */
  partialWorkers: number;
  /** Sessions for which the host logged a total of its own, beside what their logged responses come to. */
  hostTotals: { sessions: number; hostUsd: number; loggedUsd: number } | null;
  /** How many dispatches lack each field. */
  notRecorded: Record<'model' | 'class' | 'verdict', number>;
}

const SESSION_COSTS: Summary<{ costs: { session: string; usd: number }[] }> = {
  name: 'sessions',
  tables: {
    costs: summedBy(
      `SELECT NULL AS project, session, total(usd) AS usd
       FROM pricedSpend CROSS JOIN threads ON threads.id = threadId WHERE ${during('at')} GROUP BY session`,
      ['usd'],
    ),
  },
};

/** A host's total is of a whole session, so all of the session's usage stands beside it, whenever it was billed. */
function loggedUsd(snapshot: Snapshot, sessions: ReadonlySet<string>): number {
  const { costs } = snapshot.sum(SESSION_COSTS, { since: null, until: null, project: null });
  return sum(costs, ({ session, usd }) => (sessions.has(session) ? usd : 0));
}

export function unknownFigures(snapshot: Snapshot, scope: Bounds, { cells, usage }: Readings): UnknownFigures {
  const { where, values } = inScope(scope, 'startedAt', 'project');
  const {
    partialWorkers = 0,
    hostUsd = 0,
    totalled = '[]',
  } = snapshot.ledger.get<{ partialWorkers: number; hostUsd: number; totalled: string }>(
    `SELECT total(mirrored) AS partialWorkers, total(hostCostUsd) AS hostUsd,
       json_group_array(session) FILTER (WHERE hostCostUsd IS NOT NULL) AS totalled
     FROM threads INDEXED BY threadsInDoubt WHERE (mirrored OR hostCostUsd IS NOT NULL) AND ${where}`,
    ...values,
  ) ?? {};
  const sessions: string[] = JSON.parse(totalled);
  const ran = cells.filter((cell) => cell.ran);
  return {
    unpriced: groupBy(
      usage.filter(({ usd }) => usd === null),
      ({ model }) => model,
    )
      .map((group) => ({ model: group[0].model, tokens: sum(group, (cell) => promptTokens(cell) + cell.output) }))
      .sort((a, b) => b.tokens - a.tokens),
    noWorkerLog: sum(ran, ({ count, withUsage }) => count - withUsage),
    lastTurns: { tokens: sum(ran, ({ floorTokens }) => floorTokens), pricedUsd: sum(ran, ({ floorUsd }) => floorUsd) },
    partialResponses: sum(usage, ({ partial }) => partial),
    partialWorkers,
    hostTotals:
      sessions.length > 0
        ? { sessions: sessions.length, hostUsd, loggedUsd: loggedUsd(snapshot, new Set(sessions)) }
        : null,
    notRecorded: {
      model: countOf(ran.filter(({ modelRan }) => modelRan === null)),
      class: countOf(ran.filter((cell) => cell.class === 'unstated')),
      verdict: countOf(ran.filter(({ verdict }) => verdict === null)),
    },
  };
}
