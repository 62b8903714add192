// Steps for hosts that let Waybill gate and watch a worker, but not check its work or ask the user.
import type { Context } from '../context.js';
import { withdrawAttempt } from '../lifecycle.js';
import { type Conversation, latestAttempt } from './conversation.js';

/** What their controllers are told at start-up. It is paid for on every turn, so it stays under 200 tokens. */
export const RUN_LESSON = `Waybill gates subagents here, but can't verify their work. If a task has a rule, pass it as YAML to Waybill's MCP tool \`run\` (or \`waybill run FILE\`), which has it done cheaply and checks it:
items: src/**, !src/gen # or omit
step: Rename old to new
output: Edits
check: '! grep -qw old "$ITEM"' # fails now, passes after
guard: [npm test] # optional
Also $ITEM_STEM, $ITEM_DIR. Join with &&.
For other work, open the subagent's prompt with a fenced \`waybill\` block of only \`judgment: why\` or \`review: what\`. Lookups need none.`;

/** Turns an `ask` that the gate has admitted into a denial, since the host would run the call unasked. Returns its text. */
export function refuseUnasked(
  { ledger }: Context,
  { session }: Conversation,
  callId: string,
  question: string,
): string {
  const reason = "it needs the user's approval, which this host's hooks can't ask for";
  ledger.transaction(() => {
    const attempt = latestAttempt(ledger, session, { callId });
    if (attempt) withdrawAttempt(ledger, attempt, reason);
  });
  return `${question}\nIt is denied: ${reason}. Tell the user, and do not send it again.`;
}
