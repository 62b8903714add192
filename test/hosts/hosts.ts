import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { END_MARKER } from '../../src/core/report/answer-table.js';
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

/** What a hook sees of a message on OpenAI's own servers. */
export const CIPHERTEXT = `gAAAAAB${'pQ3x_Zk-9'.repeat(20)}==`;
const added = (path, text) => `*** Add File: ${path}\n${text.replace(/^/gm, '+')}\n`;
function patch(body) {
  const whole = `*** Begin Patch\n${body}*** End Patch`;
  return { name: 'exec', input: `text(await tools.apply_patch(${JSON.stringify(whole)}))` };
}
export const fenced = (yaml) => `\`\`\`waybill\n${yaml}\n\`\`\``;
export const contractFolderIn = ({ text }) => /write this to (.*)\/NAME\.yaml/.exec(text)[1];

/**
 * Each host: its models, how its controller hands work out and waits, and how its worker answers. `contract` gives a
 * controller's replies that hand out contracts, `escalate` the call that a verdict asks for, and `writes` the flags that
 * let a worker `shell`.
 */
export const HOSTS = {
  'claude-code': {
    use: useClaudeCode,
    models: { cheap: 'haiku', dear: 'opus' },
    dispatch: (prompt) => ({ name: 'Agent', input: { description: 'Task', prompt, run_in_background: false } }),
    answer: (text) => ({ text }),
    contract: (yamls) => [{ tools: yamls.map((yaml) => HOSTS['claude-code'].dispatch(fenced(yaml))) }],
    escalate: (told) => /```waybill\ncontinue: \w+\n```/.exec(told)?.map(HOSTS['claude-code'].dispatch),
    shell: (command) => ({ name: 'Bash', input: { command } }),
    writes: ['--allowedTools', 'Bash', '--permission-mode', 'default'],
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
    contract: (yamls, first = 0) => [
      (request) => {
        const file = (yaml, index) => added(`${contractFolderIn(request)}/task_${first + index}.yaml`, yaml);
        return { tools: [patch(yamls.map(file).join(''))] };
      },
      { tools: yamls.map((_, index) => HOSTS.codex.dispatch(CIPHERTEXT, first + index)) },
    ],
    escalate: (told) =>
      told
        .match(/(?<=the task_name )continue_d\w+/g)
        ?.map((task_name) => collaborate('spawn_agent', { task_name, message: CIPHERTEXT, fork_turns: 'none' })),
    shell: (cmd) => ({ name: 'exec_command', input: { cmd } }),
    create: (path, text) => patch(added(path, text)),
    replace: (path, from, to) =>
      patch(`*** Update File: ${path}\n@@\n${from.replace(/^/gm, '-')}\n${to.replace(/^/gm, '+')}\n`),
    // The sandbox puts a `.git` in each writable folder while a command runs, and other tests would find one in /tmp.
    writes: ['-s', 'workspace-write', '-c', 'sandbox_workspace_write.exclude_slash_tmp=true'],
  },
  gemini: {
    use: useGemini,
    models: { cheap: 'gemini-2.5-flash', dear: 'gemini-2.5-pro' },
    dispatch: (prompt) => ({ name: 'invoke_agent', input: { agent_name: 'generalist', prompt } }),
    answer(text, { body }) {
      // The generalist must wrap its text, and a user's agent must not.
      const result = JSON.stringify(body.tools).includes('"required":["response"]') ? { response: text } : text;
      return { tools: [{ name: 'complete_task', input: { result } }] };
    },
    contract: (yamls) => [{ tools: yamls.map((yaml) => HOSTS.gemini.dispatch(fenced(yaml))) }],
    shell: (command) => ({ name: 'run_shell_command', input: { command } }),
    create: (file_path, content) => ({ name: 'write_file', input: { file_path, content } }),
    replace: (file_path, old_string, new_string) => ({
      name: 'replace',
      input: { file_path, old_string, new_string, instruction: 'Replace it.' },
    }),
    writes: ['--yolo'],
  },
};

/**
 * A project with the real host and `waybill init`'s hook. `policy` is laid over a two-rung ladder of the host's own
 * models, and null leaves the policy to `init`. Sessions start the MCP server only with `server`.
 */
export async function gatedHost(name, { policy = {}, script, files = {}, trusted = true, server = false }) {
  const host = HOSTS[name];
  const box = scratch({ files, git: true });
  const api = await scriptedApi(script ?? (() => 'Done.'));
  const start = host.use(box, api);
  const session = (prompt, args = [], options = {}) =>
    start(prompt, [...args, ...(server ? [] : WITHOUT_SERVER[name])], options);
  const workers = Object.fromEntries(Object.entries(host.models).map(([rung, model]) => [rung, { kind: name, model }]));
  if (policy)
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

/** A controller that gives these replies, and then waits for its workers and escalates as it is told. */
export function controlling(name, replies) {
  const { escalate, wait } = HOSTS[name];
  return inTurn(...replies, ({ latest, text }) => {
    const tools = escalate?.(latest);
    if (tools) return { tools };
    const [started, ended] = [/\{"task_name"/g, /FINAL_ANSWER\nTask name: \/root\n/g].map((sign) => text.match(sign));
    return wait && started?.length > (ended?.length ?? 0)
      ? { tools: [collaborate('wait_agent', { timeout_ms: 10_000 })] }
      : 'Finished.';
  });
}

export const renaming = (items) =>
  `items: ${items}\nstep: Rename oldName to newName\noutput: Edits\ncheck: '! grep -qw oldName "$ITEM"'`;
export const withOldName = (...paths) => Object.fromEntries(paths.map((path) => [path, 'export const oldName = 1;\n']));

/** A worker that reports all of its items done, whichever of them `does` picks for renaming. */
export function renamer(name, does) {
  const { answer, shell } = HOSTS[name];
  return (request) => {
    const given = /Your \d+ items?:\n((?:- .*\n)+)/.exec(request.prompt)[1].match(/(?<=^- ).*/gm);
    const chosen = does(given, request);
    const isPrompted = request.turn === 0 || request.latest.includes('Waybill did not accept');
    if (isPrompted && chosen.length > 0) return { tools: [shell(`sed -i s/oldName/newName/ ${chosen.join(' ')}`)] };
    const rows = given.map((item) => `| ${item} | done | ${item} | | |`);
    const table = ['| item | status | files | verified | questions |', '|---|---|---|---|---|', ...rows, END_MARKER];
    return { delayMs: 300, ...answer(table.join('\n'), request) };
  };
}
