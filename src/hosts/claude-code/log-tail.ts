// What no event says, and the newest lines of an agent's log do.
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';

const TAIL_BYTES = 1_000_000;

interface Line {
  type?: string;
  operation?: string;
  message?: { content?: { tool_use_id?: string; is_error?: boolean; content?: unknown }[] };
}

/** Those of the last lines that hold `text`, oldest first. */
function linesWith(file: string | null | undefined, text: string): Line[] {
  let descriptor: number;
  try {
    descriptor = openSync(file ?? '', 'r');
  } catch {
    return []; // The host keeps no log.
  }
  const { size } = fstatSync(descriptor);
  const tail = Buffer.allocUnsafe(Math.min(size, TAIL_BYTES));
  const length = readSync(descriptor, tail, 0, tail.length, size - tail.length);
  closeSync(descriptor);
  const lines: Line[] = [];
  for (let at = tail.indexOf(text); at >= 0 && at < length; ) {
    const end = tail.indexOf('\n', at);
    if (end < 0) break;
    try {
      lines.push(JSON.parse(tail.toString('utf8', tail.lastIndexOf('\n', at) + 1, end)));
    } catch {
      // The first line may be cut.
    }
    at = tail.indexOf(text, end);
  }
  return lines;
}

/** What each call that failed was answered with, by its id. A call that is cancelled or refused fires no event. */
export function failedCalls(file: string | null | undefined): Map<string | null | undefined, string> {
  const blocks = linesWith(file, '"is_error":true').flatMap(({ type, message }) =>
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
    linesWith(file, '"queue-operation"').findLast(({ type }) => type === 'queue-operation')?.operation === 'enqueue'
  );
}
