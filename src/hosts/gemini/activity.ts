import { resolve } from 'node:path';
import type { Activity } from '../../core/activity.js';
import { text } from '../history.js';
import { type Message, responseOf, SHELL_TOOL, type ToolCall, textOf } from './worker-log.js';

/** Gemini CLI writes these in the user's name. */
const NOT_A_PERSON = /^\s*(?:<(?:session|hook)_context>[\s\S]*<\/\w+_context>\s*$|<state_snapshot>|System: |Waybill: )/;
const SEARCH_TOOLS = ['grep_search', 'search_file_content', 'glob'];

type Stamp = Pick<Activity, 'at' | 'agentId' | 'response'>;

function ofCall({ name = '', args = {}, status, resultDisplay }: ToolCall, stamp: Stamp, cwd: string): Activity[] {
  const [file, command, pattern] = [args.file_path, args.command, args.pattern].map(text);
  if (status !== 'success') return [];
  if (name === SHELL_TOOL && command) return [{ ...stamp, kind: 'command', command }];
  if (SEARCH_TOOLS.includes(name) && pattern) return [{ ...stamp, kind: 'search', query: pattern }];
  if (!file) return [];
  const edit = { ...stamp, kind: 'edit', path: resolve(cwd, file) } as const;
  if (name === 'write_file')
    return [
      { ...edit, before: text(resultDisplay?.originalContent) ?? null, after: text(args.content) ?? '', whole: true },
    ];
  if (name !== 'replace') return [];
  return [{ ...edit, before: text(args.old_string) ?? '', after: text(args.new_string) ?? '', whole: false }];
}

/** What one message of an agent's log shows that it did, or that a person spoke. */
export function activitiesOf(message: Message, agentId: string, cwd: string): Activity[] {
  const at = Date.parse(message.timestamp ?? '');
  if (Number.isNaN(at)) return [];
  if (message.type === 'user') {
    const said = textOf(message);
    return !agentId && said && !NOT_A_PERSON.test(said) ? [{ kind: 'human', at, agentId }] : [];
  }
  const stamp = { at, agentId, response: responseOf(message).key };
  return Array.isArray(message.toolCalls) ? message.toolCalls.flatMap((call) => ofCall(call ?? {}, stamp, cwd)) : [];
}
