import type { Next, Verdict } from '../vocabulary.js';

export interface Situation {
  verdict: Verdict;
  hasContract: boolean;
  /** This worker has had its one more turn already. */
  sentBack: boolean;
  /** The worker can still be given a turn. After an ending with no stop event it can't. */
  reachable: boolean;
  hasRungAbove: boolean;
  withinBudget: boolean;
}

/** One send-back, then one rung up, then a person. */
export function nextStep({ verdict, hasContract, sentBack, reachable, hasRungAbove, withinBudget }: Situation): Next {
  if (!hasContract || (verdict !== 'refuted' && verdict !== 'incomplete')) return 'none';
  if (!withinBudget) return 'person';
  if (reachable && !sentBack) return 'send-back';
  return hasRungAbove ? 'escalate' : 'person';
}
