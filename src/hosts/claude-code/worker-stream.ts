import type { Ending, WorkOrder } from '../../core/worker.js';
import { recordsIn } from '../../system/json-lines.js';
import type { ProcessResult } from '../../system/process.js';
import { crashOf, endingOf, type Turn } from '../headless.js';
import { quotaOfStream, type RateLimitInfo } from './quota.js';
import { blocksOf, type Message, SYNTHETIC, textOf } from './records.js';

interface StreamEvent {
  type?: string;
  session_id?: string;
  message?: Message;
  parent_tool_use_id?: string | null;
  rate_limit_info?: RateLimitInfo;
}

/** The last event. Its `subtype` says "success" even after an API error. */
interface ResultEvent extends StreamEvent {
  is_error?: boolean;
  result?: string;
  errors?: string[];
  terminal_reason?: string;
  api_error?: string;
  permission_denials?: { tool_name: string; tool_input?: { command?: string } }[];
  tool_calls?: { not_refused?: { read_only: number; may_change: number } };
}

/** Reads the output of `claude --print --output-format=stream-json`. */
export function readStream(
  output: ProcessResult,
  access: WorkOrder['access'],
): Omit<Turn, 'toolLog' | 'responses' | 'logs'> {
  const events = recordsIn<ResultEvent>(output.stdout);
  const result = events.findLast(({ type }) => type === 'result');
  const answer = answerIn(events);
  const allowed = result?.tool_calls?.not_refused;
  const didWork = Boolean(allowed?.may_change || (access !== 'edit' && allowed?.read_only));
  const denials = didWork ? [] : (result?.permission_denials ?? []);
  return {
    ending: result ? endingOfResult(result, answer) : crashOf({ ...output, stdout: '' }),
    answer,
    quota: quotaOfStream(events.findLast((event) => event.rate_limit_info?.unifiedWindows)?.rate_limit_info),
    conversation: events.find((event) => event.session_id)?.session_id ?? null,
    stoppedBy: denials.map(({ tool_name, tool_input }) =>
      tool_input?.command ? `\`${tool_input.command}\`` : tool_name,
    ),
  };
}

/** All text since the last tool result. Claude Code continues a cut-off answer by itself, and its `result` is only the last piece. */
function answerIn(events: StreamEvent[]): string {
  let answer = '';
  let lastId: string | undefined;
  for (const { type, message, parent_tool_use_id } of events) {
    if (!message || parent_tool_use_id) continue;
    const blocks = blocksOf(message.content);
    if (blocks.some((block) => block.type === 'tool_result')) answer = '';
    const text = type === 'assistant' && message.model !== SYNTHETIC ? textOf(blocks) : '';
    if (!text) continue;
    answer += answer && message.id === lastId ? `\n${text}` : text;
    lastId = message.id;
  }
  return answer;
}

function endingOfResult({ is_error, result, errors, terminal_reason, api_error }: ResultEvent, answer: string): Ending {
  if (!is_error) return endingOf(answer);
  const why = errors?.join('; ') || result?.split('\n')[0] || 'Claude Code reported an error';
  const ranOut = api_error === 'max_output_tokens' || ['max_turns', 'prompt_too_long'].includes(terminal_reason ?? '');
  return { kind: ranOut ? 'cut-off' : 'blocked', why };
}
