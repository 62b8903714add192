// A few items are tried first, so that a person can read their diff and see the cost before paying for the rest.
import { dispatchCost } from '../ledger/costs.js';
import { loadPrices } from '../ledger/prices/prices.js';
import type { Chunk } from './chunk.js';
import type { Job } from './job.js';
import type { Sample } from './state.js';

/** The sample, spread evenly since neighbours tend to be alike, and then the rest if there is any. */
export function splitOffSample(items: readonly string[], size: number): string[][] {
  const places = new Set(
    Array.from({ length: Math.min(size, items.length) }, (_, index) =>
      Math.floor(index * Math.max(1, items.length / size)),
    ),
  );
  const rest = items.filter((_, index) => !places.has(index));
  return [items.filter((_, index) => places.has(index)), ...(rest.length > 0 ? [rest] : [])];
}

/** The chunks that this sitting of the run is to do. */
export function dueIn({ chunks, sampling }: Job): Chunk[] {
  return chunks.filter(({ sample }) => sample || !sampling);
}

export function sampleOf(job: Job): Sample {
  const { ledger } = job.context;
  const chunks = dueIn(job);
  const items = chunks.flatMap((chunk) => chunk.items).length;
  const unproven = chunks.flatMap((chunk) => (chunk.status === 'unverified' ? chunk.items : chunk.owed)).length;
  const deferred = chunks.flatMap((chunk) => (chunk.status === 'deferred' ? chunk.items : [])).length;
  const { costUsd } = dispatchCost(ledger, loadPrices(ledger.home), job.id);
  return {
    items,
    passed: items - unproven - deferred,
    deferred,
    projectedCostUsd: costUsd === null ? null : (costUsd * job.frozen.items.length) / items,
  };
}
