import { count, number } from '../core/text.js';
import { formatCsv } from '../table/write.js';
import type { AuditResult } from './result.js';

export function headline({ counts }: AuditResult): string {
  const open = [
    counts.unsure > 0 && `${number(counts.unsure)} unsure`,
    counts.unresolved > 0 && `${number(counts.unresolved)} unresolved`,
  ];
  return `${[`${count(counts.findings, 'finding')} in ${count(counts.items, 'item')}`, ...open].filter(Boolean).join(', ')}.`;
}

/** What the screen may have missed, in plain sentences. */
export function describeBound({ counts, items, missedAtMost, recallAtLeast, tighter }: AuditResult): string[] {
  const unflagged = counts.items - counts.flagged;
  const unseen = unflagged - counts.sampled;
  if (unflagged === 0) return ['Every item counts as flagged, so the screen can have hidden nothing.'];
  const sampled = items.filter(({ via }) => via === 'sample');
  const found = sampled.filter(({ status }) => status === 'problem').length;
  const open = sampled.filter(({ status }) => status === 'unsure' || status === 'unresolved').length;
  const sentences = [
    counts.sampled === 0
      ? `No sample of the ${count(unflagged, 'unflagged item')} was judged, so any of them may be a problem.`
      : `A blind sample of ${number(counts.sampled)} of the ${count(unflagged, 'unflagged item')} held ${count(found, 'problem')}${
          open > 0 ? `, and ${number(open)} with no clear ruling, which the bound counts as problems` : ''
        }.`,
    unseen === 0 && 'That is all of them, so none is still hidden.',
    unseen > 0 &&
      counts.sampled > 0 &&
      `With 95% confidence, at most ${number(missedAtMost)} of the other ${number(unseen)} ${missedAtMost === 1 ? 'is a problem' : 'are problems'}.`,
    recallAtLeast && `The screen flagged at least ${Math.floor(recallAtLeast * 100)}% of all problems.`,
    tighter &&
      `A sample of ${number(tighter.sample)} would bring the bound down to about ${number(tighter.missedAtMost)}.`,
  ];
  return sentences.filter((sentence) => typeof sentence === 'string');
}

export function auditCsv({ items }: AuditResult): string {
  return formatCsv(
    ['item', 'status', 'via', 'why'],
    items.map(({ item, status, via, why }) => [item, status, via, why]),
  );
}
