import { promptTokens, textOf } from './content.js';

const STOPS = { length: 'length', refusal: 'content_filter' };

function whole(request, { text, stop, usage }) {
  return {
    id: request.id,
    model: request.model,
    choices: [{ index: 0, message: { role: 'assistant', content: text }, finish_reason: STOPS[stop] ?? 'stop' }],
    usage: {
      prompt_tokens: promptTokens(usage),
      prompt_tokens_details: { cached_tokens: usage.cacheRead },
      completion_tokens: usage.output,
      total_tokens: promptTokens(usage) + usage.output,
    },
  };
}

/** OpenAI-compatible chat completions, as Ollama and llama.cpp serve them. Text only. */
export const chat = {
  path: /\/chat\/completions$/,
  parse: (body) => ({
    model: body.model,
    stream: body.stream === true,
    system: textOf(body.messages.find(({ role }) => role === 'system')?.content),
    tools: (body.tools ?? []).map((tool) => tool.function.name),
    messages: body.messages
      .filter(({ role }) => role !== 'system')
      .map(({ role, content }) => ({ role, text: textOf(content) })),
  }),
  error: (_status, message) => ({ error: { message } }),
  whole,
  events(request, reply) {
    const { choices, usage, ...head } = whole(request, reply);
    const [{ message, finish_reason }] = choices;
    const text = { ...head, choices: [{ index: 0, delta: message }] };
    if (reply.cut) return [text];
    const finish = { ...head, choices: [{ index: 0, delta: {}, finish_reason }] };
    // As OpenAI and Ollama do, a stream carries usage only when it is asked for.
    return [text, request.body.stream_options?.include_usage ? { ...finish, usage } : finish];
  },
};
