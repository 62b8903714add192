import { assistant, OPUS, result, START, toolUse, user } from './claude-logs.js';

/**
 * A main conversation whose usage is what a real cache would bill. Each step is one turn:
 *   after      minutes since the last turn
 *   tool       [name, tokens of its result, input], which the next turn carries
 *   typed      tokens of a prompt that comes before it
 *   compactTo  a compaction comes before it, and leaves this many tokens
 */
export function conversation(name, steps, { base = 20_000, ttl = '5m', start = START, cwd, opening = [] } = {}) {
  const lines = [user('Go', { at: start, cwd }), ...opening];
  let [at, cached, context, last] = [start, 0, base, OPUS];
  for (const [index, { after = 0.1, tool, typed, compactTo, model = last, output = 100 }] of steps.entries()) {
    at += after * 60_000;
    if (compactTo) {
      lines.push({ type: 'system', subtype: 'compact_boundary', compactMetadata: { preTokens: context } });
      lines.push(user('s'.repeat(8000), { at, cwd }));
      [cached, context] = [base, compactTo];
    }
    if (typed) lines.push(user('Next', { at, cwd }));
    context += typed ?? 0;
    if (after > (ttl === '5m' ? 5 : 60) || model !== last) cached = 0;
    const written = context - cached;
    const usage = {
      cache_creation_input_tokens: written,
      cache_read_input_tokens: cached,
      cache_creation: {
        ephemeral_5m_input_tokens: 0,
        ephemeral_1h_input_tokens: 0,
        [`ephemeral_${ttl}_input_tokens`]: written,
      },
    };
    const id = `${name}_${index}`;
    const block = tool && toolUse(`toolu_${id}`, tool[0], tool[2] ?? {});
    lines.push(assistant(`msg_0123456789_${id}`, { at, cwd, model, output, usage, block }));
    if (tool) lines.push(result(`toolu_${id}`, 'x'.repeat(tool[1] * 3), { at, cwd }));
    [cached, context, last] = [context, context + output + (tool?.[1] ?? 0), model];
  }
  return lines;
}

export const repeated = (times, step = {}) => Array.from({ length: times }, () => step);

/** The records in which Claude Code lists its base context. Sizes are in bytes. */
export function baseRecords({ tools = {}, servers = {}, skills = {}, instructions = {} }) {
  const attachment = (body) => ({ type: 'attachment', attachment: body });
  const defined = (name, bytes) => ({ name, description: 'd'.repeat(bytes) });
  const shape = {
    system: [{ text: 'p'.repeat(6200) }],
    tools: [
      ...Object.entries(tools).map(([name, bytes]) => defined(name, bytes)),
      ...Object.entries(servers).map(([name, bytes]) => defined(`mcp__${name}__find`, bytes)),
    ],
  };
  const listed = Object.entries(skills).map(([name, bytes]) => `- ${name}: ${'k'.repeat(bytes)}`);
  const files = Object.entries(instructions).map(([path, bytes]) => ({ path, content: 'i'.repeat(bytes) }));
  return [
    { type: 'api-request-shape', shape },
    attachment({ type: 'skill_listing', names: Object.keys(skills), content: listed.join('\n') }),
    attachment({ type: 'instructions', files }),
  ];
}
