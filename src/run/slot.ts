import { modelOf } from '../core/policy/ladder.js';
import { enforcedLimits } from '../dispatch/lifecycle.js';
import { type Slot, takeSlot } from '../dispatch/take-slot.js';
import { dispatchCost, dispatchSpendToday } from '../ledger/costs.js';
import { loadPrices } from '../ledger/prices/prices.js';
import type { Chunk } from './chunk.js';
import type { Job } from './job.js';
import { saveChunk } from './records.js';

/** Records an attempt once a `limits.parallel` slot is free. Null when the run stops first, or a budget is spent. */
export async function slotFor(job: Job, chunk: Chunk, items: string[]): Promise<Slot | null> {
  const { context, id, plan, chunks, frozen } = job;
  const { ledger, inForce } = context;
  const taken = await takeSlot(ledger, {
    limits: enforcedLimits(inForce.policy),
    attempt: {
      dispatchId: id,
      chunk: chunks.length > 1 ? chunk.number : null,
      worker: chunk.worker,
      reason: chunk.reason,
      modelChosen: modelOf(inForce.policy, chunk.worker),
      // A queued attempt outlives its runner, and its usage comes back with the one that takes its place.
      workerStarted: plan.options.queue === null,
      items: items.length === frozen.items.length ? null : items,
    },
    spend() {
      const prices = loadPrices(ledger.home);
      return { dispatchUsd: dispatchCost(ledger, prices, id).pricedUsd, dayUsd: dispatchSpendToday(ledger, prices) };
    },
    givenUp: () => job.signal.aborted || job.halt !== null,
    // If this attempt is lost to a kill, the one that takes its place is no second `first` or `escalation`.
    onTaken: () => saveChunk(ledger, id, { ...chunk, reason: 'retry' }),
  });
  if (!taken || 'attempt' in taken) return taken;
  job.halt = { reason: taken.message.replace(/\.$/, ''), needsPerson: true };
  return null;
}
