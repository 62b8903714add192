// A run's result, as data and as a short text.

import { clip, count, dollars, listSome, number, oneLine, shellQuote } from '../core/text.js';
import type { Context } from '../dispatch/context.js';
import { type AttemptSummary, type Dispatch, describeDispatch } from '../dispatch/describe.js';
import { type DispatchRow, dispatches } from '../ledger/dispatches.js';
import { loadPrices } from '../ledger/prices/prices.js';
import { type RunOutcome, runs, type Sample } from './state.js';

const MOST_CHARACTERS = 2000;
const SHOWN = { unresolved: 10, attempts: 4, questions: 3, notes: 2 };
/** The widths at which quoted text is tried, until the digest fits. */
const WIDTHS = [240, 160, 110, 80, 60, 40, 24];

type Shorten = (text: string, share?: number) => string;

export interface RunResult extends Dispatch {
  /** Null when no worker was started. */
  run: RunOutcome | null;
}

export function resultOf({ ledger }: Pick<Context, 'ledger'>, id: string): RunResult {
  const dispatch = describeDispatch(ledger, loadPrices(ledger.home), dispatches.get(ledger, id) as DispatchRow);
  return { ...dispatch, run: runs.get(ledger, id)?.outcome ?? null };
}

/** How a model resumes this run and reads it. A person uses the command line. */
interface Calls {
  resume?: string;
  diff?: string;
  log?: string;
}

/** A run in under 2,000 characters, for a person or a controller: what stands, what does not, and where the rest is. */
export function digestOf(result: RunResult, calls: Calls = {}): string {
  const at = (width: number): string =>
    linesOf(result, calls, (text, share = 1) => clip(oneLine(text), Math.round(width * share)))
      .filter(Boolean)
      .join('\n');
  return WIDTHS.map(at).find(({ length }) => length < MOST_CHARACTERS) ?? clip(at(16), MOST_CHARACTERS - 1);
}

function linesOf(result: RunResult, calls: Calls, short: Shorten): (string | false | null)[] {
  const { id, verdict, why, run, rule, next } = result;
  // A denial's text is the policy's own, and may be a template of several lines.
  if (!run) return [`Dispatch ${id}: ${verdict}${rule ? ` by rule ${rule}` : ''}`, clip(why?.trim() ?? '', 1800)];
  const { weakCheck, questions, notes, resumable, strays = [] } = run;
  const edited = run.patch !== null || (resumable && result.attempts.some(({ patch }) => patch));
  // A model that could correct its contract could weaken it too.
  const mayBeMisjudged =
    !calls.log && verdict !== 'accepted' && !resumable && !run.applied && result.attempts.some(({ patch }) => patch);
  const hidden = questions.length - SHOWN.questions;
  return [
    `Dispatch ${id}: ${verdict}. ${sentence(short(why ?? '', 4))}`,
    run.sample ? sampleLine(run.sample, run.counts) : itemsLine(run),
    ...attemptLines(result.attempts, short),
    `Cost: ${dollars(result.costUsd)}${result.costUsd === null ? '' : ' (API-equivalent)'}`,
    ...unresolvedLines(result, run, short),
    run.failure !== undefined && `Detail: ${short(run.failure, 1.5)}`,
    ...questions.slice(0, SHOWN.questions).map((question) => `Question: ${short(question, 1.5)}`),
    hidden > 0 && `${count(hidden, 'more question')} in the log.`,
    ...notes.slice(0, SHOWN.notes).map((note) => `Note: ${short(note)}`),
    strays.length > 0 && `Left out as stray: ${short(listSome(strays, 5), 1.5)}`,
    weakCheck && `Weak check: it still passes with ${short(weakCheck)} reverted, so it does not prove that change.`,
    patchLine(result, run, short),
    !edited && run.answerFile && `Answer: ${shellQuote(run.answerFile)}`,
    run.patch && !run.applied && `To read it: ${calls.diff ?? `waybill diff ${id}`}`,
    mayBeMisjudged && `If the contract is at fault, correct it, then: waybill verify CONTRACT --dispatch ${id}`,
    resumable && `To go on: ${calls.resume ?? `waybill run --resume ${id}`}`,
    next === 'person' && !resumable && `It waits for a person, who closes it with: waybill resolve ${id}`,
    `Evidence: ${calls.log ?? `waybill log ${id}`}`,
  ];
}

function sentence(text: string): string {
  return `${text.charAt(0).toUpperCase()}${text.slice(1)}${/[.?!…]$/.test(text) ? '' : '.'}`;
}

function sampleLine({ items, projectedCostUsd }: Sample, counts: RunOutcome['counts']): string {
  const cost =
    projectedCostUsd === null ? 'unknown' : `about ${dollars(projectedCostUsd)}, at the sample's cost for each item`;
  return `Sample: ${number(items)} of ${count(counts.items, 'item')}. Projected cost of all: ${cost}`;
}

