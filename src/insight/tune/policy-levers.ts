// The levers that are edits to Waybill's own policy.
import { gate } from '../../core/policy/gate.js';
import { isModel, isPlainWorkerOf, workerFor } from '../../core/policy/ladder.js';
import { count, dollars, number } from '../../core/text.js';
import type { HostName } from '../../core/vocabulary.js';
import { factsOfRow } from '../../dispatch/facts.js';
import { inScope } from '../../ledger/bounds.js';
import type { Prices } from '../../ledger/costs.js';
import { dispatches } from '../../ledger/dispatches.js';
import type { Ledger } from '../../ledger/ledger.js';
import { dropRung, inheritedRules, MEASURING_HOLDOUT, moveInherited } from '../../setup/tune/policy-edits.js';
import type { Situation } from '../../setup/tune/situation.js';
import { percent } from '../report/figures-text.js';
import { groupBy, sum } from '../report/sums.js';
import { buildSavings } from '../savings/savings.js';
import type { Scope } from '../scope.js';
import type { Estimator } from './estimator.js';
import { NO_GAIN, type Proposal } from './proposal.js';

export interface PolicyCase {
  ledger: Ledger;
  prices: Prices;
  scope: Scope;
  situation: Situation;
  hosts: readonly HostName[];
  estimator: Estimator;
}

type Draft = Omit<Proposal, 'lever' | 'host'>;

function inherited({ ledger, scope, situation, hosts, estimator }: PolicyCase): Draft {
  const { policy } = situation.policy;
  const possible = inheritedRules(policy, hosts);
  const added = possible.filter(({ id }) => !policy.rules.some((rule) => rule.id === id));
  if (added.length === 0) {
    const summary =
      possible.length > 0
        ? 'The policy has the rule already.'
        : "The ladder has no lower rung that this host's subagents can be moved to.";
    return { summary, gain: NO_GAIN };
  }

  const { where, values } = inScope(scope, 'startedAt', 'project');
  const rows = dispatches.where(
    ledger,
    `${where} AND source IN ('hook', 'log') AND modelNamed = 0 AND modelRan IS NOT NULL`,
    ...values,
  );
  const tuned = { ...policy, rules: [...policy.rules, ...added] };
  const needsPrompt = policy.rules.some(({ when }) => when.includes('prompt'));
  const to = new Map<string, string>();
  for (const row of rows) {
    const { id, host, modelRan } = row;
    if (!host || !added.some(({ from }) => isModel(modelRan ?? '', from))) continue;
    const facts = { dispatch: factsOfRow(ledger, row, needsPrompt), spend: {} };
    const { rule, worker, model } = gate(tuned, facts, { canStart: (spec) => isPlainWorkerOf(host, spec) });
    if (worker && model && added.some((each) => each.id === rule)) to.set(id, model);
  }

  const holdout = policy.holdout || MEASURING_HOLDOUT;
  const settings = Object.fromEntries(hosts.map((host) => [host, { moved: { to, holdout } }]));
  const logged = new Set(
    estimator.conversations.flatMap(({ dispatchId }) => (dispatchId && to.has(dispatchId) ? [dispatchId] : [])),
  );
  const isUnknown = estimator.conversations.length === 0 || (to.size > 0 && logged.size === 0);
  const moves = added.map(({ from, value }) => `${from} to ${value}`).join(', ');
  const cautions = [
    estimator.conversations.length > 0 &&
      `It would have matched ${count(to.size, 'dispatch', 'dispatches')}${logged.size < to.size ? `, and the cost of ${number(to.size - logged.size)} is unknown` : ''}.`,
    policy.holdout === 0 && 'The holdout then counts for your other rules and the window too.',
    logged.size > 0 &&
      "Their work is not checked, and an agent whose own file names a model stays on it, which a log doesn't show.",
  ];
  return {
    summary: `Move workers that name no model down a rung (${moves}), with ${percent(holdout).replace('.0', '')} held out.`,
    caution: cautions.filter(Boolean).join(' ') || undefined,
    gain: isUnknown ? null : estimator.gainOf(settings),
    change: { edits: (text) => moveInherited(text, hosts), settings },
  };
}

/** A rung's tries under every rule count together, since it is dropped for all of them. */
function rung({ ledger, prices, scope, situation }: PolicyCase): Draft {
  const { policy } = situation.policy;
  const hasRouted = ledger.get("SELECT 1 FROM dispatches WHERE action = 'atMost' AND mode = 'enforce'");
  const tried = (hasRouted ? buildSavings(ledger, prices, scope).rules : []).flatMap(({ rungs }) =>
    rungs.flatMap(({ rung: name, passed, meanUsd, avoidsUsd }) => {
      const worker = policy.ladder.find((each) => each === name) ?? workerFor(policy, name);
      if (!worker || worker === policy.ladder.at(-1) || avoidsUsd === null) return [];
      // At worst, the rung passes as much as its interval allows.
      const atBest = passed.count > 0 ? (avoidsUsd * passed.high) / passed.share : avoidsUsd;
      return [{ worker, passed, low: passed.of * (meanUsd - atBest), high: passed.of * (meanUsd - avoidsUsd) }];
    }),
  );
  const [worst] = groupBy(tried, ({ worker }) => worker)
    .map((group) => ({
      worker: group[0].worker,
      tries: sum(group, ({ passed }) => passed.of),
      passes: sum(group, ({ passed }) => passed.count),
      gain: { low: sum(group, ({ low }) => low), high: sum(group, ({ high }) => high) },
    }))
    .filter(({ gain }) => gain.high > 0)
    .sort((a, b) => b.gain.low - a.gain.low);
  if (!worst)
    return tried.length > 0
      ? { summary: 'No rung is below break-even.', gain: NO_GAIN }
      : { summary: 'Too little work has been sent down the ladder to judge a rung.', gain: null };
  const { worker, tries, passes, gain } = worst;
  return {
    summary: `Drop ${worker} from the ladder.`,
    caution: `It passed ${number(passes)} of ${count(tries, 'try', 'tries')}, which cost ${dollars(gain.high)} more than they avoided.`,
    gain,
    change: { edits: (text) => dropRung(text, worker) },
  };
}

export function policyProposals(policyCase: PolicyCase): Proposal[] {
  return [
    { lever: 'inherited', host: null, ...inherited(policyCase) },
    { lever: 'rung', host: null, ...rung(policyCase) },
  ];
}
