// The one writer of dispatches and attempts, beside the importer and `prune`, in the order of a dispatch's life.
// Each function is one transaction, and joins the caller's if there is one.

import { WaybillError } from '../core/errors.js';
import type { Spend } from '../core/policy/facts.js';
import { type LimitReached, limitReached } from '../core/policy/limits.js';
import type { Policy } from '../core/policy/policy.js';
import type { ModelResponse } from '../core/usage.js';
import type { Judgement } from '../core/verdict/judge.js';
import type { DispatchVerdict, Next, Verdict } from '../core/vocabulary.js';
import type { AttemptRow } from '../ledger/attempts.js';
import type { DispatchRow, NewDispatch } from '../ledger/dispatches.js';
import { dispatchNamed } from '../ledger/find-dispatches.js';
import type { Ledger } from '../ledger/ledger.js';
import { recordResponses } from '../ledger/responses.js';
import { newId } from '../ledger/table.js';
import { attempts, dispatches, recordDispatch, recordGap } from '../ledger/writable.js';
import { isAlive } from '../system/alive.js';
import { disown, forEachOrphan, own } from './owners.js';

/** How long a slot is held if no worker starts: the host or the user may refuse a dispatch that the gate passed. */
const START_WINDOW_MS = 60_000;
/** How long a started worker holds its slot when no ending is ever seen and its process lives on. */
const LEASE_MS = 2 * 3_600_000;

// Open

/**
 * Records a dispatch, and returns its id. One that is `running` and not yet `gated` belongs to this process, and is
 * abandoned if that dies before `handOver` or `finishDispatch`.
 */
export function openDispatch(ledger: Ledger, row: NewDispatch, prompt: string | null): string {
  const id = row.id ?? newId('d');
  if (row.verdict === 'running' && !row.gated) own(ledger, { dispatchId: id, attemptId: null });
  return recordDispatch(ledger, { ...row, id }, prompt);
}

/** Records what the gate made of a dispatch, whether or not it was opened before. */
export function recordRuling(ledger: Ledger, row: NewDispatch & { id: string }, prompt: string | null): void {
  ledger.transaction(() => {
    if (dispatches.get(ledger, row.id)) dispatches.update(ledger, row.id, row);
    else openDispatch(ledger, row, prompt);
  });
}

/** The dispatch no longer ends with this process: a host or a runner has it now. */
export function handOver(ledger: Ledger, dispatchId: string): void {
  disown(ledger, { dispatchId, attemptId: null });
}

/** Removes a row that turned out to stand for another dispatch: one that a call continues, or an import's early copy. */
export function discardDispatch(ledger: Ledger, dispatchId: string): void {
  ledger.run('DELETE FROM dispatches WHERE id = ?', dispatchId);
}

type DispatchState = 'id' | 'verdict' | 'next' | 'reason' | 'endedAt' | 'resolvedAt' | 'resolution';

/** Changes what is known of a dispatch, and never its state. */
export function amendDispatch(ledger: Ledger, id: string, facts: Partial<Omit<DispatchRow, DispatchState>>): void {
  dispatches.update(ledger, id, facts);
}

/** Notes, once, something that Waybill could not know or do. */
export const addGap = recordGap;

// Begin

/** What a worker that is about to start is held to. */
export interface Demand {
  limits: Policy['limits'];
  spend: Spend;
  depth?: number;
  /** False tests the budgets and the depth alone. */
  needsSlot: boolean;
  /** Slots that don't count, because their workers wait for this one. */
  lent?: number;
}

/** The limits that stop work. In observe mode there are none. */
export function enforcedLimits({ mode, limits }: Policy): Policy['limits'] {
  return mode === 'enforce' ? limits : {};
}

/** The limit that keeps one more worker from starting. Call it in the transaction that begins the attempt. */
export function limitOnStart(ledger: Ledger, demand: Demand): LimitReached | null {
  const { limits, spend, depth, needsSlot, lent = 0 } = demand;
  if (!needsSlot || !limits.parallel) return limitReached(limits, { ...spend, depth });
  sweep(ledger);
  return limitReached(limits, { ...spend, depth, running: slotHolders(ledger).length - lent });
}

/** The process of each worker that counts against `limits.parallel` now. Null where it is not known. */
export function slotHolders(ledger: Ledger): Pick<AttemptRow, 'hostPid'>[] {
  return ledger.all('SELECT hostPid FROM attempts WHERE slotUntil > ?', Date.now());
}

type AttemptState = 'id' | 'endedAt' | 'slotUntil' | 'verdict' | 'next' | 'falseDone' | 'judgement';
type AttemptFacts = Partial<Omit<AttemptRow, AttemptState>>;
export type NewAttempt = AttemptFacts & Pick<AttemptRow, 'dispatchId' | 'reason'>;

