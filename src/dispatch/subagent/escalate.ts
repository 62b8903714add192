// Waybill sends work up a rung itself, where the host lets it start a worker. The controller hears only how that ends.
import type { Judgement } from '../../core/verdict/judge.js';
import { attemptsOf } from '../../ledger/attempts.js';
import { dispatches } from '../../ledger/dispatches.js';
import type { Context } from '../context.js';
import { abandon, addGap, amendAttempt, discardAttempt, finishDispatch } from '../lifecycle.js';
import { type Call, continueBlock } from './call.js';
import { attemptsIn, type Conversation, latestAttempt, UNTOLD, type WorkerIds } from './conversation.js';
import { notSentUp, roleToContinue } from './next-call.js';
import { showVerdict } from './verdict-line.js';

/**
 * The call that takes a failed worker's dispatch up a rung. Its verdicts so far go to the person alone. Null when the
 * controller has had them, and so makes the call itself.
 */
export function takeEscalation(
  context: Context,
  conversation: Conversation,
  ids: WorkerIds,
): Pick<Call, 'role' | 'description' | 'prompt' | 'isolated' | 'parentAgent' | 'controllerModel' | 'effort'> | null {
  const { ledger } = context;
  return ledger.transaction(() => {
    const failed = latestAttempt(ledger, conversation.session, ids);
    const dispatch = failed && dispatches.get(ledger, failed.dispatchId);
    if (!failed || failed.told || failed.next !== 'escalate' || dispatch?.next !== 'escalate') return null;
    for (const attempt of attemptsIn(ledger, conversation.session, `${UNTOLD} AND dispatchId = ?`, dispatch.id)) {
      amendAttempt(ledger, attempt.id, { told: true });
      showVerdict(context, conversation, attempt);
    }
    return {
      role: roleToContinue(dispatch) ?? 'general-purpose',
      parentAgent: dispatch.parentAgent,
      controllerModel: dispatch.controllerModel,
      effort: dispatch.effortAsked,
      description: dispatch.description ?? '',
      prompt: continueBlock(dispatch.id),
      isolated: failed.place !== null && failed.place.folder !== dispatch.project,
    };
  });
}

/**
 * That call gave no result. If no worker began, which makes this true, the dispatch is as the failed one left it, and
 * the controller is owed its verdict.
 */
export function returnEscalation({ ledger }: Context, { session }: Conversation, ids: WorkerIds, why: string): boolean {
  return ledger.transaction(() => {
    const failed = latestAttempt(ledger, session, ids);
    if (!failed) return true;
    const { dispatchId } = failed;
    const later = attemptsOf(ledger, dispatchId).filter(({ id }) => id > failed.id);
    if (later.some(({ agentId, judgement }) => agentId ?? judgement)) {
      for (const attempt of later) abandon(ledger, attempt, why);
      return false;
    }
    for (const { id } of later) discardAttempt(ledger, id);
    const { verdict, reason } = failed.judgement as Judgement;
    finishDispatch(ledger, dispatchId, { verdict, reason, next: 'escalate' });
    addGap(ledger, dispatchId, `${notSentUp(failed)}${why}`);
    amendAttempt(ledger, failed.id, { told: false });
    return true;
  });
}
