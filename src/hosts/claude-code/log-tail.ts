// What no event says, and the newest lines of an agent's log do.
import { lastRecordsWith } from '../../system/json-lines.js';

interface Line {
  type?: string;
  operation?: string;
  message?: { content?: { tool_use_id?: string; is_error?: boolean; content?: unknown }[] };
}

/** What each call that failed was answered with, by its id. A call that is cancelled or refused fires no event. */
export function failedCalls(file: string | null | undefined): Map<string | null | undefined, string> {
  const blocks = lastRecordsWith<Line>(file, '"is_error":true').flatMap(({ type, message }) =>
    type === 'user' && Array.isArray(message?.content) ? message.content : [],
  );
  return new Map(
    blocks.flatMap(({ tool_use_id, is_error, content }) =>
      is_error ? [[tool_use_id, typeof content === 'string' ? content : ''] as const] : [],
    ),
  );
}

/** Whether a prompt, such as a worker's result, waits for the controller's turn to end. */
export function hasQueuedPrompt(file: string | null | undefined): boolean {
  return (
    lastRecordsWith<Line>(file, '"queue-operation"').findLast(({ type }) => type === 'queue-operation')?.operation ===
    'enqueue'
  );
}
