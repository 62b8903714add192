import { join } from 'node:path';
import { agentCall, converse, installedProject, renameContract } from '../support/claude-project.js';
import { checkout } from '../support/scratch.js';

export const PLUGIN = ['--plugin-dir', join(checkout, 'plugin')];

/** A project in which `init`'s hooks, the plugin's hooks and its mod all run. */
export async function withBoth({ files = {}, policy = '', permissions } = {}) {
  const box = await installedProject({ files, policy: `checks: { allow: ["grep *"] }\n${policy}` });
  if (permissions) box.write({ [join(box.env.CLAUDE_CONFIG_DIR, 'settings.json')]: JSON.stringify({ permissions }) });
  const talk = ({ args = [], ...scripts }) =>
    converse(box, { ...scripts, args: [...PLUGIN, '--allowedTools', 'Workflow', 'Skill', ...args] });
  return Object.assign(box, { talk });
}

/** Makes its calls once, and obeys no verdict. */
export const once =
  (...tools) =>
  ({ turn }) =>
    turn === 0 ? { tools } : 'Noted.';

export const rename = (more) => agentCall(renameContract(), more);

export const workflow = (body) => ({
  name: 'Workflow',
  input: { script: `export const meta = { name: 'w', description: 'many' }\n${body}` },
});
