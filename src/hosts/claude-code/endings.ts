import { clip, oneLine } from '../../core/text.js';
import type { Ending } from '../../core/worker.js';
import type { WorkerLog } from './worker-log.js';

type Failed = Exclude<Ending, { kind: 'whole' }>;

export const TURN_LIMIT: Failed = { kind: 'cut-off', why: 'the worker reached its turn limit' };
const OUTPUT_LIMIT: Failed = { kind: 'cut-off', why: 'the model reached its output limit' };

/** `error` is Claude Code's word for it. Some events carry it only inside the message. */
export function endingOfError(error: string | undefined, message: string): Failed {
  if (error === 'max_output_tokens' || message.includes('error type max_output_tokens')) return OUTPUT_LIMIT;
  const [first = ''] = message.replace(/^.*?terminated early due to an API error: /, '').split('\n');
  return { kind: 'blocked', why: clip(oneLine(first), 200).replace(/\.$/, '') || error || 'the host gave no reason' };
}

/** For an event that says only that the worker is done: "completed" proves nothing. */
export function endingOfLog(log: WorkerLog | null): Ending {
  if (!log) return { kind: 'unknown', why: 'the worker left no log' };
  if (log.handback !== null) return { kind: 'whole' };
  switch (log.end.kind) {
    case 'answer':
      return { kind: 'whole' };
    case 'api-error':
      return endingOfError(log.end.error, log.end.message);
    case 'max-tokens':
      return OUTPUT_LIMIT;
    case 'refusal':
      return { kind: 'blocked', why: 'the model refused' };
    case 'prompt':
      return { kind: 'empty', why: 'the worker gave no answer' };
    default:
      return { kind: 'cut-off', why: "the worker's log ends in the middle of its work" };
  }
}
