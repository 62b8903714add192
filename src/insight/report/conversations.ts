import type { HostName } from '../../core/vocabulary.js';
import { type Bounds, inScope } from '../../ledger/bounds.js';
import type { Prices } from '../../ledger/costs.js';
import type { Ledger } from '../../ledger/ledger.js';
import { openPricedViews } from '../../ledger/priced-views.js';
import {
  Arrival,
  IS_COMPACTION,
  Source,
  type StoredTrace,
  Turn,
  timeOf,
  tracesOfSession,
} from '../../ledger/traces.js';
import { addCauses, Causes, type SeenTurn, type Tariffs } from '../bill/causes.js';
import { billedUsd, type Loss } from '../bill/turn-costs.js';
import { type BillFigures, billFigures, rowsOf, tariffsOf } from './bill-figures.js';
import type { UsageCell } from './usage-figures.js';

export interface TurnFigures {
  at: number;
  model: string;
  /** The tokens of its prompt. */
  context: number;
  /** Null where its model has no price. The four parts below sum to it. */
  usd: number | null;
  /** Reading what the last prompt held too. */
  carriedUsd: number;
  freshUsd: number;
  /** Sending again what a cache had held. After a compaction `lostTo` is null. */
  lostUsd: number;
  lostTo: Loss | null;
  outputUsd: number;
  afterCompaction: boolean;
  /** The results that came just before it. `tool` is null for a worker's report. */
  arrived: { tool: string | null; subject: string | null; bytes: number }[];
}

export interface ConversationFigures {
  session: string;
  host: HostName;
  project: string | null;
  bill: BillFigures;
  /** Oldest first, without those copied from another conversation. Empty where the log was gone before it was traced. */
  turns: TurnFigures[];
}

export interface ConversationLine extends Pick<ConversationFigures, 'session' | 'host' | 'project'> {
  /** To the quarter of an hour. */
  startedAt: number;
  turns: number;
  /** Of the controller's own priced turns in the period. Null if none is priced. */
  usd: number | null;
}

const ALL_TIME = { since: -Infinity, until: Infinity };

function turnFigures(trace: StoredTrace, { rates, models }: Tariffs, seen: SeenTurn): TurnFigures {
  const { place, cost, why, isCompacted, arrivals } = seen;
  const tariff = trace.turns[place + Turn.Tariff] as number;
  const arrived: TurnFigures['arrived'] = [];
  for (let index = arrivals[0]; index < arrivals[1]; index += Arrival.Length) {
    const source = trace.arrivals[index + Arrival.Source] as number;
    if (source === Source.Prompt || source === Source.Compaction) continue;
    arrived.push({
      tool: trace.tools[source] ?? null,
      subject: trace.subjects[index / Arrival.Length] ?? null,
      bytes: trace.arrivals[index + Arrival.Size] as number,
    });
  }
  return {
    at: timeOf(trace.turns, place),
    model: models[tariff] as string,
    context: cost.context,
    usd: rates[tariff] ? billedUsd(trace.turns, place, rates[tariff]) : null,
    carriedUsd: cost.carried * cost.carryUsd,
    freshUsd: cost.fresh * cost.freshUsd + cost.searchUsd,
    lostUsd: cost.lostUsd,
    lostTo: why,
    outputUsd: cost.outputUsd,
    afterCompaction: isCompacted,
    arrived,
  };
}

/** One controller's bill by cause, and its context and cost turn by turn. Null for a session that the ledger lacks. */
export function conversationFigures(ledger: Ledger, prices: Prices, session: string): ConversationFigures | null {
  const thread = ledger.get<Pick<ConversationFigures, 'host' | 'project'>>(
    "SELECT host, project FROM threads WHERE session = ? AND kind = 'main'",
    session,
  );
  if (!thread) return null;
  openPricedViews(ledger, prices);
  const tariffs = tariffsOf(ledger);
  const causes = new Causes();
  const turns: TurnFigures[] = [];
  for (const trace of tracesOfSession(ledger, session))
    addCauses(causes, trace, tariffs, ALL_TIME, (seen) => turns.push(turnFigures(trace, tariffs, seen)));
  const usage = ledger.all<UsageCell>(
    `SELECT iif(kind = 'main', 'controller', 'other') AS spender, kind != 'main' AS compacts, sum(requests) AS requests, total(usd) AS usd
     FROM threads CROSS JOIN pricedSpend ON (dispatchId, attemptId, threadId) = ('', 0, threads.id)
     WHERE session = ? AND (kind = 'main' OR ${IS_COMPACTION}) GROUP BY 1`,
    session,
  );
  return { session, ...thread, bill: billFigures({ causes: rowsOf(causes), usage }), turns: turns.reverse() };
}

export function dearestConversations(ledger: Ledger, prices: Prices, bounds: Bounds, most: number): ConversationLine[] {
  openPricedViews(ledger, prices);
  const { where, values } = inScope(bounds, 'at', 'project');
  return ledger.all<ConversationLine>(
    `SELECT session, host, project, min(at) AS startedAt, sum(turns) AS turns, sum(usd) AS usd
     FROM threads CROSS JOIN pricedSpend ON (dispatchId, attemptId, threadId) = ('', 0, threads.id)
     WHERE kind = 'main' AND ${where} GROUP BY threads.id ORDER BY usd DESC LIMIT ?`,
    ...values,
    most,
  );
}
