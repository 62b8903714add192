// A summary is the model's own account, and may drop a verdict or turn a worker's claim into a fact. The ledger has both.
import { clip, number, oneLine } from '../../core/text.js';
import { type DispatchRow, dispatches } from '../../ledger/dispatches.js';
import type { Context } from '../context.js';
import type { Conversation } from '../subagent/conversation.js';

const [OPEN_SHOWN, CLOSED_SHOWN] = [10, 5];

/** A run names no conversation, so one that is under way in the project may be this one's. */
const OWN = `((session = ?1 OR heir = ?1) AND coalesce(heir, session) = ?1 AND parentAgent IS ?2
  OR ?2 IS NULL AND source = 'run' AND verdict = 'running' AND project = ?3)
  AND source IN ('hook', 'run') AND verdict != 'denied' AND resolvedAt IS NULL`;

/** What an agent whose context was just compacted must know of its dispatches, beyond what it is told `alongside`. */
export function recallDispatches(
  { ledger }: Context,
  conversation: Conversation,
  listener: string | null,
  alongside: string,
): string | null {
  const { session, root } = conversation;
  const own = dispatches
    .where(ledger, `${OWN} ORDER BY startedAt DESC`, session, listener, root)
    .filter(({ id }) => !alongside.includes(id));
  const open = own.filter((dispatch) => adviceOn(dispatch, conversation) !== null);
  // A lookup that came back whole has no verdict worth its tokens.
  const closed = own.filter(
    (dispatch) => !open.includes(dispatch) && (dispatch.class === 'mechanical' || dispatch.verdict !== 'unverified'),
  );
  const shown = [...open.slice(0, OPEN_SHOWN), ...closed.slice(0, CLOSED_SHOWN)];
  if (shown.length === 0) return null;
  const more = open.length + closed.length - shown.length;
  return [
    "Waybill's record of your dispatches, which holds wherever the summary differs:",
    ...shown.map((dispatch) => lineOf(dispatch, conversation)),
    ...(more > 0 ? [`- and ${number(more)} more, in \`waybill log\``] : []),
  ].join('\n');
}

function lineOf(dispatch: DispatchRow, conversation: Conversation): string {
  const { id, description, verdict, reason } = dispatch;
  const name = description ? `${id} (${clip(description, 60)})` : id;
  const why = reason && verdict !== 'running' ? `: ${clip(reason, 160)}` : '';
  return oneLine(`- ${name} is ${verdict}${why}. ${adviceOn(dispatch, conversation) ?? ''}`);
}

/** Null once nothing more is to come of it. */
function adviceOn(
  { id, source, class: workClass, verdict, next }: DispatchRow,
  conversation: Conversation,
): string | null {
  if (verdict === 'running' || next === 'send-back') return 'Wait for its verdict, and do not send it again.';
  if (next === 'person') return 'It waits for a person.';
  if (source !== 'hook' || workClass !== 'mechanical') return null;
  const call =
    conversation.callToContinue?.(id) ?? `call the agent again with a \`waybill\` block of only \`continue: ${id}\`.`;
  if (next === 'escalate') return `To send what is left up a rung, ${call}`;
  return verdict === 'blocked' ? `Once that is settled, ${call}` : null;
}
