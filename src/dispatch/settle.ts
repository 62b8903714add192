import type { ModelResponse } from '../core/usage.js';
import type { Judgement } from '../core/verdict/judge.js';
import type { Next } from '../core/vocabulary.js';
import { type AttemptRow, attempts } from '../ledger/attempts.js';
import type { Ledger } from '../ledger/ledger.js';
import { recordResponses } from '../ledger/responses.js';

export interface Settlement
  extends Partial<Pick<AttemptRow, 'ending' | 'report' | 'modelRan' | 'agentId' | 'place' | 'patch' | 'fixedContext'>> {
  judgement: Judgement;
  next: Next;
  /** Null when usage is unknown. */
  responses: readonly ModelResponse[] | null;
}

/** Ends an attempt and frees its slot. Endings race, so only the first call counts: any other returns false. */
export function settleAttempt(ledger: Ledger, attemptId: number, { responses, ...outcome }: Settlement): boolean {
  return ledger.transaction(() => {
    const attempt = attempts.get(ledger, attemptId);
    if (!attempt || attempt.endedAt !== null) return false;
    if (responses) recordResponses(ledger, responses, { dispatchId: attempt.dispatchId, attemptId });
    const { verdict, falseDone } = outcome.judgement;
    attempts.update(ledger, attemptId, { ...outcome, verdict, falseDone, endedAt: Date.now(), slotUntil: null });
    return true;
  });
}
