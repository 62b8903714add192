// Generated logs with known totals: dispatches, background runs, workflows, resumed copies and side questions.
import { join } from 'node:path';
import {
  emit,
  MODEL,
  now,
  resetTruth,
  respond,
  save,
  thread,
  toolResult,
  toolUse,
  truth,
  user,
  work,
} from './corpus-lines.mjs';
import { hex, int, pick, prose, random, reseed, setChinese, skewed, text, uuid, word } from './corpus-text.mjs';

function runAgent(session, dir, model, prompt, meta, mirror) {
  const agent = thread(session, model, `worker${hex(session.old ? 6 : 16)}`),
    report = text(skewed(2700, 0.87, 30000));
  agent.mirror = mirror;
  user(agent, prompt);
  agent.turns = skewed(7, 0.9, 120);
  for (let i = 1; i < agent.turns; i++) work(agent);
  respond(agent, [{ type: 'text', text: report }]);
  save(join(dir, `agent-${agent.agentId}.jsonl`), agent.lines);
  if (!session.old) save(join(dir, `agent-${agent.agentId}.meta.json`), [JSON.stringify(meta)]);
  return { ...agent, report };
}

function dispatch(agent) {
  const { session } = agent,
    type = pick(['general-purpose', 'general-purpose', 'Explore', 'Explore', 'reviewer']);
  const asked = random() < 0.1 ? pick(['sonnet', 'haiku', 'opus']) : undefined,
    prompt = text(skewed(1000, 0.8, 20000)),
    description = `${word()} ${word()} ${word()}`;
  const background = !session.old && random() < 0.35,
    model = session.models[asked ?? (type === 'Explore' ? 'haiku' : '')] ?? agent.model;
  const call = toolUse(session.old ? 'Task' : 'Agent', {
    description,
    subagent_type: type,
    model: asked,
    prompt,
    run_in_background: background || undefined,
  });
  truth.dispatches++;
  respond(agent, [call]);
  const worker = runAgent(
    session,
    join(session.dir, 'subagents'),
    model,
    prompt,
    { agentType: type, description, toolUseId: call.id, spawnDepth: 1 },
    session.old && { thread: agent, toolUseId: call.id },
  );
  if (background) {
    toolResult(agent, call, [{ type: 'text', text: `Launched. agentId: ${worker.agentId}` }], {
      isAsync: true,
      status: 'async_launched',
      agentId: worker.agentId,
      description,
      resolvedModel: model,
      prompt,
    });
    const note = `<task-notification>\n<task-id>${worker.agentId}</task-id>\n<tool-use-id>${call.id}</tool-use-id>\n<status>completed</status>\n<summary>Agent "${description}" finished</summary>\n<result>${worker.report}</result>\n<usage><subagent_tokens>${worker.total}</subagent_tokens><tool_uses>${worker.turns - 1}</tool_uses><duration_ms>60000</duration_ms></usage>\n</task-notification>`;
    agent.lines.push(
      JSON.stringify({
        type: 'queue-operation',
        operation: 'enqueue',
        timestamp: now(session),
        sessionId: session.id,
        content: note,
      }),
    );
    user(agent, note);
  } else {
    const content = [{ type: 'text', text: worker.report }]; // totalTokens and usage cover the last turn only, as in real files
    toolResult(agent, call, content, {
      status: 'completed',
      prompt,
      agentId: worker.agentId,
      agentType: session.old ? undefined : type,
      content,
      resolvedModel: session.old ? undefined : model,
      totalDurationMs: 60000,
      totalTokens: worker.total,
      totalToolUseCount: worker.turns - 1,
      usage: worker.usage,
    });
  }
}

