import { classOf } from '../core/contract/declaration.js';
import { readBrief } from '../core/contract/read.js';
import { gate as applyRules } from '../core/policy/gate.js';
import { withinLimits } from '../core/policy/limits.js';
import { spendOf } from '../dispatch/spend.js';
import { withContext } from './context.js';
import type { Facts, Options, Ruling } from './types.js';

/** What the policy's rules and limits say of a dispatch. It starts nothing and records nothing. */
export function gate(facts: Facts, options: Options = {}): Promise<Ruling> {
  return withContext(options, async (context) => {
    const { policy } = context.inForce;
    const declared = facts.prompt === undefined ? {} : classOf(readBrief(facts.prompt));
    const spend = await spendOf(context, '');
    const ruling = applyRules(policy, { dispatch: { ...declared, ...facts }, spend });
    return withinLimits(ruling, policy.limits, { ...spend, depth: facts.depth });
  });
}
