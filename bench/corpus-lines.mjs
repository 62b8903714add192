// The lines of worker generated transcript. Key order and line sizes follow public transcripts of Claude Code 2.1.39 and 2.1.217.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { B62, BASE64, chars, cut, hex, int, pick, prose, random, skewed, text, uuid, word } from './corpus-text.mjs';

export const MODEL = {
  old: { opus: 'claude-opus-4-6', sonnet: 'claude-sonnet-4-5-20250929', haiku: 'claude-haiku-4-5-20251001' },
  new: {
    fable: 'claude-fable-5',
    opus: 'claude-opus-4-8',
    sonnet: 'claude-sonnet-5',
    haiku: 'claude-haiku-4-5-20251001',
  },
};
export let truth;
export function resetTruth() {
  truth = { models: {}, dispatches: 0, responses: 0, files: 0, bytes: 0 };
}
function bill(model, agent) {
  truth.models[model] ??= { requests: 0, input: 0, output: 0, cacheWrite5m: 0, cacheWrite1h: 0, cacheRead: 0 };
  const billed = truth.models[model];
  billed.requests++;
  for (const k in agent) billed[k] += agent[k];
}
export function save(file, lines) {
  mkdirSync(dirname(file), { recursive: true });
  // In pieces, since a long log is more than one string can hold.
  for (let from = 0; from === 0 || from < lines.length; from += 5000) {
    const bytes = Buffer.from(`${lines.slice(from, from + 5000).join('\n')}\n`);
    writeFileSync(file, bytes, { flag: from === 0 ? 'w' : 'a' });
    truth.bytes += bytes.length;
  }
  truth.files++;
}

export const thread = (session, model, agentId) => ({
  session,
  model,
  agentId,
  lines: [],
  parent: null,
  context: 0,
  fresh: skewed(agentId ? 18000 : 29000, 0.3, 90000),
});
export const now = (session) => {
  session.time += int(50, 4000);
  return new Date(session.time).toISOString();
};
export function emit(agent, body, after = {}) {
  const { session } = agent,
    id = uuid();
  const head = { parentUuid: agent.parent, isSidechain: Boolean(agent.agentId) },
    stamp = { uuid: id, timestamp: now(session) };
  const where = {
    cwd: session.cwd,
    sessionId: session.id,
    version: session.old ? '2.1.39' : '2.1.217',
    gitBranch: 'main',
  };
  const line = session.old
    ? {
        ...head,
        userType: 'external',
        ...where,
        agentId: agent.agentId,
        slug: 'quiet-amber-fox',
        ...body,
        ...stamp,
        ...after,
      }
    : {
        ...head,
        promptId: body.type === 'user' ? session.promptId : undefined,
        agentId: agent.agentId,
        ...body,
        ...stamp,
        ...after,
        session_id: session.id,
        userType: 'external',
        entrypoint: 'cli',
        ...where,
      };
  agent.lines.push(JSON.stringify(line));
  agent.parent = id;
  if (agent.mirror && body.message?.content[0]?.type?.startsWith('tool_'))
    emit(agent.mirror.thread, {
      type: 'progress',
      data: {
        message: {
          type: body.type,
          timestamp: stamp.timestamp,
          message: body.message,
          requestId: body.requestId,
          uuid: id,
        },
        normalizedMessages: [],
        type: 'agent_progress',
        prompt: '',
        agentId: agent.agentId,
      },
      toolUseID: `agent_msg_${hex(24)}`,
      parentToolUseID: agent.mirror.toolUseId,
    });
}
export const user = (agent, content, toolUseResult) =>
  emit(
    agent,
    { type: 'user', message: { role: 'user', content } },
    toolUseResult && { toolUseResult, sourceToolAssistantUUID: agent.parent },
  );
export const toolUse = (name, input) => ({
  type: 'tool_use',
  id: `toolu_01${chars(B62, 22)}`,
  name,
  input,
  caller: { type: 'direct' },
});
export const toolResult = (agent, call, content, extra) =>
  user(agent, [{ tool_use_id: call.id, type: 'tool_result', content }], extra);

