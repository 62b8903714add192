import { basename } from 'node:path';
import type { ToolCall, Work } from '../../dispatch/controller/call.js';
import type { LogEvent } from '../../dispatch/controller/progress.js';
import { type ControllerHost, preToolUse, textIn } from '../controller.js';
import { blocksOf, type LogRecord, responsesOf, textOf } from './records.js';

/** These hand work out, wait for it, or speak to the person. */
const NEVER_CAUGHT =
  'Agent|Task|SendMessage|SubagentHandback|Workflow|TaskOutput|TaskStop|ToolSearch|AskUserQuestion|ExitPlanMode|StructuredOutput';
const MATCHER = `^(?!(?:${NEVER_CAUGHT})$)`;
const CAUGHT = new RegExp(MATCHER);

type Line = LogRecord & { promptId?: string; subtype?: string; isCompactSummary?: boolean };

function workOf(tool: string, input: Record<string, unknown> = {}): Work {
  if (tool === 'Bash') return { kind: 'command', command: textIn(input, 'command') };
  if (['Read', 'Grep', 'Glob'].includes(tool)) return { kind: 'read' };
  const path = textIn(input, 'file_path');
  if (tool === 'Write') return { kind: 'edit', path, before: '', after: textIn(input, 'content') };
  if (tool !== 'Edit' && tool !== 'MultiEdit') return { kind: 'other' };
  const edits = Array.isArray(input.edits) ? input.edits : [input];
  const all = (key: string): string => edits.map((edit) => textIn(edit, key)).join('\n');
  return { kind: 'edit', path, before: all('old_string'), after: all('new_string') };
}

function callOf(id: string | undefined, tool = '', input?: Record<string, unknown>): ToolCall | null {
  return CAUGHT.test(tool) ? { id, tool, input, work: workOf(tool, input ?? {}) } : null;
}

function eventsOf(record: Line): LogEvent[] {
  const { type, message = {}, promptId, uuid = '' } = record;
  if (record.isSidechain) return [];
  if (record.subtype === 'compact_boundary') return [{ kind: 'compacted' }];
  if (type === 'user') {
    // Older logs give a prompt no id.
    const isPrompt = !record.isMeta && !record.isCompactSummary && textOf(message?.content) !== '';
    return promptId || isPrompt ? [{ kind: 'turn', id: promptId ?? uuid }] : [];
  }
  if (type !== 'assistant' || !message) return [];
  const at = Date.parse(record.timestamp ?? '') || Date.now();
  const [response] = responsesOf(message, at);
  const calls = blocksOf(message.content).flatMap((block) =>
    block.type === 'tool_use' ? (callOf(block.id, block.name, block.input) ?? []) : [],
  );
  return [
    ...(response ? [{ kind: 'response', response } as const] : []),
    ...calls.map((call) => ({ kind: 'call', call, at }) as const),
  ];
}

export const claudeCodeController: ControllerHost = {
  event: 'PreToolUse',
  matcher: MATCHER,
  canAsk: true,
  logsLate: true,
  handOver: "Then open an Agent call's prompt with it:",
  projectFolder: (env) => env.CLAUDE_PROJECT_DIR,
  read({ agent_id: worker, tool_use_id: id, tool_name: tool, tool_input: input, prompt_id: turn }) {
    const call = worker ? null : callOf(id, tool, input);
    return call && { call, turn };
  },
  answer: preToolUse,
  reader: () => eventsOf,
  sessionOf: (file) => basename(file, '.jsonl'),
};
