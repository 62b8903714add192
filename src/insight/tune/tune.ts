import { HOSTS, type HostName } from '../../core/vocabulary.js';
import { HOST } from '../../hosts/index.js';
import type { Lifetime, Side } from '../../hosts/tuning.js';
import { inScope } from '../../ledger/bounds.js';
import { BILLED, type Prices, type Rates } from '../../ledger/costs.js';
import type { Ledger } from '../../ledger/ledger.js';
import { tunings } from '../../ledger/tunings.js';
import type { Situation } from '../../setup/tune/situation.js';
import { sum } from '../report/sums.js';
import type { Scope } from '../scope.js';
import { type Conversation, conversationsIn } from './conversations.js';
import { type ByHost, Estimator, type Range } from './estimator.js';
import { hostProposals } from './host-levers.js';
import { policyProposals } from './policy-levers.js';
import { gainTogether, LEVERS, type LeverId, type Proposal, together } from './proposal.js';
import { RateCard } from './rates.js';
import { LIKELY, loggedUsd, replay } from './replay.js';

export interface Gain {
  /** Of `billUsd`, from 0 to 1, so a loss shows only in `usd`. Null with nothing to judge by. */
  share: { low: number | null; high: number | null };
  /** Negative for a loss. */
  usd: Range | null;
}

export interface Lever extends Gain {
  id: LeverId;
  /** Then its gain is that of its recommended changes alone. */
  recommended: boolean;
  /** One for each host, or for the policy. `applies` is false where `summary` says why there is nothing to change. */
  changes: (Gain & {
    host: HostName | null;
    summary: string;
    caution: string | null;
    applies: boolean;
    recommended: boolean;
  })[];
}

/** Plain data, and all of it an estimate. */
export interface Tuning {
  history: {
    project: string | null;
    conversations: number;
    firstDay: string | null;
    lastDay: string | null;
    unpricedTurns: number;
  };
  /** The history as it was billed, and as the replay gives it with no change, both at the prices of the time. */
  fit: { loggedUsd: number; modelledUsd: number };
  /** The history at today's prices and present settings. */
  billUsd: number;
  levers: Lever[];
  /** The recommended levers, replayed together. */
  combined: Gain & { levers: LeverId[] };
}

export interface Weighing {
  tuning: Tuning;
  proposals: (Proposal & { recommended: boolean })[];
  estimator: Estimator;
}

/** Of the bill. A smaller gain is not worth a change of settings. */
const WORTH_A_CHANGE = 0.005;
const LATEST_CONVERSATIONS = 5;
const SIDES = ['controller', 'worker'] as const;

/** With no setting, the host's default depends on the account, and the latest conversations show it. */
function loggedLifetime(ledger: Ledger, conversations: readonly Conversation[], side: Side): Lifetime | null {
  const whileSet = tunings.where(ledger, "lever = 'cache' AND undoneAt IS NOT NULL");
  const steps = conversations
    .filter((each) => each.side === side && each.writesCache)
    .filter(({ startedAt }) => !whileSet.some((row) => startedAt >= row.appliedAt && startedAt < (row.undoneAt ?? 0)))
    .slice(-LATEST_CONVERSATIONS)
    .flatMap((each) => each.steps);
  if (steps.length === 0) return null;
  return steps.filter(({ leftLong }) => leftLong).length * 2 > steps.length ? '1h' : '5m';
}

function presentSettings(
  ledger: Ledger,
  { setup }: Situation,
  hosts: readonly HostName[],
  conversations: readonly Conversation[],
): ByHost {
  return Object.fromEntries(
    hosts.map((host) => {
      const { window, cache } = HOST[host].controls;
      const own = conversations.filter((each) => each.host === host);
      const lifetimes = SIDES.map((side) => [
        side,
        cache && (cache[side].present(setup).value ?? loggedLifetime(ledger, own, side)),
      ]);
      return [host, { window: window.present(setup).value, ...Object.fromEntries(lifetimes) }];
    }),
  );
}

/** All that was called before the period's end: in the history that is weighed, and wherever the settings would count. */
function usedOn(ledger: Ledger, host: HostName, scope: Scope, { project: target }: Situation): Set<string> {
  return new Set(
    [...new Set([scope.project, target])].flatMap((project) => {
      const { where, values } = inScope({ since: null, until: scope.until, project, host }, 'startedAt', 'project');
      return ledger
        .all<{ name: string }>(
          `WITH own AS (SELECT id, uses FROM threads WHERE ${where})
           SELECT value AS name FROM own, json_each(uses) UNION SELECT DISTINCT tool FROM toolUse WHERE threadId IN (SELECT id FROM own)`,
          ...values,
        )
        .map(({ name }) => name);
    }),
  );
}

