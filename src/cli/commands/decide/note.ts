import { messageOf } from '../../../core/errors.js';
import { explainDecision, withoutNote } from '../../../decide/explain.js';
import type { DecisionPlan } from '../../../decide/load.js';
import type { Decision } from '../../../decide/outcome.js';
import { workerNamed } from '../../../policy/load.js';
import { openAsker, policyInForce } from '../../asking.js';
import type { DecideFlags } from './flags.js';

/** A misspelt worker is refused before anything is decided. From then on, whatever fails costs only the note. */
export async function noteWriter(
  plan: DecisionPlan,
  flags: DecideFlags,
): Promise<(decision: Decision) => Promise<Decision>> {
  const inForce = await policyInForce(flags);
  const worker = workerNamed(inForce, flags.worker ?? inForce.policy.ladder[0] ?? '');
  return async (decision) => {
    try {
      return await explainDecision(openAsker(inForce), worker, plan, decision);
    } catch (error) {
      return withoutNote(decision, worker, messageOf(error));
    }
  };
}