/**
 * Records an attempt that `limitOnStart` has passed, or that no limit can stop any more, and takes its slot.
 * With neither `workerStarted` nor `hostPid`, a host has yet to start it, and the slot soon lapses unless it does.
 */
export function beginAttempt(ledger: Ledger, attempt: NewAttempt): number {
  const held = attempt.workerStarted || attempt.hostPid ? LEASE_MS : START_WINDOW_MS;
  return attempts.insert(ledger, { startedAt: Date.now(), ...attempt, slotUntil: Date.now() + held });
}

/** Gives the worker of an attempt another turn: a send-back, which runs at once, or a resume, which its host starts. */
export function beginNextTurn(
  ledger: Ledger,
  { dispatchId, worker, agentId, modelChosen, effortChosen, items, place, callId, hostPid }: AttemptRow,
  turn: { reason: 'send-back' } | { reason: 'resume'; callId: string | null },
): number {
  const same = { dispatchId, worker, agentId, modelChosen, effortChosen, items, place };
  if (turn.reason === 'send-back')
    return beginAttempt(ledger, { ...same, ...turn, callId, hostPid, workerStarted: true });
  return ledger.transaction(() => {
    reopenDispatch(ledger, dispatchId);
    return beginAttempt(ledger, { ...same, ...turn });
  });
}

/** Records a worker that is first seen as it ends. It holds no slot. */
export function adoptAttempt(ledger: Ledger, attempt: NewAttempt): AttemptRow {
  return attempts.get(ledger, attempts.insert(ledger, { startedAt: Date.now(), ...attempt })) as AttemptRow;
}

/** A host has started the worker of an open attempt. `hostPid` is the process whose death ends it. */
export function markStarted(
  ledger: Ledger,
  attemptId: number,
  seen: Pick<AttemptRow, 'hostPid'> & Pick<AttemptFacts, 'agentId' | 'modelRan'>,
): void {
  ledger.transaction(() => {
    const attempt = attempts.get(ledger, attemptId);
    if (attempt?.endedAt !== null) return;
    attempts.update(ledger, attemptId, { ...seen, workerStarted: true, slotUntil: Date.now() + LEASE_MS });
    noteWhatRan(ledger, attempt, seen);
  });
}

/** Changes what is known of an attempt, such as that the controller has been `told`, and never its state. */
export function amendAttempt(ledger: Ledger, attemptId: number, facts: AttemptFacts): void {
  attempts.update(ledger, attemptId, facts);
}

/** Takes back an attempt that the gate admitted and the host must not start, and denies its dispatch. */
export function withdrawAttempt(ledger: Ledger, { id, dispatchId }: AttemptRow, reason: string): void {
  ledger.transaction(() => {
    ledger.run('DELETE FROM attempts WHERE id = ?', id);
    const denied = { verdict: 'denied', next: 'none', modelChosen: null } as const;
    dispatches.update(ledger, dispatchId, { ...denied, reason, endedAt: Date.now() });
  });
}

/** Removes an attempt that no worker began, as if it had never been asked for. */
export function discardAttempt(ledger: Ledger, attemptId: number): void {
  ledger.run('DELETE FROM attempts WHERE id = ?', attemptId);
}

// End

/** Runs a hook's check of an attempt. If this process dies meanwhile, the attempt is abandoned, but `awaitsVerdict`. */
export async function whileChecking<T>(ledger: Ledger, attempt: AttemptRow, check: () => Promise<T>): Promise<T> {
  const owned = { dispatchId: attempt.dispatchId, attemptId: attempt.id };
  own(ledger, owned);
  try {
    return await check();
  } finally {
    disown(ledger, owned);
  }
}

/** It is open, or only its check was killed: the host may yet deliver its result, which is then judged. */
export function awaitsVerdict({ endedAt, verdict, next }: AttemptRow): boolean {
  return endedAt === null || (verdict === 'abandoned' && next === null);
}

export type Settlement = AttemptFacts & {
  next: Next;
  /** Null when usage is unknown, or recorded already. */
  responses: readonly ModelResponse[] | null;
} & ({ judgement: Judgement } | { verdict: Verdict | 'abandoned' });

/** Ends an attempt and frees its slot. Endings race, so only the first call counts: any other returns false. */
export function endAttempt(ledger: Ledger, attemptId: number, { responses, ...outcome }: Settlement): boolean {
  return ledger.transaction(() => {
    const attempt = attempts.get(ledger, attemptId);
    if (!attempt || !awaitsVerdict(attempt)) return false;
    if (responses) recordResponses(ledger, responses, { dispatchId: attempt.dispatchId, attemptId });
    const judged = 'judgement' in outcome ? columnsOf(outcome.judgement) : {};
    attempts.update(ledger, attemptId, { ...outcome, ...judged, endedAt: Date.now(), slotUntil: null });
    noteWhatRan(ledger, attempt, outcome);
    return true;
  });
}

