import type { Proportion } from '../../core/statistics/proportion.js';
import { LEAST_HELD_OUT } from '../../core/statistics/saving.js';
import { count, dollars, number } from '../../core/text.js';
import type { RedoFigures } from '../redos/list.js';
import type { ArmFigures, TaskEnding } from './arms.js';
import type { Rung } from './rungs.js';
import type { RuleSaving } from './savings.js';

// The terminal and the dashboard say the same sentences.

export const HOW_TO_MEASURE =
  'To measure a saving, put `holdout: 0.2` in the policy and run `waybill trust`. A random fifth of what a rule would send down then stays where it was, and about 150 dispatches give a first figure.';
export const NOTHING_ROUTED =
  'No rule has sent a dispatch to a cheaper model or a lower effort, so routing has no saving to measure. `waybill init` sets up the gate.';

const TOO_MANY = 100_000;
const dispatchCount = (amount: number): string => count(amount, 'more dispatch', 'more dispatches');

export function wholePercent(share: number): string {
  return `${number(Math.round(share * 100) || 0)}%`;
}

/** `82% (75 to 88)`. */
export function withInterval(of: Proportion | null): string {
  return of ? `${wholePercent(of.share)} (${Math.round(of.low * 100)} to ${Math.round(of.high * 100)})` : 'unknown';
}

export function outcomeName(outcome: TaskEnding, { basis }: RuleSaving): string {
  if (outcome === 'not accepted') return `not ${basis}`;
  return outcome === 'first time' || outcome === 'after send-back' ? `${basis} ${outcome}` : outcome;
}

/** What sets this comparison apart from others of the same rule. */
export function settingOf({ source, basis, holdoutShare }: RuleSaving): string {
  const held = holdoutShare === null ? [] : [`${Number((holdoutShare * 100).toFixed(1))}% held out`];
  return [source === 'run' ? 'waybill run' : 'hook', basis === 'accepted' ? 'checked' : 'no check', ...held].join(', ');
}

export function conclusionOf(rule: RuleSaving): string {
  const { verdict, saving, moreNeeded, holdout, basis } = rule;
  const unit = basis === 'accepted' ? 'accepted dispatch' : 'whole delivery';
  if (!holdout) return 'With no holdout there is nothing to compare with, so no saving is given.';
  if (rule.tooManyLeftOut) {
    return 'Over a tenth of an arm is open or has no known cost, and those may be the dear ones. `waybill report --full` names what is unpriced.';
  }
  const held = holdout.dispatches - holdout.open - holdout.unpriced;
  if (held < LEAST_HELD_OUT) {
    return `A figure needs ${LEAST_HELD_OUT} held-out dispatches, and there ${held === 1 ? 'is' : 'are'} ${held}. That takes about ${dispatchCount(moreNeeded ?? 0)}.`;
  }
  const wait =
    moreNeeded === null || moreNeeded > TOO_MANY
      ? 'The arms are so close that no likely number of dispatches would part them.'
      : `If that holds, a verdict takes about ${dispatchCount(moreNeeded)}.`;
  if (!saving) {
    const tooFew = [rule.routed, holdout].some((arm) => (arm.accepted?.count ?? 0) < 2);
    return tooFew
      ? `A figure needs two ${basis} dispatches in each arm.`
      : "The holdout's costs vary too much to bound the saving yet.";
  }
  const { estimate, low, high } = saving;
  if (verdict === 'costs more') {
    return `Routing costs ${wholePercent(-estimate)} more per ${unit} (95% interval ${wholePercent(-high)} to ${wholePercent(-low)}). Raise the rule's \`atMost\`, or remove it.`;
  }
  const figure = `${wholePercent(estimate)} per ${unit} (95% interval ${wholePercent(low)} to ${wholePercent(high)}).`;
  return verdict === 'saves' ? `Routing saves ${figure}` : `The saving so far is ${figure} ${wait}`;
}

/** A worker that has no model is often named for its effort. */
function nameOf({ rung, effort }: Pick<Rung, 'rung' | 'effort'>): string | null {
  if (effort === null) return rung;
  return rung === null || rung === effort ? `${effort} effort` : `${rung}, ${effort} effort`;
}

