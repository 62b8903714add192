// What the hook does for Waybill itself as a conversation starts and ends.
import type { HostName } from '../core/vocabulary.js';
import type { Context } from '../dispatch/context.js';
import { Notes } from '../dispatch/controller/notes.js';
import type { HookPayload } from '../hosts/hook.js';
import { journalsIn } from '../tree/journals.js';
import { removeExpired } from '../tree/retention.js';

/** An agent must not start on a tree that an interrupted apply left half written. */
export async function atStart({ ledger, inForce, env, tellUser }: Context): Promise<void> {
  if (inForce.aside) tellUser(inForce.aside);
  if (journalsIn(ledger.home).length > 0)
    await (await import('../tree/journal.js')).recoverTrees(ledger.home, env, tellUser);
}

export async function atEnd({ ledger }: Context, host: HostName, payload: HookPayload): Promise<void> {
  const { session_id: session, transcript_path: transcript } = payload;
  new Notes(ledger.home, session).dropTurns();
  removeExpired(ledger);
  if (transcript)
    await (await import('../insight/import/conversation.js')).importConversation(ledger, host, transcript);
}