/** Replaces the verdict of an attempt that has ended. The controller has not been told of the new one. */
export function rejudgeAttempt(ledger: Ledger, attemptId: number, judgement: Judgement, next: Next): void {
  attempts.update(ledger, attemptId, { ...columnsOf(judgement), next, told: false });
}

function columnsOf(judgement: Judgement): Partial<AttemptRow> {
  return { judgement, verdict: judgement.verdict, falseDone: judgement.falseDone };
}

/** A dispatch shows what it began on. A later chunk may have begun on a fallback. */
function noteWhatRan(ledger: Ledger, attempt: AttemptRow, { modelRan, effortRan }: AttemptFacts): void {
  const { dispatchId, reason, chunk } = attempt;
  if (reason !== 'first' || !modelRan || ((chunk ?? 1) > 1 && dispatches.get(ledger, dispatchId)?.modelRan)) return;
  dispatches.update(ledger, dispatchId, { modelRan, effortRan });
}

// Finish and reopen

export interface Finish {
  verdict: DispatchVerdict;
  reason: string;
  next: Next;
}

/** Gives a dispatch its verdict. It runs on through a send-back, and one that was denied stays so, even if it ran. */
export function finishDispatch(ledger: Ledger, id: string, { verdict, reason, next }: Finish): void {
  ledger.transaction(() => {
    if (dispatches.get(ledger, id)?.verdict === 'denied') return;
    const state =
      next === 'send-back' ? { verdict: 'running' as const, endedAt: null } : { verdict, endedAt: Date.now() };
    const waitsAgain = next === 'person' ? { resolvedAt: null, resolution: null } : {};
    dispatches.update(ledger, id, { ...state, ...waitsAgain, next, reason });
  });
  handOver(ledger, id);
}

/** A dispatch that had ended runs again. */
export function reopenDispatch(ledger: Ledger, id: string): void {
  const unresolved = { resolvedAt: null, resolution: null };
  dispatches.update(ledger, id, { verdict: 'running', next: null, reason: null, endedAt: null, ...unresolved });
}

/** Closes a dispatch that waits for a person. Its verdict stays what the evidence said. */
export function resolveDispatch(ledger: Ledger, id: string, note: string | null): DispatchRow {
  return ledger.transaction(() => {
    const row = dispatchNamed(ledger, id);
    if (row.next !== 'person' || row.resolvedAt !== null) {
      const state = row.resolvedAt === null ? 'does not wait for a person' : 'is resolved already';
      throw new WaybillError(`dispatch ${row.id} ${state}`, { hint: '`waybill log --waiting` lists those that wait.' });
    }
    const changes = { next: 'none', resolvedAt: Date.now(), resolution: note } as const;
    dispatches.update(ledger, row.id, changes);
    return { ...row, ...changes };
  });
}

// Abandon and sweep

/** Gives up an attempt that is still open, and its dispatch with it. */
export function abandon(ledger: Ledger, attempt: Pick<AttemptRow, 'id' | 'dispatchId'>, reason: string): void {
  ledger.transaction(() => {
    if (attempts.get(ledger, attempt.id)?.endedAt !== null) return;
    attempts.update(ledger, attempt.id, { verdict: 'abandoned', next: 'none', endedAt: Date.now(), slotUntil: null });
    finishDispatch(ledger, attempt.dispatchId, { verdict: 'abandoned', next: 'none', reason });
  });
}

/** Gives up the open attempts of a dispatch, and the dispatch itself if it still runs. */
export function abandonDispatch(ledger: Ledger, id: string, reason: string): void {
  ledger.transaction(() => {
    for (const attempt of attempts.where(ledger, 'dispatchId = ? AND endedAt IS NULL', id))
      abandon(ledger, attempt, reason);
    if (dispatches.get(ledger, id)?.verdict === 'running')
      finishDispatch(ledger, id, { verdict: 'abandoned', next: 'none', reason });
  });
}

/** Abandons the work of processes that were killed, which fire no event. */
export function sweep(ledger: Ledger): void {
  forEachOrphan(ledger, ({ dispatchId, attemptId }) =>
    ledger.transaction(() => {
      if (attemptId === null) return abandonDispatch(ledger, dispatchId, 'its process was killed');
      if (attempts.get(ledger, attemptId)?.endedAt !== null) return;
      abandon(ledger, { id: attemptId, dispatchId }, 'its hook was ended during the check');
      attempts.update(ledger, attemptId, { next: null });
    }),
  );
  for (const attempt of attempts.where(ledger, 'slotUntil IS NOT NULL AND hostPid IS NOT NULL')) {
    if (isAlive(attempt.hostPid as number)) continue;
    const byHost = dispatches.get(ledger, attempt.dispatchId)?.source === 'hook';
    abandon(ledger, attempt, `its ${byHost ? 'host' : 'runner'} was killed`);
  }
}
