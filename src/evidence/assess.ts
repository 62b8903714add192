// From a worker's turn to its judgement. Every path to a verdict goes through here.
import { type CheckRun, type Evidence, passed } from '../core/verdict/evidence.js';
import { type Judgement, judge } from '../core/verdict/judge.js';
import type { CheckOptions } from './check.js';
import { checkCitations } from './citations.js';
import type { Frozen } from './freeze.js';
import { againstBaseline, guardNotes } from './guard.js';
import { type Inspected, inspectWork } from './inspect.js';
import type { Work } from './read-work.js';
import { byTheRunners, mayRunFewerTests } from './read-work.js';

/** What a worker was given, and what it came back with. */
export type Turn = Omit<Evidence, 'inspection' | 'citations'>;

/** The tree that the work is in, and what only the caller knows of it. */
export interface Setting extends Omit<Work, 'answer' | 'toolLog' | 'items'> {
  /** The items to check, where they are not those that the worker was given. */
  checked?: readonly string[];
  /** What a check reads as the answer, where that is not this turn's. */
  checkedAnswer?: string;
  /** Has the answer's citations checked too, from this folder. */
  citedFrom?: string;
  /** Runs a guard on the state before the work. It is asked only of a `finalGuard` that is red. */
  tryBefore?(command: string): Promise<CheckRun>;
  /** Adds to the inspection after the checks have run, and before it is judged. Returns further alarms. */
  amend?(inspection: Inspected): Promise<string[]>;
}

export interface Assessment {
  judgement: Judgement;
  inspection: Inspected;
  /** The judgement if other work in the same tree were still unfinished. */
  withSiblings(): Judgement;
}

/**
 * Judges a turn that has no contract, by its answer and its citations. Nothing is run, and a bundle that imports only
 * this function holds none of the code that runs checks.
 */
export function assessAnswer(turn: Omit<Turn, 'items'>, { root, cwd }: { root: string; cwd: string }): Judgement {
  const citations = checkCitations(turn.answer, { root, cwd, toolLog: turn.toolLog });
  return judge({ ...turn, items: [], inspection: null, citations });
}

/** Reads what changed, runs the check and the guard, and judges the turn on that. */
export async function assessWork(
  frozen: Frozen,
  turn: Turn,
  { checked = turn.items, checkedAnswer = turn.answer, citedFrom, tryBefore, amend, ...place }: Setting,
  options: CheckOptions,
): Promise<Assessment> {
  const { answer, toolLog } = turn;
  const inspection = await inspectWork(frozen, { ...place, toolLog, answer: checkedAnswer, items: checked }, options);
  const alarms = [...(turn.alarms ?? []), ...((await amend?.(inspection)) ?? [])];
  await excuseOldFailures(frozen, inspection, tryBefore);
  inspection.weakened.push(...byTheRunners(frozen, inspection));
  const citations = citedFrom ? checkCitations(answer, { root: place.root, cwd: citedFrom, toolLog }) : undefined;
  const evidence = { ...turn, inspection, citations, alarms };
  return {
    judgement: judge(evidence),
    inspection,
    withSiblings: () => judge({ ...evidence, inspection: { ...inspection, siblingWriting: true } }),
  };
}

/** Holds each guard to what it reported before the work. */
async function excuseOldFailures(
  frozen: Frozen,
  inspection: Inspected,
  tryBefore: Setting['tryBefore'],
): Promise<void> {
  const { guard, finalGuard, testsBefore, files } = inspection;
  const terms = { files, mayShrink: mayRunFewerTests(frozen, inspection) };
  const weighed = guard && againstBaseline(guard, testsBefore.guard, terms);
  if (weighed) Object.assign(inspection, { guard: weighed, guardWasRed: false });

  const before = finalGuard?.failures.length && !finalGuard.error ? await tryBefore?.(finalGuard.command) : undefined;
  if (finalGuard && before && !passed(before)) {
    inspection.finalGuard = againstBaseline(finalGuard, before.tests, terms) ?? undefined;
    const why = before.error ? `could not be tried before the work: ${before.error}` : 'was red before the work too';
    if (!inspection.finalGuard) inspection.doubts.push(`the finalGuard \`${finalGuard.command}\` fails, and ${why}`);
  }
  inspection.notes.push(...new Set([...guardNotes(inspection.guard), ...guardNotes(inspection.finalGuard)]));
}
