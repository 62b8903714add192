import type { Context } from '../context.js';
import type { Conversation } from './conversation.js';
import { lesson } from './lesson.js';
import { waitingWork } from './session.js';
import { tellVerdicts } from './tell.js';

export interface Opening {
  /** A resumed conversation remembers what waits. */
  resumed: boolean;
  listener?: string | null;
  /** Where a contract goes, on a host whose prompts can't carry it. */
  wayIn?: string;
}

/** What a controller reads as its conversation starts or is compacted. Null in observe mode. */
export async function openingWords(
  context: Context,
  conversation: Conversation,
  { resumed, listener = null, wayIn }: Opening,
): Promise<string | null> {
  const { policy } = context.inForce;
  const verdicts = await tellVerdicts(context, conversation, { listener });
  if (policy.mode === 'observe') return null;
  const waiting = resumed ? null : waitingWork(context, conversation, verdicts ?? '');
  return [lesson(policy.checks.allow, wayIn), verdicts, waiting].filter(Boolean).join('\n\n');
}
