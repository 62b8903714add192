import type { Next, Verdict } from '../vocabulary.js';

export interface Situation {
  verdict: Verdict;
  hasContract: boolean;
  /** This worker has had its one more turn already. */
  sentBack: boolean;
  /** The worker can still be given a turn. After an ending with no stop event it can't. */
  reachable: boolean;
  /** The worker's model can't take this work, however often it is asked. */
  unfit?: boolean;
  hasRungAbove: boolean;
  withinBudget: boolean;
}

/** One send-back, then one rung up, then a person. */
export function nextStep(situation: Situation): Next {
  const { verdict, hasContract, sentBack, reachable, unfit, hasRungAbove, withinBudget } = situation;
  const failed = verdict === 'refuted' || verdict === 'incomplete' || (verdict === 'blocked' && unfit);
  if (!hasContract || !failed) return 'none';
  if (!withinBudget) return 'person';
  if (reachable && !sentBack && !unfit) return 'send-back';
  return hasRungAbove ? 'escalate' : 'person';
}
