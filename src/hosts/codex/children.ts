// Codex has two sets of agent tools. The older answers a spawn with the child's id. The newer answers with a task
// name, which the head of the child's log ties to an id, and the caller's log to a call.
import { clip, oneLine } from '../../core/text.js';
import type { Context } from '../../dispatch/context.js';
import { abandon } from '../../dispatch/lifecycle.js';
import { frozenOf } from '../../dispatch/same-work.js';
import { attemptsIn, type Conversation, latestAttempt } from '../../dispatch/subagent/conversation.js';
import { workerLaunched } from '../../dispatch/subagent/starts.js';
import { dispatches } from '../../ledger/dispatches.js';
import { recordsIn, visitRecords } from '../../system/json-lines.js';
import { parseLine, readLines } from '../../system/lines.js';
import { readableBrief } from './ciphertext.js';
import { homeOf, inputText, type Payload } from './hook-payload.js';
import { rolloutOf } from './worker-log.js';

interface Spawn {
  callId: string;
  task_name?: string;
  message?: string;
  /** What Codex answered, if it started no child. */
  failure?: string;
}

interface Item {
  name?: string;
  call_id?: string;
  arguments?: string;
  output?: unknown;
}

const WAITING = 'endedAt IS NULL AND agentId IS NULL';

/** The spawns in the log of one agent, oldest first. */
function spawnsOf(payload: Payload, thread: string): Spawn[] {
  const file = rolloutOf(homeOf(payload) ?? '', thread);
  const spawns = new Map<string | undefined, Spawn>();
  let unanswered = 0;
  if (!file) return [];
  readLines(file, {
    line(bytes, start, end) {
      if (unanswered === 0 && !bytes.subarray(start, end).includes('"name":"spawn_agent"')) return;
      const item = parseLine<{ payload?: Item }>(bytes, start, end)?.payload ?? {};
      const answered = typeof item.output === 'string' && spawns.get(item.call_id);
      if (answered) {
        unanswered--;
        if (!String(item.output).startsWith('{')) answered.failure = String(item.output);
      } else if (item.name === 'spawn_agent' && item.call_id) {
        unanswered++;
        const [given] = recordsIn<Spawn>(String(item.arguments).replaceAll('\n', ' '));
        spawns.set(item.call_id, { ...given, callId: item.call_id });
      }
    },
  });
  return [...spawns.values()];
}

/** After a spawn has returned. */
export function linkByResponse(payload: Payload, context: Context, conversation: Conversation): void {
  const [response] = recordsIn<{ agent_id?: string }>(String(payload.tool_response));
  if (!response?.agent_id) return;
  workerLaunched(context, conversation, { callId: payload.tool_use_id, agentId: response.agent_id }, null);
}

/** When a child starts. Returns what it must read of its contract, if its message could not carry that. */
export async function linkByTaskName(
  payload: Payload,
  context: Context,
  conversation: Conversation,
): Promise<string | null> {
  const { ledger } = context;
  let head: { agent_path?: string; parent_thread_id?: string } | undefined;
  visitRecords<{ payload?: typeof head }>(payload.transcript_path ?? '', (record) => {
    head ??= record.payload;
  });
  const name = head?.agent_path?.split('/').at(-1);
  if (!name) return null;
  const waiting = attemptsIn(ledger, conversation.session, WAITING);
  const spawn = spawnsOf(payload, head?.parent_thread_id ?? '').find(
    ({ task_name, callId, failure }) =>
      task_name === name && !failure && waiting.some((each) => each.callId === callId),
  );
  const attempt = spawn && waiting.find(({ callId }) => callId === spawn.callId);
  if (!attempt) return null;
  workerLaunched(context, conversation, { callId: attempt.callId, agentId: payload.agent_id }, payload.model ?? null);

  const frozen = readableBrief(spawn.message) === undefined && frozenOf(ledger, attempt.dispatchId);
  if (!frozen) return null;
  const { briefOf } = await import('../../dispatch/subagent/read-contract.js');
  // Codex cuts the middle out of a long text, and names the file that has it all.
  return `The agent that spawned you set this contract for your task. If it is truncated, first read the saved file.\n${briefOf(context, frozen, attempt)}`;
}

/** A spawn that Codex refuses, as for a name that is taken, fires no further event. */
export function closeRefused(payload: Payload, { ledger }: Context, { session }: Conversation): void {
  const waiting = attemptsIn(ledger, session, WAITING);
  const spawns = waiting.length > 0 ? spawnsOf(payload, payload.agent_id ?? session) : [];
  for (const attempt of waiting) {
    const failure = spawns.find(({ callId }) => callId === attempt.callId)?.failure;
    if (failure) abandon(ledger, attempt, `the host did not start it: ${clip(oneLine(failure), 200)}`);
  }
}

/** The id of the child that a call addresses, by id or by task name. */
export function targetOf(payload: Payload, { ledger }: Context, { session }: Conversation): string | undefined {
  const target = inputText(payload, 'target') ?? inputText(payload, 'id');
  const name = target?.split('/').at(-1);
  // The dispatch that a spawn continues keeps its first name.
  const own = spawnsOf(payload, payload.agent_id ?? session).find((each) => each.task_name === name && !each.failure);
  const isOwnChild = own && (target === name || (!payload.agent_id && target === `/root/${name}`));
  const named = isOwnChild
    ? latestAttempt(ledger, session, { callId: own.callId })
    : attemptsIn(ledger, session, "agentId IS NOT NULL AND reason = 'first'").findLast(
        ({ dispatchId }) => target !== name && dispatches.get(ledger, dispatchId)?.description === name,
      );
  return named?.agentId ?? target;
}
