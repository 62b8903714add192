import pMap from 'p-map';
import type { Asker } from './inquiry.js';

const PARALLEL = 4;

/** Maps within `limits.parallel`. It rejects only when all calls have ended, so none is left writing to the ledger. */
export async function sideBySide<In, Out>(
  { limits }: Asker,
  inputs: readonly In[],
  work: (input: In, index: number) => Promise<Out>,
  wanted = PARALLEL,
): Promise<Out[]> {
  const concurrency = Math.max(1, Math.min(wanted, limits.parallel ?? wanted));
  try {
    return await pMap(inputs, work, { concurrency, stopOnError: false });
  } catch (error) {
    throw (error as AggregateError).errors[0];
  }
}
