import type { ToolCall, Work } from '../../dispatch/controller/call.js';
import type { LogEvent } from '../../dispatch/controller/progress.js';
import { type ControllerHost, textIn } from '../controller.js';
import { type Message, responseOf, SHELL_TOOL } from './worker-log.js';

const AGENT_TOOL = 'invoke_agent';
const MATCHER = `^(?!(?:${AGENT_TOOL}|complete_task|ask_user|exit_plan_mode|update_topic)$)`;
const CAUGHT = new RegExp(MATCHER);
const READ_TOOLS = ['read_file', 'read_many_files', 'grep_search', 'glob', 'list_directory'];

function workOf(tool: string, input: unknown): Work {
  const path = textIn(input, 'file_path');
  if (tool === SHELL_TOOL) return { kind: 'command', command: textIn(input, 'command') };
  if (tool === 'write_file') return { kind: 'edit', path, before: '', after: textIn(input, 'content') };
  if (tool === 'replace')
    return { kind: 'edit', path, before: textIn(input, 'old_string'), after: textIn(input, 'new_string') };
  return { kind: READ_TOOLS.includes(tool) ? 'read' : 'other' };
}

const callOf = (id: string | undefined, tool: string, input: unknown): ToolCall => ({
  id,
  tool,
  input,
  work: workOf(tool, input),
});

function eventsOf(message: Message): LogEvent[] {
  const { id = '', type, content, toolCalls } = message;
  if (type === 'user') {
    // A tool's result is in the user's name too.
    const parts = Array.isArray(content) ? content : [{ text: content }];
    return parts.every((part) => part?.text) ? [{ kind: 'turn', id }] : [];
  }
  if (type !== 'gemini') return [];
  const response = responseOf(message);
  const made = (Array.isArray(toolCalls) ? toolCalls : []).filter((call) => typeof call?.name === 'string');
  // Calls beside a subagent can't be told from the subagent's own.
  const own = made.some(({ name }) => name === AGENT_TOOL) ? [] : made.filter(({ name = '' }) => CAUGHT.test(name));
  return [
    { kind: 'response', response },
    ...own.map(({ id, name = '', args }) => ({ kind: 'call', call: callOf(id, name, args), at: response.at }) as const),
  ];
}

export const geminiController: ControllerHost = {
  event: 'BeforeTool',
  matcher: MATCHER,
  tellEvent: 'AfterTool',
  canAsk: true,
  logsLate: false,
  handOver: "Then pass what is inside the fence to Waybill's MCP tool `run`:",
  // A subagent's events are the same as the main agent's, whose log holds each of its calls before the hook starts.
  read: ({ tool_name: tool = '', tool_input: input }) => ({
    call: callOf(undefined, tool, input),
    isOwn: ({ tools }) => tools.includes(tool),
  }),
  answer({ deny, ask }) {
    if (deny) return { decision: 'deny', reason: deny };
    return ask ? { decision: 'ask', systemMessage: ask } : null;
  },
  reader: () => eventsOf,
  sessionOf: (file) => file.replace(/\.jsonl?$/, '').slice(-8),
};
