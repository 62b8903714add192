// A worker with no contract has no snapshot from the gate, so the tree is recorded as it starts.
import type { Ledger } from '../../ledger/ledger.js';
import { type Baseline, baselinesOf, dropBaselines } from '../../tree/baseline-store.js';
import type { Context } from '../context.js';
import { frozenOf } from '../same-work.js';
import { type Conversation, latestAttempt, type WorkerIds } from './conversation.js';

/** The worker waits for it, and a tree that takes longer goes without. */
const BASELINE_MS = 10_000;

/** A host that names a worker only once it has ended has the baseline kept under its call. */
const ownersOf = ({ agentId, callId }: WorkerIds): string[] => [agentId, callId].flatMap((id) => id ?? []);

export async function recordBaseline(context: Context, { session, root }: Conversation, ids: WorkerIds): Promise<void> {
  const { ledger, env, inForce } = context;
  const [owner] = ownersOf(ids);
  const attempt = latestAttempt(ledger, session, ids);
  const isWanted = inForce.policy.inspect !== 'off' || inForce.policy.guard.length > 0;
  if (!owner || !isWanted || (attempt && frozenOf(ledger, attempt.dispatchId))) return;
  const { takeBaseline } = await import('../../tree/baselines.js');
  await takeBaseline(owner, root, { env, deadline: Date.now() + BASELINE_MS }, () => 0);
}

export function baselineOf({ home }: Ledger, ids: WorkerIds): Baseline | undefined {
  return ownersOf(ids)
    .flatMap((owner) => baselinesOf(home, owner))
    .at(-1);
}

export function dropBaselineOf({ home }: Ledger, ids: WorkerIds): void {
  for (const owner of ownersOf(ids)) dropBaselines(home, owner);
}
