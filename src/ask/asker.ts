import { setMaxListeners } from 'node:events';
import type { Context } from '../dispatch/context.js';
import { loadPrices } from '../ledger/prices/prices.js';
import type { Asker } from './inquiry.js';

export function askerOf({ ledger, inForce, env, tellUser }: Context, signal?: AbortSignal): Asker {
  // Every call in flight listens to it.
  if (signal) setMaxListeners(0, signal);
  const { limits, onError } = inForce.policy;
  return { ledger, prices: loadPrices(ledger.home), limits, onError, env, tellUser, signal };
}