function itemsLine({ counts }: RunOutcome): string | false {
  const { items, accepted, unresolved, alreadyDone, chunks } = counts;
  const parts = [
    `${number(accepted)} of ${number(items)} accepted`,
    unresolved > 0 && `${number(unresolved)} unresolved`,
    alreadyDone > 0 && `${number(alreadyDone)} more needed no work`,
    chunks > 1 && `in ${number(chunks)} chunks`,
  ];
  return items > 0 && `Items: ${parts.filter(Boolean).join(', ')}`;
}

function attemptLines(attempts: readonly AttemptSummary[], short: Shorten): string[] {
  if (attempts.length === 0) return [];
  if (attempts.length <= SHOWN.attempts && attempts.every(({ chunk }) => chunk === null)) {
    const last = attempts.at(-1);
    const lines = attempts.map((attempt, index) => {
      const { worker, reason, verdict, why } = attempt;
      return `  ${index + 1}. ${short(worker ?? '')}, ${reason}: ${verdict}${why && attempt !== last ? ` (${short(why)})` : ''}`;
    });
    return ['Attempts:', ...lines];
  }
  const byWorker = new Map<string | null, number>();
  for (const { worker } of attempts) byWorker.set(worker, (byWorker.get(worker) ?? 0) + 1);
  const workers = [...byWorker].map(([worker, made]) => `${number(made)} by ${worker}`).join(', ');
  const sentBack = attempts.filter(({ next }) => next === 'send-back').length;
  const escalations = attempts.filter(({ reason }) => reason === 'escalation').length;
  const retries = attempts.filter(({ reason }) => reason === 'retry').length;
  const more = retries > 0 ? `, ${count(retries, 'retry', 'retries')}` : '';
  return [
    `Attempts: ${short(workers, 2)}; ${count(sentBack, 'send-back')}, ${count(escalations, 'escalation')}${more}`,
  ];
}

function unresolvedLines(
  { verdict, why: cause }: RunResult,
  { unresolved: all, unresolvedFile, sample }: RunOutcome,
  short: Shorten,
): string[] {
  const unresolved = sample ? all.slice(0, sample.items - sample.passed - sample.deferred) : all;
  if (unresolved.length === 0 || verdict === 'unverified' || verdict === 'abandoned') return [];
  const shown = unresolved.slice(0, SHOWN.unresolved);
  const common = shown.length > 1 && shown.every(({ why }) => why === shown[0]?.why) ? shown[0]?.why : undefined;
  const rest = unresolved.length - shown.length;
  return [
    `Unresolved${common && common !== cause ? ` (${short(common)})` : ''}:`,
    ...shown.map(({ item, why }) => `  ${short(item)}${common || why === cause ? '' : `: ${short(why, 0.6)}`}`),
    ...(rest > 0 ? [`  and ${number(rest)} more, in ${shellQuote(unresolvedFile ?? '')}`] : []),
  ];
}

function patchLine({ id, attempts, verdict }: RunResult, run: RunOutcome, short: Shorten): string | false {
  const lines = run.lines ? `, +${number(run.lines.added)} -${number(run.lines.removed)} lines` : '';
  const files = count(run.changedFiles, 'file');
  if (run.applied) return `Applied: ${files} changed in your working tree${lines}. To take it back: waybill undo ${id}`;
  if (run.left)
    return `Applied in part, with ${count(run.left.length, 'file')} left. To apply the rest: waybill apply ${id}`;
  const { branch } = run;
  if (branch?.commit) {
    const doubt = branch.alone ? '' : ' The checks ran with your uncommitted edits, which the commit leaves out.';
    return `Committed to the new branch ${short(branch.name)} (${branch.commit.slice(0, 12)}): ${files}${lines}. Your working tree is untouched.${doubt}`;
  }
  const apply = `waybill apply ${id}${branch ? ` --branch ${shellQuote(branch.name)}` : ''}`;
  if (run.conflict && branch) return `No branch was made: ${short(run.conflict, 2)}. Remove the cause, then: ${apply}`;
  if (run.conflict)
    return `Not applied, and nothing was touched: ${short(run.conflict, 2)}. ${run.blocked ? 'Remove the cause' : 'Set those edits aside'}, then: ${apply}`;
  if (run.patch && run.sample) return `Not applied (${files}${lines}). A resume keeps this work.`;
  if (run.patch) {
    const isSifted = run.counts.accepted > 0 && !run.rejudged;
    const what = verdict === 'accepted' ? 'the patch' : isSifted ? 'the accepted items' : 'the patch as it is';
    return `Not applied. To apply ${what} (${files}${lines}): ${apply}`;
  }
  const kept = attempts.some(({ patch, chunk }) => patch && chunk === null);
  return kept && `Not applied. To apply the last attempt as it is: ${apply}`;
}
