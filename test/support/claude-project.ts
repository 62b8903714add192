import { expect } from 'vitest';
import { useClaudeCode, WITHOUT_SERVER } from './agents.js';
import { scratch } from './scratch.js';
import { scriptedApi } from './scripted-api.js';

export const sourceFiles = (total, folder = 'src') =>
  Array.from({ length: total }, (_, index) => `${folder}/f${String(index + 1).padStart(2, '0')}.js`);

export const withOldName = (paths) => Object.fromEntries(paths.map((path) => [path, 'export const oldName = 1;\n']));

export const block = (body) => `\`\`\`waybill\n${body}\n\`\`\``;

export const renameContract = (items = 'src/*.js', more = '') =>
  block(
    `items: ${items}\nstep: Rename oldName to newName.\noutput: The edited files.\ncheck: '! grep -qw oldName "$ITEM"'\n${more}`,
  );

export const reportOn = (items, { status = 'done', verified = '', question = '' } = {}) =>
  [
    '| item | status | files | verified | questions |',
    '|---|---|---|---|---|',
    ...items.map((item) => `| ${item} | ${status} | ${item} | ${verified} | ${question} |`),
    'END OF REPORT',
  ].join('\n');

export const agentCall = (prompt, more = {}) => ({
  name: 'Agent',
  input: { description: 'rename', subagent_type: 'general-purpose', run_in_background: false, prompt, ...more },
});

export const bash = (command) => ({ tools: [{ name: 'Bash', input: { command } }] });

export const renaming = (paths) => bash(`sed -i s/oldName/newName/ ${paths.join(' ')}`);

/** The items that Waybill listed for a worker. */
export const itemsGiven = (prompt) =>
  [...(/Your \d+ items?:\n((?:- .*\n)+)/.exec(prompt)?.[1] ?? '').matchAll(/^- (.*)$/gm)].map(([, item]) => item);

const initialised = new WeakSet();

/** A git project with Waybill installed by `init`. `policy` is YAML to use in place of the preset's. */
export async function installedProject({ files = {}, init = [], policy = null, git = true } = {}) {
  const box = scratch({ files, git });
  expect(await box.waybill(['init', ...init])).toMatchObject({ code: 0 });
  if (policy) {
    box.write({ 'waybill.yaml': `version: 1\n${policy}\n` });
    expect(await box.waybill(['trust', '--yes'])).toMatchObject({ code: 0 });
  }
  initialised.add(box);
  return Object.assign(box, {
    /** Oldest first. */
    log: async () => (await box.waybill(['log', '--json'])).json().reverse(),
  });
}

/**
 * Runs the real Claude Code, on Opus, with one script for the controller and one for its workers. In an
 * `installedProject` it starts Waybill's MCP server, which costs more than the host does, only if `args` allow its tools.
 */
export async function converse(box, { controller, worker, args = [], env = {}, cwd, onStart = () => {} }) {
  const api = await scriptedApi((request) => (request.agentId ? worker(request) : controller(request)));
  const flags = ['--model', 'opus', '--permission-mode', 'acceptEdits', '--allowedTools', 'Bash', ...args];
  if (initialised.has(box) && !args.some((arg) => arg.includes('mcp'))) flags.push(...WITHOUT_SERVER['claude-code']);
  const running = useClaudeCode(box, api)('Go.', flags, { env, cwd });
  onStart(running.child);
  const result = await running;
  const workers = api.requests.filter(({ agentId }) => agentId);
  const own = api.requests.filter(({ agentId }) => !agentId);
  return { result, workers, controller: own, told: own.at(-1)?.text ?? '' };
}
