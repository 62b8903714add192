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
  if (/\b(prompt|input) is too long/i.test(first))
    return { kind: 'blocked', why: 'the prompt is too long for it', unfit: 'task' };
  if (error === 'model_not_found' || first.includes('error type model_not_found'))
    return { kind: 'blocked', why: 'the server has no such model for this account (404)', unfit: 'model' };
  const said = clip(oneLine(first.replace(/ \(error type .*/, '')), 200).replace(/\.$/, '');
  const blocked: Failed = { kind: 'blocked', why: said || error || 'the host gave no reason' };
  // The controller's own requests get through, so a refusal of this kind is of the worker's model. A low balance has other words.
  return /^API Error\b[^:]*: 40[034]\b/.test(said) ? { ...blocked, unfit: 'model' } : blocked;
}

/** What Claude Code writes in a worker's name when a request fails. */
const ERROR_ALONE =
  /^(?:API Error(?: \(.{1,80}\))?: (?:\d{3}(?: \{.*| [A-Z].*)?|[A-Z].*)|(?:Prompt|Input) is too long(?: ·.*)?|Credit balance is too low|Request timed out\.?|Claude AI usage limit reached\|\d+|You've hit your [\w ]{0,20}limit(?: ·.*)?|.{1,60} · (?:Please run \/login|Fix external API key))$/;

/** Some versions hand such a message to the controller as the report of a worker that "completed". Null for any other. */
export function endingOfErrorAlone(report: string): Failed | null {
  const said = report.length < 2000 ? report.replace(/\n+agentId: .*/s, '').trim() : '';
  return ERROR_ALONE.test(said) ? endingOfError(undefined, said.replace(/ \{.*/, '')) : null;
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
