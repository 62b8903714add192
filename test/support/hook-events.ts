import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { callHook, hereOrSpawned } from './in-process.js';
import { checkout } from './scratch.js';

const hookFile = join(checkout, 'dist/waybill-hook.cjs');
const mainFile = join(checkout, 'dist/hook.main.cjs');

/**
 * Plays Claude Code's side of the hook protocol, for what the real CLI can't be made to do on demand: races, repeated
 * events and broken payloads. The hook is the real, built one, and logs are written as the host writes them.
 * `start` always runs it as a process. `fire` calls it in the test's process, unless events overlap.
 */
export function playHost(box, { session = 'session-1', env: hostEnv = {} } = {}) {
  const transcript = join(box.env.CLAUDE_CONFIG_DIR, 'projects/p', `${session}.jsonl`);
  const logs = join(transcript.replace('.jsonl', ''), 'subagents');
  mkdirSync(logs, { recursive: true });
  let serial = 0;

  const start = (event, input, env) => box.exec([process.execPath, hookFile, 'claude-code', event], { input, env });
  const payload = (event, fields) =>
    JSON.stringify({
      session_id: session,
      transcript_path: transcript,
      cwd: box.project,
      permission_mode: 'default',
      model: 'claude-opus-5-6',
      hook_event_name: event,
      ...fields,
    });
  const read = ({ code, stdout, stderr }) => {
    if (code !== 0) throw new Error(`the hook exited ${code}: ${stderr}`);
    const { hookSpecificOutput: specific = {}, systemMessage, reason } = JSON.parse(stdout || '{}');
    const decision = specific.permissionDecision;
    return {
      stdout,
      decision,
      denial: decision === 'deny' ? specific.permissionDecisionReason : undefined,
      input: specific.updatedInput,
      told: specific.additionalContext,
      shown: systemMessage,
      sendBack: reason,
    };
  };
  async function fire(event, fields = {}, more = {}) {
    const env = { ...hostEnv, ...more };
    const input = payload(event, fields);
    const asProcess = () => start(event, input, env);
    // The launcher decides which prompts reach the hook at all.
    if (event === 'UserPromptSubmit') return read(await asProcess());
    const place = { env: { ...box.env, ...env }, cwd: box.project };
    return read(await hereOrSpawned(place, () => callHook(mainFile, { host: 'claude-code', event, input }), asProcess));
  }
  const call = (prompt, { callId = `toolu_${++serial}`, event = {}, ...input } = {}) => ({
    tool_name: 'Agent',
    tool_use_id: callId,
    tool_input: { description: 'work', subagent_type: 'general-purpose', prompt, ...input },
    ...event,
  });

  async function dispatch(prompt, options) {
    const fields = call(prompt, options);
    const answer = await fire('PreToolUse', fields);
    const callId = fields.tool_use_id;
    const agentId = `a${++serial}`;
    const model = `claude-${answer.input?.model ?? fields.tool_input.model ?? 'opus'}-5-${answer.input?.model === 'haiku' ? 5 : 6}`;
    const log = join(logs, `agent-${agentId}.jsonl`);
    const write = (type, message, more) => {
      writeFileSync(
        log.replace('.jsonl', '.meta.json'),
        JSON.stringify({ agentType: 'general-purpose', toolUseId: callId, spawnDepth: 1 }),
      );
      appendFileSync(
        log,
        `${JSON.stringify({ type, cwd: box.project, timestamp: new Date().toISOString(), message, ...more })}\n`,
      );
    };
    const answerWith = (content, usage = {}) =>
      write('assistant', {
        id: `msg_${++serial}`,
        model,
        content,
        stop_reason: 'end_turn',
        usage: { input_tokens: 100, output_tokens: 20, ...usage },
      });
    const use = (name, input, isError = false) => {
      const id = `toolu_${++serial}`;
      answerWith([{ type: 'tool_use', id, name, input }]);
      write('user', { content: [{ type: 'tool_result', tool_use_id: id, content: 'output', is_error: isError }] });
    };
    const agent = { agent_id: agentId, agent_type: 'general-purpose' };
    const stopAgain = (text, more = {}) =>
      fire('SubagentStop', {
        ...agent,
        model,
        agent_transcript_path: log,
        last_assistant_message: text,
        stop_hook_active: false,
        ...more,
      });
    let stops = 0;
    return {
      ...answer,
      agentId,
      callId,
      use,
      stopAgain,
      launch: (status = 'async_launched') =>
        fire('PostToolUse', { ...fields, tool_response: { status, agentId, resolvedModel: model } }),
      fail: (error, text) => fire('StopFailure', { ...agent, error, last_assistant_message: text }),
      start: (env) => fire('SubagentStart', agent, env),
      edit(files) {
        box.write(files);
        for (const path of Object.keys(files)) use('Edit', { file_path: join(box.project, path) });
      },
      async run(command) {
        use('Bash', { command }, (await box.exec(['sh', '-c', command])).code !== 0);
      },
      stop(text, { usage, ...more } = {}) {
        answerWith([{ type: 'text', text }], usage);
        return stopAgain(text, { stop_hook_active: stops++ > 0, ...more });
      },
      handBack: (input) => fire('PreToolUse', { ...agent, tool_name: 'SubagentHandback', tool_input: input }),
      /** The event comes first, and the response that led to it reaches the log later, as on a busy machine. */
      async endAheadOfLog(how, text, usage) {
        const id = `toolu_${++serial}`;
        const handback = { tool_name: 'SubagentHandback', tool_use_id: id, tool_input: { message: text } };
        const error = `Agent terminated early due to an API error: ${text}`;
        const answer =
          how === 'handback'
            ? fire('PreToolUse', { ...agent, ...handback })
            : fire('PostToolUseFailure', { ...fields, error });
        await sleep(700);
        answerWith(
          [
            {
              type: 'tool_use',
              id,
              name: how === 'handback' ? 'SubagentHandback' : 'Read',
              input: handback.tool_input,
            },
          ],
          usage,
        );
        if (how === 'error') write('assistant', { content: text }, { isApiErrorMessage: true });
        return answer;
      },
      returned: (text) =>
        fire('PostToolUse', {
          ...fields,
          tool_response: {
            status: 'completed',
            agentId,
            resolvedModel: model,
            content: text ? [{ type: 'text', text }] : [],
          },
        }),
    };
  }

  return { start, payload, read, fire, call, dispatch, transcript };
}
