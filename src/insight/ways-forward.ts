// What a person can do next about a dispatch, for the terminal and the dashboard alike.
import { existsSync } from 'node:fs';
import { count, number } from '../core/text.js';
import type { Dispatch } from '../dispatch/describe.js';
import type { Ledger } from '../ledger/ledger.js';
import { isRunning, type RunOutcome, runs } from '../run/state.js';
import { undoRecordsOf } from '../tree/change.js';

export interface Way {
  command: string;
  does: string;
}

export interface WaysForward {
  /** What is not applied, in a sentence. */
  unapplied: string | null;
  ways: Way[];
}

function workOf({ counts, changedFiles, left, patch }: RunOutcome): string {
  if (!patch) return 'It stopped with work in hand, which is not applied.';
  if (left)
    return `${number(left.length)} of ${count(changedFiles, 'file')} ${left.length === 1 ? 'is' : 'are'} not applied.`;
  const files = count(changedFiles, 'file');
  if (counts.accepted === 0) return `Its patch (${files}) is not applied.`;
  return `${number(counts.accepted)} of ${count(counts.items, 'item')} accepted (${files}), and not applied.`;
}

function applying({ verdict }: Dispatch, outcome: RunOutcome | null): string {
  if (!outcome?.patch) return 'Apply the last attempt as it is, unaccepted';
  if (outcome.left) return 'Apply the files that are left';
  if (verdict === 'accepted') return 'Apply the patch';
  return outcome.counts.accepted > 0
    ? `Apply the ${count(outcome.counts.accepted, 'accepted item')}`
    : 'Apply the patch as it is, unaccepted';
}

/** Only commands that have something to work on. */
export function waysForward(ledger: Ledger, dispatch: Dispatch): WaysForward {
  const { id, next, attempts, unapplied } = dispatch;
  const run = runs.get(ledger, id);
  if (run && isRunning(run)) return { unapplied: null, ways: [] };
  const outcome = run?.outcome ?? null;
  const patch = outcome?.patch ?? attempts.findLast((attempt) => attempt.patch && attempt.chunk === null)?.patch;
  const isKept = Boolean(run && patch && existsSync(patch));
  const waits = next === 'person';
  const offered: [isOpen: boolean | undefined, args: string, does: string][] = [
    [isKept, `diff ${id}`, 'Read the patch'],
    [isKept && !outcome?.applied, `apply ${id}`, applying(dispatch, outcome)],
    [run?.resumable, `run --resume ${id}`, "Go on from where it stopped (in the project's folder)"],
    [undoRecordsOf(ledger.home, id).length > 0, `undo ${id}`, 'Take back what it changed in your files'],
    [waits, `resolve ${id}`, 'Close it, so that the same work may be sent again'],
    [unapplied && !waits, `resolve ${id} --dismiss`, 'Leave it unapplied, and stop listing it'],
  ];
  const conflict = outcome?.conflict ? ` The last try to apply it failed: ${outcome.conflict}.` : '';
  return {
    unapplied: unapplied ? (outcome ? workOf(outcome) : 'It was killed with work in hand.') + conflict : null,
    ways: offered.flatMap(([isOpen, args, does]) => (isOpen ? [{ command: `waybill ${args}`, does }] : [])),
  };
}
