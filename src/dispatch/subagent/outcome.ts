import type { Judgement } from '../../core/verdict/judge.js';
import { nextStep } from '../../core/verdict/next-step.js';
import type { Next } from '../../core/vocabulary.js';
import { type AttemptRow, attemptsOf } from '../../ledger/attempts.js';
import type { Context } from '../context.js';
import { spendOf } from '../facts.js';
import { addGap, limitOnStart } from '../lifecycle.js';
import type { Conversation } from './conversation.js';
import { nextRung } from './rungs.js';

/** What follows a judged attempt of a host's own worker that had a contract. */
export async function nextFor(
  context: Context,
  conversation: Conversation,
  attempt: AttemptRow,
  { verdict }: Judgement,
  reachable: boolean,
): Promise<Next> {
  const { ledger } = context;
  const { dispatchId, ending } = attempt;
  const situation = {
    verdict,
    hasContract: true,
    reachable,
    unfit: ending?.kind === 'blocked' && ending.unfit !== undefined,
    sentBack: attemptsOf(ledger, dispatchId).some(
      ({ reason, agentId }) => reason === 'send-back' && agentId === attempt.agentId,
    ),
    hasRungAbove: nextRung(context, conversation, attempt).worker !== null,
  };
  if (nextStep({ ...situation, withinBudget: true }) === 'none') return 'none';
  const spend = await spendOf(context, dispatchId);
  const limit = limitOnStart(ledger, { limits: context.inForce.policy.limits, spend, needsSlot: false });
  if (limit) addGap(ledger, dispatchId, `stopped by ${limit.rule}: ${limit.message}`);
  return nextStep({ ...situation, withinBudget: limit === null });
}
