import { textOf } from './content.js';

const ERRORS = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};
const STOPS = { length: 'max_tokens', refusal: 'refusal' };

function whole(request, { text, tools, stop, usage, model }) {
  return {
    id: request.id,
    type: 'message',
    role: 'assistant',
    model: model ?? request.model,
    content: [...(text ? [{ type: 'text', text }] : []), ...tools.map((call) => ({ type: 'tool_use', ...call }))],
    stop_reason: STOPS[stop] ?? (tools.length > 0 ? 'tool_use' : 'end_turn'),
    stop_sequence: null,
    usage: {
      input_tokens: usage.input,
      output_tokens: usage.output,
      cache_read_input_tokens: usage.cacheRead,
      cache_creation_input_tokens: usage.cacheWrite5m + usage.cacheWrite1h,
      cache_creation: { ephemeral_5m_input_tokens: usage.cacheWrite5m, ephemeral_1h_input_tokens: usage.cacheWrite1h },
    },
  };
}

function blockEvents(block, index) {
  const [opening, delta] =
    block.type === 'text'
      ? [{ text: '' }, { type: 'text_delta', text: block.text }]
      : [{ input: {} }, { type: 'input_json_delta', partial_json: JSON.stringify(block.input) }];
  return [
    { type: 'content_block_start', index, content_block: { ...block, ...opening } },
    { type: 'content_block_delta', index, delta },
    { type: 'content_block_stop', index },
  ];
}

export const anthropic = {
  path: /\/v1\/messages(\?|$)/,
  parse: (body, headers) => ({
    model: body.model,
    stream: body.stream === true,
    agentId: headers['x-claude-code-agent-id'] ?? null,
    system: textOf(body.system),
    tools: (body.tools ?? []).map((tool) => tool.name),
    messages: body.messages.map(({ role, content }) => {
      const blocks = (type) => (Array.isArray(content) ? content.filter((block) => block.type === type) : []);
      return {
        role,
        text: textOf(content),
        toolCalls: blocks('tool_use').map(({ id, name, input }) => ({ id, name, input })),
        toolResults: blocks('tool_result').map((block) => ({
          id: block.tool_use_id,
          text: textOf(block.content),
          isError: block.is_error === true,
        })),
      };
    }),
  }),
  error: (status, message) => ({ type: 'error', error: { type: ERRORS[status] ?? 'api_error', message } }),
  whole,
  events(request, reply) {
    const message = whole(request, reply);
    const { content, stop_reason, usage } = message;
    const opening = { ...message, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } };
    const events = [{ type: 'message_start', message: opening }, ...content.flatMap(blockEvents)];
    if (reply.cut) return reply.cut === 'inside' ? events.slice(0, 3) : events;
    return [
      ...events,
      {
        type: 'message_delta',
        delta: { stop_reason, stop_sequence: null },
        usage: { output_tokens: usage.output_tokens },
      },
      { type: 'message_stop' },
    ];
  },
};