/** Usage that is in no host's log, such as an `api` worker's. It is part of the bill, and is not replayed. */
function unloggedUsd(ledger: Ledger, scope: Scope, card: RateCard): number {
  const { where, values } = inScope(scope, 'at', 'project');
  const rows = ledger.all<Rates & { tariffId: number }>(
    `SELECT tariffId, ${BILLED.map((kind) => `sum(${kind}) AS ${kind}`)} FROM spend LEFT JOIN dispatches ON id = dispatchId
     WHERE ${where} AND threadId = 0 GROUP BY 1`,
    ...values,
  );
  return sum(rows, (row) => sum(BILLED, (kind) => row[kind] * (card.asLogged(row.tariffId, 0)?.[kind] ?? 0)) / 1e6);
}

function historyOf(
  conversations: readonly Conversation[],
  { project, calendar, since }: Scope,
  card: RateCard,
): Tuning['history'] {
  const dayOf = (each: Conversation | undefined): string | null =>
    each ? calendar.dayOf(Math.max(each.startedAt, since ?? 0)) : null;
  return {
    project,
    conversations: conversations.filter(({ side }) => side === 'controller').length,
    firstDay: dayOf(conversations[0]),
    lastDay: dayOf(conversations.at(-1)),
    unpricedTurns: sum(conversations, ({ steps }) =>
      sum(steps, ({ counts, tariff }) => Number(counts && !card.asLogged(tariff, 0))),
    ),
  };
}

/** Replays the history in scope under each lever. Import the logs first. */
export function weighLevers(
  ledger: Ledger,
  prices: Prices,
  scope: Scope,
  situation: Situation,
  only: readonly LeverId[] = LEVERS,
): Weighing {
  const card = new RateCard(ledger, prices, Date.now());
  const conversations = conversationsIn(ledger, scope, card.models);
  const [hosts = ['claude-code' as const]] = [
    HOSTS.filter((host) => host === scope.host),
    HOSTS.filter((host) => conversations.some((each) => each.host === host && each.side === 'controller')),
    situation.gated,
  ].filter((some) => some.length > 0);
  const estimator = new Estimator(conversations, presentSettings(ledger, situation, hosts, conversations), card);
  const billUsd = estimator.billUsd + unloggedUsd(ledger, scope, card);
  const isWorthIt = (gain: Range | null): boolean => gain !== null && gain.low > billUsd * WORTH_A_CHANGE;
  const gainOf = (usd: Range | null): Gain => {
    const shareOf = (end: keyof Range): number | null =>
      usd && billUsd > 0 ? Math.min(1, Math.max(0, usd[end] / billUsd)) : null;
    return { share: { low: shareOf('low'), high: shareOf('high') }, usd: billUsd > 0 ? usd : null };
  };

  const { setup } = situation;
  const proposals = [
    ...hosts.flatMap((host) =>
      hostProposals({ host, setup, estimator, used: usedOn(ledger, host, scope, situation), isWorthIt }),
    ),
    ...policyProposals({ ledger, prices, scope, situation, hosts, estimator }),
  ]
    .filter(({ lever }) => only.includes(lever))
    .map((proposal) => ({ ...proposal, recommended: !proposal.isDoubtful && isWorthIt(proposal.gain) }))
    .sort((a, b) => LEVERS.indexOf(a.lever) - LEVERS.indexOf(b.lever));
  const advised = proposals.filter(({ recommended }) => recommended);
  const levers = LEVERS.filter((id) => only.includes(id)).map((id): Lever => {
    const own = proposals.filter(({ lever }) => lever === id);
    const counted = own.some(({ recommended }) => recommended) ? own.filter(({ recommended }) => recommended) : own;
    return {
      id,
      recommended: counted.some(({ recommended }) => recommended),
      ...gainOf(together(counted.map(({ gain }) => gain))),
      changes: own.map(({ host, summary, caution = null, change, recommended, gain }) => ({
        host,
        summary,
        caution,
        applies: change !== undefined,
        recommended,
        ...gainOf(gain),
      })),
    };
  });
  const tuning: Tuning = {
    history: historyOf(conversations, scope, card),
    fit: {
      loggedUsd: sum(conversations, (each) => loggedUsd(each, card.asLogged)),
      modelledUsd: sum(conversations, (each) => replay(each, { ratesAt: card.asLogged }, LIKELY)),
    },
    billUsd,
    levers,
    combined: { levers: [...new Set(advised.map(({ lever }) => lever))], ...gainOf(gainTogether(estimator, advised)) },
  };
  return { tuning, proposals, estimator };
}