/** What should temper the conclusion, or be acted on. */
export function cautionsOf({ basis, routed, holdout, rungs, excessRedone }: RuleSaving): string[] {
  const leftOut = (pick: (arm: ArmFigures) => number): number => pick(routed) + (holdout ? pick(holdout) : 0);
  const [open, unpriced] = [leftOut((arm) => arm.open), leftOut((arm) => arm.unpriced)];
  const parts = [open > 0 && `${number(open)} open`, unpriced > 0 && `${number(unpriced)} of unknown cost`].filter(
    Boolean,
  );
  const uncharged = leftOut((arm) => arm.unchargedEscalations);
  const points = (share: number): number => Math.round(share * 100) || 0;
  return [
    ...rungs.map(
      (rung) =>
        rung.belowBreakEven &&
        `${nameOf(rung) ?? 'A rung'} looks below break-even: a try costs ${dollars(rung.meanUsd)} and avoids about ${dollars(rung.avoidsUsd)} of dearer work.`,
    ),
    routed.accepted &&
      holdout?.accepted &&
      routed.accepted.high < holdout.accepted.low &&
      `Routed work is ${basis} less often: ${wholePercent(routed.accepted.share)} against ${wholePercent(holdout.accepted.share)}.`,
    basis === 'delivered' &&
      'With no check this is cost per whole delivery, which says nothing of whether the answers were right.',
    excessRedone &&
      leftOut((arm) => arm.redone?.count ?? 0) > 0 &&
      `Excess of silent redos over the holdout: ${points(excessRedone.estimate)} points (${points(excessRedone.low)} to ${points(excessRedone.high)}).`,
    uncharged > 0 &&
      `The controller's turns on ${count(uncharged, 'escalation')} are in no log that was read, so they are not charged.`,
    parts.length > 0 && `Left out of the costs: ${parts.join(' and ')}.`,
  ].filter((caution) => typeof caution === 'string');
}

function turnsPerAccepted({ escalationTurnsUsd, costUsd, costPerAcceptedUsd }: ArmFigures): number | null {
  return costPerAcceptedUsd === null || !costUsd ? null : ((escalationTurnsUsd ?? 0) / costUsd) * costPerAcceptedUsd;
}

/** A label, then a cell for each arm. */
export function armRows(rule: RuleSaving): string[][] {
  const arms = rule.holdout ? [rule.routed, rule.holdout] : [rule.routed];
  const row = (label: string, cell: (arm: ArmFigures) => string): string[] => [label, ...arms.map(cell)];
  const unit = rule.basis === 'accepted' ? 'accepted' : 'whole delivery';
  return [
    row('Dispatches', (arm) => number(arm.dispatches)),
    row(rule.basis === 'accepted' ? 'Accepted' : 'Delivered whole', (arm) => withInterval(arm.accepted)),
    row(`Cost per ${unit}`, (arm) => dollars(arm.costPerAcceptedUsd)),
    ...(arms.some((arm) => arm.escalationTurnsUsd)
      ? [row("Of that, controller's turns", (arm) => dollars(turnsPerAccepted(arm)))]
      : []),
    ...(rule.basis === 'accepted' ? [row('False "done"', (arm) => withInterval(arm.falseDone))] : []),
    row('Silently redone', (arm) => (arm.redone ? withInterval(arm.redone) : 'unobservable')),
  ];
}

export function rungRows({ rungs }: RuleSaving): string[][] {
  return rungs.map(({ passed, meanUsd, ...rung }) => [
    nameOf(rung) ?? 'not recorded',
    number(passed.of),
    withInterval(passed),
    dollars(meanUsd),
  ]);
}

export function redoSummary({ observed, found, suspected }: RedoFigures): string {
  if (observed === 0) return 'Not observed: no dispatch has a Claude Code conversation that could be read.';
  const among = `among ${count(observed, 'dispatch', 'dispatches')} whose conversation could be read`;
  return `${found === 0 ? 'None' : number(found)} found ${among}${suspected > 0 ? `, and ${number(suspected)} suspected` : ''}.`;
}