// One API response, one line per content block. Only new main files repeat the final usage on every line.
export function respond(agent, blocks) {
  const { session } = agent,
    hour = !agent.agentId && session.hourCache,
    fast = !agent.agentId && session.fast;
  if (random() < 0.4)
    blocks.unshift({
      type: 'thinking',
      thinking: session.old ? text(skewed(300, 1, 20000)) : '',
      signature: cut(BASE64, skewed(700, 0.9, 30000)),
    });
  if (agent.context > 165000) {
    agent.context = 0;
    agent.fresh = 35000;
  }
  const counted = {
    input: int(1, 9),
    output: skewed(260, 1.1, 30000),
    cacheWrite5m: hour ? 0 : agent.fresh,
    cacheWrite1h: hour ? agent.fresh : 0,
    cacheRead: agent.context,
  };
  bill(agent.model, counted);
  truth.responses++;
  const counts = {
    input_tokens: counted.input,
    cache_creation_input_tokens: agent.fresh,
    cache_read_input_tokens: counted.cacheRead,
  };
  const cache_creation = {
    ephemeral_5m_input_tokens: counted.cacheWrite5m,
    ephemeral_1h_input_tokens: counted.cacheWrite1h,
  };
  const snapshot = (output_tokens) => ({
    ...counts,
    cache_creation,
    output_tokens,
    service_tier: 'standard',
    inference_geo: 'not_available',
  });
  const iterations = [{ ...counts, output_tokens: counted.output, cache_creation, type: 'message' }];
  if (!session.old && random() < 0.002) {
    const advice = { input: int(20000, 90000), output: int(300, 3000) };
    bill(MODEL.new.fable, advice);
    iterations.push({
      input_tokens: advice.input,
      output_tokens: advice.output,
      cache_read_input_tokens: 0,
      cache_creation_input_tokens: 0,
      type: 'advisor_message',
      model: MODEL.new.fable,
    });
  }
  const final = session.old
    ? snapshot(counted.output)
    : {
        ...counts,
        output_tokens: counted.output,
        server_tool_use: { web_search_requests: 0, web_fetch_requests: 0 },
        service_tier: 'standard',
        cache_creation,
        inference_geo: 'not_available',
        iterations,
        speed: fast ? 'fast' : 'standard',
      };
  const id = `msg_01${chars(B62, 22)}`,
    requestId = `req_011${chars(B62, 21)}`;
  const stop = blocks.at(-1).type === 'tool_use' ? 'tool_use' : 'end_turn',
    early = snapshot(Math.min(counted.output, int(1, 8)));
  blocks.forEach((block, i) => {
    const done = i === blocks.length - 1 || (!session.old && !agent.agentId);
    emit(agent, {
      message: {
        model: agent.model,
        id,
        type: 'message',
        role: 'assistant',
        content: [block],
        stop_reason: done && !session.old ? stop : null,
        stop_sequence: null,
        usage: done ? final : early,
      },
      requestId,
      type: 'assistant',
    });
  });
  agent.total = agent.context + agent.fresh + counted.input + counted.output;
  agent.usage = final;
  agent.context += agent.fresh;
  agent.fresh = skewed(900, 1.1, 30000);
}

export function work(agent) {
  const calls = Array.from({ length: random() < 0.8 ? 1 : int(2, 3) }, () => {
    const name = pick(['Bash', 'Bash', 'Bash', 'Read', 'Read', 'Edit', 'Edit', 'Grep', 'Write']),
      file_path = `${agent.session.cwd}/src/${word()}.ts`;
    return toolUse(
      name,
      name === 'Bash'
        ? { command: text(skewed(120, 1, 4000)), description: prose() }
        : name === 'Edit'
          ? { file_path, old_string: text(skewed(200, 1, 8000)), new_string: text(skewed(350, 1, 12000)) }
          : name === 'Write'
            ? { file_path, content: text(skewed(1800, 1, 45000)) }
            : name === 'Grep'
              ? { pattern: word(), path: agent.session.cwd }
              : { file_path },
    );
  });
  respond(agent, [...(random() < 0.4 ? [{ type: 'text', text: text(skewed(120, 1, 5000)) }] : []), ...calls]);
  for (const call of calls) {
    if (agent.session.old)
      for (let i = int(1, 4); i--; )
        emit(agent, {
          type: 'progress',
          data: {
            type: 'hook_progress',
            hookEvent: 'PostToolUse',
            hookName: `PostToolUse:${call.name}`,
            command: 'callback',
          },
          parentToolUseID: call.id,
          toolUseID: call.id,
        });
    if (random() < 0.0003) {
      // worker screenshot: one line of 0.4 to 2 MB
      const data = cut(BASE64, int(2e5, 1e6));
      toolResult(agent, call, [{ type: 'image', source: { type: 'base64', data, media_type: 'image/png' } }], {
        type: 'image',
        file: { base64: data },
      });
      continue;
    }
    const body = text(skewed(650, 1.55, 160000));
    toolResult(
      agent,
      call,
      body,
      agent.agentId ? undefined : { stdout: body, stderr: '', interrupted: false, isImage: false },
    );
    if (!agent.session.old && random() < 0.45)
      emit(agent, { attachment: { type: 'hook_success', content: text(skewed(250, 1.6, 70000)) }, type: 'attachment' });
  }
}
