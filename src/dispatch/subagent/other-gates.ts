// Calls that start workers with no brief to rule on. Only the limits can apply.
import type { LimitReached } from '../../core/policy/limits.js';
import type { AttemptRow } from '../../ledger/attempts.js';
import type { Context } from '../context.js';
import { quotaOf, spendOf } from '../facts.js';
import { beginNextTurn, enforcedLimits, limitOnStart } from '../lifecycle.js';
import { type Conversation, latestAttempt, type WorkerIds } from './conversation.js';
import { show } from './screen.js';

/** Gates a message that would wake a finished worker. Returns the denial, or null. */
export async function gateResume(context: Context, conversation: Conversation, ids: WorkerIds): Promise<string | null> {
  const { ledger } = context;
  const lastOf = (): AttemptRow | undefined => latestAttempt(ledger, conversation.session, { agentId: ids.agentId });
  const dispatchId = lastOf()?.dispatchId;
  if (!dispatchId) return null;
  const spend = await spendOf(context, dispatchId);
  const reserve = await reserveOf(context, conversation, lastOf()?.modelRan);
  return ledger.transaction(() => {
    const last = lastOf();
    if (!last || last.endedAt === null) return null;
    const limit =
      reserve ?? limitOnStart(ledger, { limits: enforcedLimits(context.inForce.policy), spend, needsSlot: true });
    if (limit) return denied(context, 'waking this worker', limit);
    beginNextTurn(ledger, last, { reason: 'resume', callId: ids.callId ?? null });
    return null;
  });
}

/** Gates a script that starts workers which no hook sees before they run. Returns the denial, or null. */
export async function gateSwarm(
  context: Context,
  conversation: Conversation,
  depth: number | undefined,
): Promise<string | null> {
  const spend = { dayUsd: (await spendOf(context, 'none')).dayUsd };
  const limits = enforcedLimits(context.inForce.policy);
  const limit =
    limitOnStart(context.ledger, { limits, spend, depth, needsSlot: false }) ??
    (await reserveOf(context, conversation));
  return limit && denied(context, 'this', limit);
}

async function reserveOf(
  context: Context,
  { payer }: Conversation,
  model?: string | null,
): Promise<LimitReached | null> {
  if (enforcedLimits(context.inForce.policy).quotaPercent === undefined) return null;
  return (await quotaOf(context, payer))?.reserve(model) ?? null;
}

function denied(context: Context, what: string, { rule, message }: { rule: string; message: string }): string {
  show(context, 'problem', `denied ${what} (rule ${rule}).`);
  return `Waybill denied ${what} (rule ${rule}): ${message}`;
}
