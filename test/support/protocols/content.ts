/** The text of a string, or of a list of content parts. */
export function textOf(content) {
  if (typeof content === 'string') return content;
  return (content ?? []).flatMap((part) => part.text ?? []).join('\n');
}

/** All that was sent, cached or not, as OpenAI and Gemini count it. */
export function promptTokens(usage) {
  return usage.input + usage.cacheRead + usage.cacheWrite5m + usage.cacheWrite1h;
}
