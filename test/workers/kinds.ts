import { runWorker } from '../../src/workers/run-worker.js';
import { installAgents } from '../support/agents.js';
import { scratch } from '../support/scratch.js';
import { scriptedApi } from '../support/scripted-api.js';

/** A `command` worker as a user would write one: it asks a model, and prints the answer. */
const SCRIPT = `
import { text } from 'node:stream/consumers';
const response = await fetch(process.argv[2] + '/v1/chat/completions', {
  method: 'POST',
  headers: { authorization: 'Bearer ' + process.env.WORKER_KEY },
  body: JSON.stringify({ model: 'small', messages: [{ role: 'user', content: await text(process.stdin) }] }),
});
const body = await response.json();
if (!response.ok) {
  console.error(response.status, body.error.message);
  process.exit(1);
}
process.stdout.write(body.choices[0].message.content);
`;

/** Each kind of worker: its spec for a scripted API at `url`, and its tool calls in its host's own words. */
export const KINDS = {
  'claude-code': {
    spec: (url) => ({ kind: 'claude-code', model: 'haiku', baseUrl: url }),
    model: 'claude-haiku-5-5',
    write: (file_path) => ({ name: 'Write', input: { file_path, content: 'written\n' } }),
    read: (file_path) => ({ name: 'Read', input: { file_path } }),
    shell: (command) => ({ name: 'Bash', input: { command } }),
  },
  codex: {
    spec: (url) => ({ kind: 'codex', model: 'gpt-6.2-sol', baseUrl: `${url}/v1` }),
    model: 'gpt-6.2-sol',
    write: (path) => ({
      name: 'apply_patch',
      input: `*** Begin Patch\n*** Add File: ${path}\n+written\n*** End Patch\n`,
    }),
    read: (path) => ({ name: 'exec_command', input: { cmd: `cat '${path}'` } }),
    shell: (cmd) => ({ name: 'exec_command', input: { cmd, login: false } }),
  },
  gemini: {
    spec: (url) => ({ kind: 'gemini', model: 'gemini-2.5-pro', baseUrl: url }),
    model: 'gemini-2.5-pro',
    write: (file_path) => ({ name: 'write_file', input: { file_path, content: 'written\n' } }),
    read: (file_path) => ({ name: 'read_file', input: { file_path } }),
    shell: (command) => ({ name: 'run_shell_command', input: { command } }),
  },
  'api (anthropic)': {
    spec: (url) => ({ kind: 'api', protocol: 'anthropic', model: 'claude-haiku-5-5', baseUrl: url }),
    model: 'claude-haiku-5-5',
  },
  'api (openai)': { spec: (url) => ({ kind: 'api', model: 'qwen3', baseUrl: `${url}/v1` }), model: 'qwen3' },
  command: {
    spec: (url) => ({ kind: 'command', command: ['node', 'worker.mjs', url], model: 'small' }),
    model: 'small',
  },
};

export const AGENT_KINDS = ['claude-code', 'codex', 'gemini'];

/** A worker of this kind in a scratch project, with a scripted API behind it. `run(order, spec)` gives it one turn. */
export async function workerOf(name, script, files = {}) {
  const kind = KINDS[name];
  const box = scratch({ files: { 'worker.mjs': SCRIPT, ...files }, git: true });
  installAgents(box);
  Object.assign(box.env, { WORKER_KEY: 'worker-key', CLAUDE_CODE_MAX_RETRIES: '0' });
  const api = await scriptedApi(script);
  const base = { brief: 'Do the task.', cwd: box.project, stage: 'work', items: [], commands: [], timeoutMs: 120_000 };
  const run = (order = {}, spec = {}) =>
    runWorker(
      { name: 'tested', folder: box.project, spec: { ...kind.spec(api.url), env: ['WORKER_KEY'], ...spec } },
      { ...base, access: 'read', ...order },
      box.env,
    );
  return { box, api, run };
}
