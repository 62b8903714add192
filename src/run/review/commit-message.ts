import { wrapAnsi } from 'fast-wrap-ansi';
import { clip, count, listSome, number, oneLine } from '../../core/text.js';
import { frozenOf } from '../../dispatch/same-work.js';
import { attemptsOf } from '../../ledger/attempts.js';
import type { Ledger } from '../../ledger/ledger.js';
import type { Kept } from './kept.js';

export const DISPATCH_TRAILER = 'Waybill-Dispatch';
const WIDTH = 72;

/** The step, and Waybill's own evidence. Nothing that a worker said is in it. */
export function commitMessage(
  ledger: Ledger,
  kept: Kept,
  { isStart, left }: { isStart: boolean; left: readonly string[] },
): string {
  const { dispatchId, run, row, verdict, why, violations, files } = kept;
  const frozen = frozenOf(ledger, dispatchId);
  const step = oneLine(frozen?.contract.step ?? `Apply dispatch ${dispatchId}`).replace(/\.$/, '');
  const subject = clip(step.split(/(?<=[a-z`)]{2})\. (?=[A-Z])/)[0] ?? step, WIDTH);
  const outcome = row ? null : run.outcome;
  const rows = row ? [row] : attemptsOf(ledger, dispatchId);
  const workers = new Set(rows.map(({ worker, modelRan }) => (modelRan ? `${worker} (${modelRan})` : `${worker}`)));
  const command = (label: string, key: 'check' | 'guard' | 'finalGuard'): string | undefined => {
    const text = (frozen?.contract as Record<string, string | undefined> | undefined)?.[key];
    return text && `${label}: ${text}${key in (frozen?.skipped ?? {}) ? ' (not run)' : ''}`;
  };
  const { accepted = 0, items = 0 } = outcome?.counts ?? {};
  const evidence = [
    `Verdict: ${verdict ?? 'unknown'}${why ? `: ${why}` : ''}`,
    items > 0 && `Items: ${number(accepted)} of ${number(items)} accepted`,
    command('Check', 'check'),
    command('Guard', 'guard'),
    command('Final guard', 'finalGuard'),
    `Workers: ${[...workers].join(', ')}, in ${count(rows.length, 'attempt')}`,
  ];
  const doubts = [
    outcome?.rejudged &&
      `The contract was corrected after the work, whose first verdict was ${outcome.rejudged.first}.`,
    outcome?.weakCheck && `The check is weak: it still passes with ${outcome.weakCheck} reverted.`,
    violations.length > 0 && `The patch changes what its contract forbade: ${listSome(violations, 5)}.`,
    left.length > 0 && `This is ${number(files.length - left.length)} of the patch's ${number(files.length)} files.`,
    !isStart && 'The checks ran on a tree that differs from the parent of this commit.',
    (left.length > 0 || !isStart) && 'This commit was not verified on its own.',
  ];
  const lines = (texts: unknown[]): string[] => texts.flatMap((text) => (text ? clip(oneLine(`${text}`), 2000) : []));
  const paragraphs = [
    subject,
    subject !== step && wrapAnsi(clip(`${step}.`, 2000), WIDTH),
    lines(evidence).join('\n'),
    wrapAnsi(lines(doubts).join(' '), WIDTH),
    `${DISPATCH_TRAILER}: ${dispatchId}`,
  ];
  return `${paragraphs.filter(Boolean).join('\n\n')}\n`;
}
