import { rungAbove, standingOf } from '../../core/policy/ladder.js';
import { limitReached } from '../../core/policy/limits.js';
import type { Judgement } from '../../core/verdict/judge.js';
import { nextStep } from '../../core/verdict/next-step.js';
import type { Next } from '../../core/vocabulary.js';
import { type AttemptRow, attemptsOf } from '../../ledger/attempts.js';
import type { Ledger } from '../../ledger/ledger.js';
import { dispatches } from '../../ledger/writable.js';
import type { Context } from '../context.js';
import { addGap } from '../lifecycle.js';
import { spendOf } from '../spend.js';
import type { Conversation } from './conversation.js';

/** What follows a judged attempt of a host's own worker. */
export async function nextFor(
  context: Context,
  { canStart }: Conversation,
  attempt: AttemptRow,
  { verdict }: Judgement,
  hasContract: boolean,
  reachable: boolean,
): Promise<Next> {
  const { ledger } = context;
  const { policy } = context.inForce;
  const situation = {
    verdict,
    hasContract,
    reachable,
    sentBack: attemptsOf(ledger, attempt.dispatchId).some(
      ({ reason, agentId }) => reason === 'send-back' && agentId === attempt.agentId,
    ),
    hasRungAbove: rungAbove(policy, standingOf(attempt), canStart) !== null,
  };
  if (nextStep({ ...situation, withinBudget: true }) === 'none') return 'none';
  const limit = limitReached(policy.limits, await spendOf(context, attempt.dispatchId));
  if (limit) addGap(ledger, attempt.dispatchId, `stopped by ${limit.rule}: ${limit.message}`);
  return nextStep({ ...situation, withinBudget: limit === null });
}

/** A dispatch takes the verdict of its latest attempt. One that was denied stays so, even if the host ran it. */
export function recordOutcome(ledger: Ledger, dispatchId: string, { verdict, reason }: Judgement, next: Next): void {
  if (dispatches.get(ledger, dispatchId)?.verdict === 'denied') return;
  const goesOn = next === 'send-back';
  const waitsAgain = next === 'person' ? { resolvedAt: null, resolution: null } : {};
  dispatches.update(ledger, dispatchId, {
    verdict: goesOn ? 'running' : verdict,
    next,
    reason,
    endedAt: goesOn ? null : Date.now(),
    ...waitsAgain,
  });
}
