// The window that `tune` set, against the conversations that were held out from it.
import { armSums, estimateSaving, type SavingEstimate } from '../../core/statistics/saving.js';
import { type Bounds, inScope } from '../../ledger/bounds.js';
import type { Prices } from '../../ledger/costs.js';
import type { Ledger } from '../../ledger/ledger.js';
import { type WindowArmRow, windowArms } from '../../ledger/window-arms.js';
import { unloggedCompactionsUsd } from '../bill/compactions.js';
import { groupBy, ratio, sum } from '../report/sums.js';

/** Each figure is from the moment that a conversation reached the window, and takes in its workers. */
export interface WindowArmFigures {
  conversations: number;
  /** Those whose log is missing or has an unpriced model. They are left out of the rest. */
  unpriced: number;
  costUsd: number | null;
  costPerConversationUsd: number | null;
  /** The part of `costUsd` that is an estimate, since no log has a compaction's own request. */
  compactionsUsd: number | null;
  requestsPerConversation: number | null;
}

export interface WindowSaving extends SavingEstimate {
  windowTokens: number;
  formerTokens: number;
  holdoutShare: number;
  /** Too many conversations are unpriced for the rest to speak for them. */
  tooManyLeftOut: boolean;
  routed: WindowArmFigures;
  holdout: WindowArmFigures;
}

interface Cost {
  usd: number;
  compactionsUsd: number;
  requests: number;
}

const MOST_LEFT_OUT = 0.1;
const SINCE_REACHED = `SELECT total(usd) FILTER (WHERE at >= ?2) AS usd, total(at >= ?2) AS requests,
    total(usd IS NULL AND at >= ?2) AS unpriced
  FROM pricedResponses WHERE threadId IN (SELECT id FROM threads WHERE session = ?1 AND host = 'claude-code')
  HAVING count(*)`;

function costOf(ledger: Ledger, prices: Prices, { session, reachedAt }: WindowArmRow): Cost | null {
  const logged = ledger.get<{ usd: number; requests: number; unpriced: number }>(SINCE_REACHED, session, reachedAt);
  if (!logged || logged.unpriced > 0) return null;
  const compactionsUsd = unloggedCompactionsUsd(ledger, prices, session, reachedAt);
  return { usd: logged.usd + compactionsUsd, compactionsUsd, requests: logged.requests };
}

function armOf(all: readonly (Cost | null)[]) {
  const costs = all.filter((cost) => cost !== null);
  const total = (pick: (cost: Cost) => number): number | null => (costs.length > 0 ? sum(costs, pick) : null);
  const costUsd = total(({ usd }) => usd);
  const figures: WindowArmFigures = {
    conversations: all.length,
    unpriced: all.length - costs.length,
    costUsd,
    costPerConversationUsd: ratio(costUsd, costs.length),
    compactionsUsd: total(({ compactionsUsd }) => compactionsUsd),
    requestsPerConversation: ratio(
      total(({ requests }) => requests),
      costs.length,
    ),
  };
  return { figures, sums: armSums(costs.map(({ usd }) => ({ usd, accepted: true }))) };
}

/** One comparison for each pair of windows and holdout share. Needs the priced views. */
export function windowSavings(ledger: Ledger, prices: Prices, scope: Bounds): WindowSaving[] {
  const { where, values } = inScope(scope, 'reachedAt', 'project', "'claude-code'");
  const rows = windowArms.where(ledger, `${where} ORDER BY reachedAt DESC`, ...values);
  return groupBy(rows, (row) => [row.windowTokens, row.formerTokens, row.holdoutShare].join()).map((group) => {
    const [{ windowTokens, formerTokens, holdoutShare }] = group;
    const inArm = (wanted: WindowArmRow['arm']) =>
      armOf(group.filter(({ arm }) => arm === wanted).map((row) => costOf(ledger, prices, row)));
    const [routed, holdout] = [inArm('routed'), inArm('holdout')];
    const tooManyLeftOut = [routed, holdout].some(
      ({ figures }) => figures.unpriced > figures.conversations * MOST_LEFT_OUT,
    );
    const estimate: SavingEstimate = tooManyLeftOut
      ? { verdict: "can't tell yet", saving: null, moreNeeded: null }
      : estimateSaving(routed.sums, holdout.sums, holdoutShare);
    return {
      windowTokens,
      formerTokens,
      holdoutShare,
      ...estimate,
      tooManyLeftOut,
      routed: routed.figures,
      holdout: holdout.figures,
    };
  });
}
