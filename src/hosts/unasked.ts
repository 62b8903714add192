import type { Context } from '../dispatch/context.js';
import { withdrawAttempt } from '../dispatch/lifecycle.js';
import { type Conversation, latestAttempt } from '../dispatch/subagent/conversation.js';
import { show } from '../dispatch/subagent/screen.js';

/** Turns an `ask` that the gate has admitted into a denial, where the host could run the call unasked. Returns its text. */
export function refuseUnasked(
  context: Context,
  { session }: Conversation,
  callId: string,
  question: string,
  obstacle: string,
): string {
  const { ledger } = context;
  const reason = `it needs the user's approval, and ${obstacle}`;
  ledger.transaction(() => {
    const attempt = latestAttempt(ledger, session, { callId });
    if (attempt) withdrawAttempt(ledger, attempt, reason);
  });
  show(context, 'problem', `denied, since ${obstacle}. ${question}`);
  return `${question}\nIt is denied: ${reason}. Tell the user, and do not send it again.`;
}