function workflow(agent) {
  const run = `wf_${hex(8)}-${hex(3)}`,
    dir = join(agent.session.dir, 'subagents', 'workflows', run),
    call = toolUse('Workflow', { script: text(2000) }),
    journal = [];
  respond(agent, [call]);
  for (let i = int(2, 6); i--; ) {
    const worker = runAgent(agent.session, dir, agent.model, text(900), {
      agentType: 'workflow-subagent',
      spawnDepth: 1,
    });
    journal.push(JSON.stringify({ type: 'result', agentId: worker.agentId, result: worker.report }));
  }
  save(join(dir, 'journal.jsonl'), journal);
  toolResult(agent, call, `Workflow ${run} finished`, { status: 'completed', runId: run });
}

/**
 * Writes a Claude Code config folder of about that size, the same each time, and returns its true totals. `turns` gives
 * every conversation that length.
 */
export function writeCorpus(out, megabytes, turns) {
  reseed();
  resetTruth();
  const target = megabytes * 1e6;
  let previous;
  while (truth.bytes < target) {
    const resume = previous && random() < 0.05,
      old = resume ? previous.session.old : random() < 0.25,
      id = uuid();
    const cwd = resume ? previous.session.cwd : `/home/dev/project-${int(1, 12)}`,
      models = MODEL[old ? 'old' : 'new'];
    const model = pick([models.opus, models.opus, models.sonnet, models.fable ?? models.opus]);
    const session = {
      id,
      old,
      cwd,
      models,
      dir: join(out, 'projects', cwd.replaceAll('/', '-'), id),
      hourCache: random() < 0.8,
      fast: model === MODEL.new.opus && random() < 0.03,
      time: resume ? previous.session.time + 36e5 : Date.UTC(2026, old ? 1 : 6, 10) + int(0, 28 * 864e5),
    };
    setChinese(random() < 0.1);
    const agent = thread(session, model);
    if (resume) agent.lines = previous.lines.map((l) => l.replaceAll(previous.session.id, id)); // copied history: billed once
    for (let left = turns ?? skewed(70, 1.2, Math.min(4000, Math.ceil((target - truth.bytes) / 2e4))); left > 0; ) {
      session.promptId = uuid();
      agent.lines.push(
        JSON.stringify({
          type: 'file-history-snapshot',
          messageId: uuid(),
          snapshot: { trackedFileBackups: {}, timestamp: now(session) },
          isSnapshotUpdate: false,
        }),
      );
      user(agent, text(skewed(150, 1.2, 20000)));
      for (let i = int(1, 14); i-- && left-- > 0; )
        random() < 0.055 ? dispatch(agent) : !old && random() < 0.001 ? workflow(agent) : work(agent);
      respond(agent, [{ type: 'text', text: text(skewed(700, 0.9, 12000)) }]);
      emit(agent, { type: 'system', subtype: 'turn_duration', durationMs: int(1e3, 6e5) });
      if (!old)
        for (const type of ['last-prompt', 'ai-title', 'mode', 'permission-mode'])
          agent.lines.push(JSON.stringify({ type, value: prose(), sessionId: id }));
      if (random() < 0.01)
        emit(agent, {
          type: 'assistant',
          message: {
            id: uuid(),
            model: '<synthetic>',
            role: 'assistant',
            stop_reason: 'stop_sequence',
            type: 'message',
            usage: { input_tokens: 0, output_tokens: 0, cache_creation_input_tokens: 0, cache_read_input_tokens: 0 },
            content: [{ type: 'text', text: 'API Error: overloaded' }],
          },
          isApiErrorMessage: true,
        });
    }
    if (!old && !resume && random() < 0.03) {
      // A side question: replays the parent's messages under new request ids
      const side = thread(session, model, `aside_question-${hex(16)}`);
      side.lines = agent.lines
        .slice(0, 40)
        .map((l) =>
          l
            .replace('"isSidechain":false', `"isSidechain":true,"agentId":"${side.agentId}"`)
            .replace('"requestId":"req_011', '"requestId":"req_022'),
        );
      user(side, text(80));
      respond(side, [{ type: 'text', text: text(400) }]);
      save(join(session.dir, 'subagents', `agent-${side.agentId}.jsonl`), side.lines);
    }
    save(`${session.dir}.jsonl`, agent.lines);
    previous = agent;
  }
  return truth;
}
