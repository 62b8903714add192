import type { Context } from '../context.js';
import { recallDispatches } from '../controller/recall.js';
import type { Conversation } from './conversation.js';
import { lesson } from './lesson.js';
import { waitingWork } from './session.js';
import { tellVerdicts } from './tell.js';

export interface Opening {
  /** As the hosts name it: `startup`, `resume`, `clear` or `compact`. */
  source?: string;
  listener?: string | null;
  /** Where a contract goes, on a host whose prompts can't carry it. */
  wayIn?: string;
}

/** What a controller reads as its conversation starts or is compacted. Null in observe mode. */
export async function openingWords(
  context: Context,
  conversation: Conversation,
  { source, listener = null, wayIn }: Opening,
): Promise<string | null> {
  const { policy } = context.inForce;
  const verdicts = await tellVerdicts(context, conversation, { listener });
  if (policy.mode === 'observe') return null;
  // A resumed conversation remembers.
  const waiting = source === 'resume' ? null : waitingWork(context, conversation, verdicts ?? '');
  const recalled = source === 'compact' && recallDispatches(context, conversation, listener, `${verdicts} ${waiting}`);
  return [lesson(policy.checks.allow, wayIn), verdicts, waiting, recalled].filter(Boolean).join('\n\n');
}
