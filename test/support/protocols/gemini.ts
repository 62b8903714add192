import { promptTokens, textOf } from './content.js';

const STOPS = { length: 'MAX_TOKENS', refusal: 'SAFETY' };

function whole(request, { text, tools, stop, usage, cut }) {
  const parts = [
    ...(text ? [{ text }] : []),
    ...tools.map(({ name, input }) => ({ functionCall: { name, args: input } })),
  ];
  if (cut) return { candidates: [{ content: { role: 'model', parts } }] };
  return {
    responseId: request.id,
    modelVersion: request.model,
    candidates: [{ content: { role: 'model', parts }, finishReason: STOPS[stop] ?? 'STOP' }],
    usageMetadata: {
      promptTokenCount: promptTokens(usage),
      cachedContentTokenCount: usage.cacheRead,
      candidatesTokenCount: usage.output,
      totalTokenCount: promptTokens(usage) + usage.output,
    },
  };
}

export const gemini = {
  path: /:(streamG|g)enerateContent/,
  parse(body, _headers, url) {
    const tools = (body.tools ?? []).flatMap((tool) => tool.functionDeclarations ?? []).map((tool) => tool.name);
    return {
      model: /models\/([^:]+):/.exec(url)[1],
      stream: url.includes(':stream'),
      // Nothing on the wire names a subagent, but only a subagent is given this tool.
      agentId: tools.includes('complete_task') ? 'subagent' : null,
      system: textOf(body.systemInstruction?.parts),
      tools,
      messages: body.contents.map(({ role, parts }) => ({
        role: role === 'model' ? 'assistant' : role,
        text: textOf(parts),
        toolCalls: parts
          .flatMap((part) => part.functionCall ?? [])
          .map(({ id, name, args }) => ({ id, name, input: args })),
        toolResults: parts
          .flatMap((part) => part.functionResponse ?? [])
          .map(({ id, response }) => ({ id, text: response.output ?? response.error, isError: 'error' in response })),
      })),
    };
  },
  error: (code, message) => ({ error: { code, message } }),
  whole,
  events: (request, reply) => [whole(request, reply)],
};
