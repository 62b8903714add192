import { describeCost } from '../ask/cost.js';
import { isOverClaim, isUnderClaim, type Labelled, type LabelResult } from '../consult/labels/result.js';
import type { Proportion } from '../core/statistics/proportion.js';
import { count, dollars, number, oneLine } from '../core/text.js';
import { percent } from '../insight/report/figures-text.js';
import { asText } from './document.js';
import { bullets, paragraphs, quoted } from './prose.js';
import { formatTable } from './table.js';

export function formatLabels(result: LabelResult): string {
  const { worker, model, labels, population, since, table, overClaim, underClaim, agreement, gaps, seed } = result;
  const columns = Object.keys(table.mechanical).map((title) => ({ title, align: 'right' as const }));
  const rows = Object.entries(table).map(([name, tally]) => [name, ...Object.values(tally).map(number)]);
  const section = (title: string, each: Labelled[]): string =>
    each.length === 0 ? '' : `${title}\n${each.map(formatLabelled).join('\n')}`;
  const prose = (text: string): string => asText([{ blocks: [text] }]);
  return paragraphs(
    prose(
      `${number(labels.length)} of ${count(population, 'dispatch', 'dispatches')} since ${since.slice(0, 10)}, model-labelled by ${worker}${model ? ` (${model})` : ''}, which was told no class, model or outcome.`,
    ),
    prose(`Over-claim: ${rate(overClaim, 'recorded as mechanical', 'judgment')}`),
    prose(`Under-claim: ${rate(underClaim, 'on a dear model and not recorded as mechanical', 'mechanical')}`),
    formatTable([{ title: 'recorded \\ labelled' }, ...columns], rows),
    agreement
      ? `Agreement ${percent(agreement.share)}, kappa ${agreement.kappa?.toFixed(2) ?? 'undefined'}, AC1 ${agreement.ac1.toFixed(2)}.`
      : '',
    section('Recorded as mechanical, model-labelled judgment', labels.filter(isOverClaim)),
    section('Dear, and model-labelled mechanical', labels.filter(isUnderClaim)),
    bullets('Gaps', gaps),
    `A disagreement does not say who is right. No recorded class has changed.\nCost ${describeCost(result)}. Seed ${oneLine(seed)}.`,
  );
}

function rate(proportion: Proportion | null, which: string, label: string): string {
  if (!proportion) return `unknown. No dispatch ${which} got a clear label.`;
  const { share, low, high, of } = proportion;
  return `${percent(share)} (95% interval ${percent(low)} to ${percent(high)}). Of ${number(of)} ${which}, ${number(proportion.count)} ${proportion.count === 1 ? 'was' : 'were'} labelled ${label}.`;
}

function formatLabelled({ dispatchId, description, model, costUsd, why, draft, draftFault }: Labelled): string {
  return [
    oneLine(`${dispatchId} ${description ?? ''} (${model ?? 'model unknown'}, cost ${dollars(costUsd)})`),
    why && quoted(why),
    draft && `A drafted contract, never run:\n${quoted(draft)}`,
    draftFault && `${draft ? 'It does not hold yet' : 'No contract was drafted'}: ${oneLine(draftFault)}`,
  ]
    .filter(Boolean)
    .join('\n')
    .replaceAll('\n', '\n  ');
}
