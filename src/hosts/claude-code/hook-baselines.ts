// Where Claude Code's events let Waybill record a tree before an agent edits it.
import { statSync } from 'node:fs';
import type { Context } from '../../dispatch/context.js';
import type { Conversation } from '../../dispatch/subagent/conversation.js';
import { needsBaseline } from '../../dispatch/subagent/starts.js';
import { removeExpired } from '../../tree/retention.js';
import type { Payload } from './hook-payload.js';

/** An agent waits for some of these, and a tree that takes longer goes without. */
export const BASELINE_MS = 10_000;

export function sizeOf(file: string | null | undefined): number {
  return statSync(file ?? '', { throwIfNoEntry: false })?.size ?? 0;
}

export async function beforeWorker(payload: Payload, context: Context, conversation: Conversation): Promise<void> {
  if (needsBaseline(context, conversation, payload.agent_id ?? '')) await recordTree(payload, context, conversation);
}

export async function beforeTurn(payload: Payload, context: Context, conversation: Conversation): Promise<void> {
  const isMidTurn = payload.source === 'compact' || Boolean(payload.agent_id);
  if (context.inForce.policy.inspect === 'all' && !isMidTurn) await recordTree(payload, context, conversation);
}

async function recordTree(payload: Payload, context: Context, { root, session }: Conversation): Promise<void> {
  const { takeBaseline } = await import('../../tree/baselines.js');
  const options = { env: context.env, deadline: Date.now() + BASELINE_MS };
  await takeBaseline(payload.agent_id ?? session, root, options, () => sizeOf(payload.transcript_path));
  removeExpired(context.ledger);
}
