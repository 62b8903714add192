import type { Context } from '../../dispatch/context.js';
import { sweep } from '../../dispatch/lifecycle.js';
import type { Conversation } from '../../dispatch/subagent/conversation.js';
import { openingWords } from '../../dispatch/subagent/opening.js';
import { endConversation, inheritWorkers } from '../../dispatch/subagent/session.js';
import { dropBaselines } from '../../tree/baseline-store.js';
import type { HookOutput } from '../hook.js';
import { addContext } from '../hook-output.js';
import type { Payload } from './hook-payload.js';
import { markPresent } from './presence.js';
import { closeUnstarted } from './unstarted.js';

/** A conversation starts, is compacted or ends. After `/clear` and `/resume` its workers go on, and report into the next. */
export async function handleSession(
  payload: Payload,
  context: Context,
  conversation: Conversation,
): Promise<HookOutput | null> {
  const { hook_event_name: event, source = 'startup', reason } = payload;
  if (event === 'SessionEnd') {
    closeUnstarted(payload, context, true);
    if (reason !== 'clear' && reason !== 'resume') endConversation(context, conversation);
    dropBaselines(context.ledger.home, conversation.session);
    return null;
  }

  if (!context.env.CLAUDE_PLUGIN_ROOT) markPresent(context.env);
  sweep(context.ledger);
  if (source !== 'startup' && source !== 'compact') inheritWorkers(context, conversation);
  return addContext(event, await openingWords(context, conversation, { source, listener: payload.agent_id }));
}
