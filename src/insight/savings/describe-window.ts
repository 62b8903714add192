import { LEAST_HELD_OUT } from '../../core/statistics/saving.js';
import { count, dollars, number } from '../../core/text.js';
import { wholePercent } from './describe.js';
import type { WindowArmFigures, WindowSaving } from './window.js';

export const WINDOW_BASIS =
  "Costs run from when a conversation first reached the window, with its workers. A compaction's own cost is an estimate. The quality of the work is not measured.";

const thousands = (tokens: number): string => `${number(tokens / 1000)}k`;
const more = (amount: number): string => count(amount, 'more conversation');

export function windowSetting({ windowTokens, formerTokens, holdoutShare }: WindowSaving): string {
  return `${thousands(windowTokens)} against ${thousands(formerTokens)}, ${Number((holdoutShare * 100).toFixed(1))}% held out`;
}

export function windowConclusion({ verdict, saving, moreNeeded, holdout, tooManyLeftOut }: WindowSaving): string {
  if (tooManyLeftOut) return 'Over a tenth of an arm has no log or no known price, and those may be the dear ones.';
  const held = holdout.conversations - holdout.unpriced;
  if (held < LEAST_HELD_OUT)
    return `A figure needs ${LEAST_HELD_OUT} held-out conversations that reached the window, and there ${held === 1 ? 'is' : 'are'} ${held}. That takes about ${more(moreNeeded ?? 0)}.`;
  if (!saving) return 'An arm is too small, or its costs vary too much, to bound the saving yet.';
  const { estimate, low, high } = saving;
  if (verdict === 'costs more')
    return `The lower window costs ${wholePercent(-estimate)} more (95% interval ${wholePercent(-high)} to ${wholePercent(-low)}). \`waybill tune --undo\` puts the former one back.`;
  const figure = `${wholePercent(estimate)} of the cost after it is reached (95% interval ${wholePercent(low)} to ${wholePercent(high)}).`;
  if (verdict === 'saves') return `The lower window saves ${figure}`;
  return `The saving so far is ${figure}${moreNeeded ? ` If that holds, a verdict takes about ${more(moreNeeded)}.` : ''}`;
}

/** A label, then a cell for each arm. */
export function windowRows({ routed, holdout }: WindowSaving): string[][] {
  const row = (label: string, cell: (arm: WindowArmFigures) => string): string[] => [
    label,
    cell(routed),
    cell(holdout),
  ];
  return [
    row('Conversations', (arm) => number(arm.conversations)),
    ...(routed.unpriced + holdout.unpriced > 0 ? [row('Of unknown cost', (arm) => number(arm.unpriced))] : []),
    row('Cost of each', (arm) => dollars(arm.costPerConversationUsd)),
    row('Requests in each', (arm) => arm.requestsPerConversation?.toFixed(1) ?? 'unknown'),
  ];
}
