import type { Context } from '../../dispatch/context.js';
import { attemptsIn, type Conversation } from '../../dispatch/subagent/conversation.js';
import { workerLaunched } from '../../dispatch/subagent/starts.js';
import { dispatches } from '../../ledger/dispatches.js';
import { recordsIn, visitRecords } from '../../system/json-lines.js';
import { inputText, type Payload } from './hook-payload.js';

// Codex has two sets of agent tools. The older answers a spawn with the child's id. The newer answers with a task
// name, which only the head of the child's own log ties to an id.

/** After a spawn has returned. */
export function linkByResponse(payload: Payload, context: Context, conversation: Conversation): void {
  const [response] = recordsIn<{ agent_id?: string }>(String(payload.tool_response));
  const model = inputText(payload, 'model') ?? payload.model ?? null;
  if (!response?.agent_id) return;
  workerLaunched(context, conversation, { callId: payload.tool_use_id, agentId: response.agent_id }, model);
}

/** When a child starts. */
export function linkByTaskName(payload: Payload, context: Context, conversation: Conversation): void {
  let head: { agent_path?: string; parent_thread_id?: string } | undefined;
  visitRecords<{ payload?: typeof head }>(payload.transcript_path ?? '', (record) => {
    head ??= record.payload;
  });
  const name = head?.agent_path?.split('/').at(-1);
  const parent = head?.parent_thread_id === conversation.session ? null : head?.parent_thread_id;
  const attempt = attemptsIn(context.ledger, conversation.session, 'endedAt IS NULL AND agentId IS NULL').findLast(
    ({ dispatchId }) => {
      const dispatch = dispatches.get(context.ledger, dispatchId);
      return dispatch?.description === name && dispatch?.parentAgent === parent;
    },
  );
  if (attempt)
    workerLaunched(context, conversation, { callId: attempt.callId, agentId: payload.agent_id }, payload.model ?? null);
}

/** The id of the child that a call addresses, by id or by task name. */
export function targetOf(payload: Payload, { ledger }: Context, { session }: Conversation): string | undefined {
  const target = inputText(payload, 'target') ?? inputText(payload, 'id');
  const isRelative = !target?.includes('/');
  const named = attemptsIn(ledger, session, 'agentId IS NOT NULL').findLast(({ dispatchId }) => {
    const dispatch = dispatches.get(ledger, dispatchId);
    const isOwnChild = dispatch?.parentAgent === (payload.agent_id ?? null);
    return dispatch?.description === target?.split('/').at(-1) && (isOwnChild || !isRelative);
  });
  return named?.agentId ?? target;
}
