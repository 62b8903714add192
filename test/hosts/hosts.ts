import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { listHooks } from '../../src/hosts/codex/trust.js';
import { attemptsOf } from '../../src/ledger/attempts.js';
import { dispatches } from '../../src/ledger/dispatches.js';
import { Ledger } from '../../src/ledger/ledger.js';
import { useClaudeCode, useCodex, useGemini, WITHOUT_SERVER } from '../support/agents.js';
import { scratch } from '../support/scratch.js';
import { inTurn, scriptedApi } from '../support/scripted-api.js';

/** Does what a user does in Codex's /hooks. */
export async function trustCodexHooks(box) {
  for (const { key, currentHash } of await listHooks(box.project, box.env)) {
    appendFileSync(
      join(box.env.CODEX_HOME, 'config.toml'),
      `\n[hooks.state.${JSON.stringify(key)}]\ntrusted_hash = "${currentHash}"\n`,
    );
  }
}

export const collaborate = (name, input) => ({ name, namespace: 'collaboration', input });

/** Each host: its models, how its controller hands work out and waits, and how its worker answers. */
export const HOSTS = {
  'claude-code': {
    use: useClaudeCode,
    models: { cheap: 'haiku', dear: 'opus' },
    dispatch: (prompt) => ({ name: 'Agent', input: { description: 'Task', prompt, run_in_background: false } }),
    answer: (text) => ({ text }),
  },
  codex: {
    use: useCodex,
    models: { cheap: 'gpt-6-luna', dear: 'gpt-6.3-astra' },
    afterInit: trustCodexHooks,
    dispatch: (message, index = 0) =>
      collaborate('spawn_agent', { task_name: `task_${index}`, message, fork_turns: 'none' }),
    // The controller waits once it has started a worker whose answer has not come.
    wait: ({ text }) =>
      text.includes('{"task_name"') &&
      !(text.includes('FINAL_ANSWER\nTask name: /root\n') && text.includes('"timed_out"'))
        ? { tools: [collaborate('wait_agent', { timeout_ms: 10_000 })] }
        : null,
    answer: (text) => ({ text }),
  },
  gemini: {
    use: useGemini,
    models: { cheap: 'gemini-2.5-flash', dear: 'gemini-2.5-pro' },
    afterInit: (box) =>
      box.write({
        [join(box.home, '.gemini/agents/cheap.md')]:
          '---\nname: cheap\ndescription: Cheap\nmodel: gemini-2.5-flash\n---\nWork.\n',
      }),
    dispatch: (prompt) => ({ name: 'invoke_agent', input: { agent_name: 'generalist', prompt } }),
    answer(text, { body }) {
      // The generalist must wrap its text, and a user's agent must not.
      const result = JSON.stringify(body.tools).includes('"required":["response"]') ? { response: text } : text;
      return { tools: [{ name: 'complete_task', input: { result } }] };
    },
  },
};

/**
 * A project with the real host and `waybill init`'s hook. `policy` is laid over a two-rung ladder of the host's own
 * models. Sessions start the MCP server only with `server`.
 */
export async function gatedHost(name, { policy = {}, script, files = {}, trusted = true, server = false }) {
  const host = HOSTS[name];
  const box = scratch({ files, git: true });
  const api = await scriptedApi(script ?? (() => 'Done.'));
  const start = host.use(box, api);
  const session = (prompt, args = [], options = {}) =>
    start(prompt, [...args, ...(server ? [] : WITHOUT_SERVER[name])], options);
  const workers = Object.fromEntries(Object.entries(host.models).map(([rung, model]) => [rung, { kind: name, model }]));
  box.write({
    [join(box.state, 'policy.yaml')]: JSON.stringify({
      version: 1,
      ladder: ['cheap', 'dear'],
      workers,
      rules: [],
      ...policy,
    }),
  });
  const init = await box.waybill(['init', '--host', name, '--user']);
  if (init.code !== 0) throw new Error(init.stderr);
  if (trusted) await host.afterInit?.(box);

  const recorded = () => {
    const ledger = new Ledger(box.state);
    const rows = dispatches
      .where(ledger, 'true ORDER BY startedAt')
      .map((row) => ({ ...row, attempts: attemptsOf(ledger, row.id) }));
    ledger.close();
    return rows;
  };
  const requestsOf = (isWorker) => api.requests.filter(({ agentId }) => (agentId !== null) === isWorker);
  return {
    box,
    api,
    session,
    recorded,
    workerRequests: () => requestsOf(true),
    controllerRead: () => requestsOf(false).at(-1).text,
  };
}

/** A controller that hands these prompts out at once and waits, and workers that reply with `worker(request)`. */
export function handOut(name, prompts, worker = (request) => HOSTS[name].answer('All is as it should be.', request)) {
  const { dispatch, wait } = HOSTS[name];
  const controller = inTurn({ tools: prompts.map(dispatch) }, (request) => wait?.(request) ?? 'Finished.');
  // Workers take a moment: Codex waits out its whole timeout for one that has ended already.
  return (request) => (request.agentId ? { delayMs: 500, ...worker(request) } : controller(request));
}
