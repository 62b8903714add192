import type { Spend } from '../core/policy/facts.js';
import type { Context } from './context.js';

/** Priced spend so far, a lower bound. Empty when the policy never asks. */
export async function spendOf({ ledger, inForce: { policy } }: Context, dispatchId: string): Promise<Spend> {
  const { dispatchUsd, dayUsd } = policy.limits;
  if (dispatchUsd === undefined && dayUsd === undefined && !policy.rules.some(({ when }) => /\bspend\b/.test(when)))
    return {};
  return (await import('./kept-spend.js')).keptSpend(ledger, dispatchId);
}
