import type { ToolCall } from '../../dispatch/controller/call.js';
import type { LogEvent } from '../../dispatch/controller/progress.js';
import { recordsIn } from '../../system/json-lines.js';
import { type ControllerHost, preToolUse, textIn } from '../controller.js';
import type { RolloutRecord } from './rollout.js';
import { responseOf } from './worker-log.js';

const SHELL_TOOLS = ['exec_command', 'shell_command', 'shell'];
const COMMANDS_IN_SCRIPT = /\bcmd"?:\s*("(?:[^"\\\n]|\\.){0,2000}")/g;

function callOf(id: string | undefined, tool: string, input: unknown): ToolCall | null {
  const command = textIn(input, 'command');
  // A patch that is given to the shell fires a second event, as a patch.
  if (tool === 'Bash')
    return /^\s*apply_patch\b/.test(command) ? null : { id, tool, input, work: { kind: 'command', command } };
  if (tool !== 'apply_patch') return tool.startsWith('mcp__') ? { id, tool, input, work: { kind: 'other' } } : null;
  const path = /^\*\*\* \w+ File: (.*)$/m.exec(command)?.[1] ?? '';
  const side = (lines: RegExp): string => (command.match(lines) ?? []).join('\n');
  return { id, tool, input, work: { kind: 'edit', path, before: side(/(?<=^-).*/gm), after: side(/(?<=^\+).*/gm) } };
}

/** The calls in a logged item, under the names that the hook sees. A script's commands show only where they are literals. */
function callsIn({ name = '', call_id: id, arguments: given, input = '' }: NonNullable<RolloutRecord['payload']>) {
  if (name === 'apply_patch') return [callOf(id, name, { command: input })];
  const commands = [...String(input).matchAll(COMMANDS_IN_SCRIPT)].map(([, literal]) => `{"cmd":${literal}}`);
  const inputs = recordsIn<{ cmd?: unknown; command?: unknown }>(given ?? commands.join('\n'));
  if (name !== 'exec' && !SHELL_TOOLS.includes(name)) return [callOf(id, name, inputs[0])];
  return inputs.map(({ cmd, command }, index) =>
    callOf(`${id}/${index}`, 'Bash', { command: cmd ?? [command].flat().at(-1) }),
  );
}

function reader(): (record: RolloutRecord) => LogEvent[] {
  let model: string | undefined;
  let hasUsageRecords = false;
  return ({ type, timestamp = '', payload }) => {
    const at = Date.parse(timestamp) || Date.now();
    if (!payload) return [];
    if (type === 'compacted') return [{ kind: 'compacted' }];
    if (type === 'turn_context') {
      model = payload.model;
      return payload.turn_id ? [{ kind: 'turn', id: payload.turn_id }] : [];
    }
    if (type === 'token_usage_record') {
      hasUsageRecords = true;
      return [{ kind: 'response', response: responseOf({ model, ...payload }, at) }];
    }
    // Before those records, usage came only in events, which repeat.
    const { last_token_usage: usage, total_token_usage: total } = payload.info ?? {};
    if (usage && model && !hasUsageRecords)
      return [{ kind: 'response', response: responseOf({ response_id: `${total?.total_tokens}`, model, usage }, at) }];
    if (type !== 'response_item' || !payload.type?.endsWith('_call')) return [];
    return callsIn(payload).flatMap((call) => (call ? [{ kind: 'call', call, at } as const] : []));
  };
}

export const codexController: ControllerHost = {
  event: 'PreToolUse',
  matcher: '^(Bash|apply_patch|mcp__.*)$',
  canAsk: false,
  logsLate: false,
  handOver: "Then pass what is inside the fence to Waybill's MCP tool `run`:",
  read({ agent_id: worker, tool_use_id: id, tool_name: tool = '', tool_input: input, turn_id: turn }) {
    const call = worker ? null : callOf(id, tool, input);
    return call && { call, turn };
  },
  answer: preToolUse,
  reader,
  sessionOf: (file) => file.slice(0, -'.jsonl'.length).slice(-36),
};
