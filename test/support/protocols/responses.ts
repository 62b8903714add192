import { promptTokens, textOf } from './content.js';

const INCOMPLETE = { length: 'max_output_tokens', refusal: 'content_filter' };

function toMessage(item) {
  if (/_call$/.test(item.type ?? '')) {
    const input = item.arguments ? JSON.parse(item.arguments) : item.input;
    return { role: 'assistant', toolCalls: [{ id: item.call_id, name: item.name, input }] };
  }
  if (/_call_output$/.test(item.type ?? '')) {
    return { role: 'user', toolResults: [{ id: item.call_id, text: textOf(item.output) }] };
  }
  const parts = Array.isArray(item.content) ? item.content : [];
  const sealed = parts.flatMap((part) => part.encrypted_content ?? []);
  return { role: item.role ?? 'user', text: [textOf(item.content), ...sealed].join('\n') };
}

/** A string for input makes it a call of a free-form tool, such as `apply_patch`. */
function toCall({ id, input, ...naming }) {
  return typeof input === 'string'
    ? { type: 'custom_tool_call', call_id: id, ...naming, input }
    : { type: 'function_call', call_id: id, ...naming, arguments: JSON.stringify(input) };
}

const toolNames = (tools = []) =>
  tools.flatMap((tool) => (tool.tools ? toolNames(tool.tools) : (tool.name ?? tool.type)));

/** OpenAI's Responses API, as Codex uses it. */
export const responses = {
  path: /\/responses$/,
  parse: (body, headers) => ({
    model: body.model,
    stream: true,
    agentId: headers['x-openai-subagent'] ? headers['thread-id'] : null,
    system: body.instructions ?? '',
    tools: [body, ...body.input].flatMap((holder) => toolNames(holder.tools)),
    messages: body.input.filter((item) => item.type !== 'additional_tools').map(toMessage),
  }),
  // Codex tells errors apart by their type, so a message such as `usage_limit_reached` is that too.
  error: (_status, message) => ({ error: { message, ...(/^\w+$/.test(message) && { type: message }) } }),
  events({ id }, { text, tools, stop, usage, cut }) {
    const message = { type: 'message', id: `${id}_text`, role: 'assistant', content: [{ type: 'output_text', text }] };
    const items = cut === 'inside' ? [] : [...(text ? [message] : []), ...tools.map(toCall)];
    const events = [
      { type: 'response.created', response: { id } },
      ...items.map((item) => ({ type: 'response.output_item.done', item })),
    ];
    if (cut) return events;
    const response = {
      id,
      incomplete_details: stop ? { reason: INCOMPLETE[stop] } : null,
      usage: {
        input_tokens: promptTokens(usage),
        input_tokens_details: { cached_tokens: usage.cacheRead },
        output_tokens: usage.output,
        output_tokens_details: { reasoning_tokens: 0 },
        total_tokens: promptTokens(usage) + usage.output,
      },
    };
    return [...events, { type: stop ? 'response.incomplete' : 'response.completed', response }];
  },
};
