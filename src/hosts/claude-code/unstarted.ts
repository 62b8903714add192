// The gate passes a call before the person or the host's own rules have had their say.
import { clip, oneLine } from '../../core/text.js';
import type { Context } from '../../dispatch/context.js';
import { abandon, amendAttempt } from '../../dispatch/lifecycle.js';
import { HELD_DISPATCHES } from '../../dispatch/subagent/conversation.js';
import type { AttemptRow } from '../../ledger/attempts.js';
import type { Ledger } from '../../ledger/ledger.js';
import { agentOfCall, logFileOf } from './agent-files.js';
import { isModCall, isWorkflowCall, type Payload } from './hook-payload.js';
import { failedCalls } from './log-tail.js';

type Unstarted = Pick<AttemptRow, 'id' | 'dispatchId' | 'callId' | 'agentId'> & {
  workerStarted: number;
  parentAgent: string | null;
};

/** A start event names no call, so an attempt is sure to have started only once it has its worker's id too. */
export function unstartedIn(ledger: Ledger, session: string): Unstarted[] {
  return ledger.all(
    `SELECT id, dispatchId, callId, agentId, workerStarted, (SELECT parentAgent FROM dispatches WHERE id = dispatchId) AS parentAgent
     FROM attempts WHERE dispatchId IN (${HELD_DISPATCHES}) AND endedAt IS NULL AND (agentId IS NULL OR NOT workerStarted)`,
    session,
  );
}

/** Closes the calls that never started a worker. With `betweenCalls`, the main agent has none under way. */
export function closeUnstarted(payload: Payload, { ledger }: Context, betweenCalls: boolean): void {
  const failures = new Map<string | null, ReturnType<typeof failedCalls>>();
  for (const attempt of unstartedIn(ledger, payload.session_id)) {
    const { callId, agentId, parentAgent, workerStarted } = attempt;
    if (!failures.has(parentAgent))
      failures.set(parentAgent, failedCalls(parentAgent ? logFileOf(payload, parentAgent) : payload.transcript_path));
    const failure = failures.get(parentAgent)?.get(callId);
    // The mod's calls are made between the controller's, and the mod says what became of them.
    const isControllers = !parentAgent && !isModCall(callId) && !isWorkflowCall(callId);
    const isOver = failure !== undefined || (betweenCalls && isControllers && !agentId && !workerStarted);
    if (!isOver || agentOfCall(payload, callId ?? '')) continue;
    ledger.transaction(() => {
      abandon(ledger, attempt, whyUnstarted(failure));
      // A rule that no hook can read, such as one from the Agent SDK, shows only when it bites.
      if (/^Permission to use Agent with model:/.test(failure ?? ''))
        amendAttempt(ledger, attempt.id, {
          ending: { kind: 'blocked', why: 'a rule of the host denies it', unfit: 'model' },
        });
    });
  }
}

function whyUnstarted(failure: string | undefined): string {
  if (!failure) return 'the host did not start it, or it was cancelled';
  if (failure.startsWith("The user doesn't want")) return 'it was cancelled before it started';
  return `the host did not start it: ${clip(oneLine(failure), 200).replace(/\.$/, '')}`;
}
