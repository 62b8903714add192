import { setTimeout as sleep } from 'node:timers/promises';
import { dispatches } from '../../ledger/dispatches.js';
import { isAlive } from '../../system/alive.js';
import type { Context } from '../context.js';
import { discardDispatch, limitOnStart } from '../lifecycle.js';
import type { Call, CallAnswer } from './call.js';
import type { Conversation } from './conversation.js';
import { gateCall } from './gate-call.js';

const POLL_MS = 200;

/** Gates a call that code makes. Code can't be told to send it again later, so it waits for a slot where a controller is denied. */
export async function gateInTurn(context: Context, conversation: Conversation, call: Call): Promise<CallAnswer> {
  const { ledger, tellUser } = context;
  const { session, hostPid } = conversation;
  const slots = { limits: { parallel: context.inForce.policy.limits.parallel }, spend: {}, needsSlot: true };
  for (let waited = 0; ; ) {
    const lines: string[] = [];
    const mustEndBy = conversation.mustEndBy && conversation.mustEndBy + waited;
    const answer = await gateCall(
      { ...context, tellUser: (line) => lines.push(line) },
      { ...conversation, mustEndBy },
      call,
    );
    const [full] = dispatches.where(
      ledger,
      "session = ? AND callId = ? AND rule = 'limits.parallel'",
      session,
      call.callId,
    );
    // A worker that waited for its own slot would wait for ever.
    if (!answer.deny || !full || call.parentAgent) {
      for (const line of lines) tellUser(line);
      return answer;
    }
    discardDispatch(ledger, full.id);
    const since = Date.now();
    do {
      await sleep(POLL_MS);
      if (hostPid && !isAlive(hostPid)) return answer;
    } while (limitOnStart(ledger, slots));
    waited += Date.now() - since;
  }
}
