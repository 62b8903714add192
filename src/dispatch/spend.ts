import type { Spend } from '../core/policy/facts.js';
import type { Context } from './context.js';

/** Priced spend so far, a lower bound. Empty when the policy never asks, since the price list is slow to load. */
export async function spendOf({ ledger, inForce: { policy } }: Context, dispatchId: string): Promise<Spend> {
  const { dispatchUsd, dayUsd } = policy.limits;
  if (dispatchUsd === undefined && dayUsd === undefined && !policy.rules.some(({ when }) => /\bspend\b/.test(when)))
    return {};
  return (await import('./priced-spend.js')).pricedSpend(ledger, dispatchId);
}
