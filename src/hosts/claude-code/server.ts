import { join } from 'node:path';
import { userHome } from '../../system/home.js';
import { mainCheckout } from '../../system/project.js';
import type { ServerSettings, Setup } from '../installer.js';
import { serverCommand, serverInJson, withServerInJson } from '../server-settings.js';

/** Where `claude mcp add` puts a server for one user. The project's `.mcp.json` is for teams to commit. */
const file = ({ env }: Setup): string => join(env.CLAUDE_CONFIG_DIR || userHome(env), '.claude.json');

/** Claude Code keeps one entry for all the worktrees of a repository. */
const parentsOf = ({ scope, root }: Setup): string[] => (scope === 'user' ? [] : ['projects', mainCheckout(root)]);

export const claudeCodeServer: ServerSettings = {
  file,
  read: (text, setup) => serverInJson(text, file(setup), parentsOf(setup)),
  edit: (text, setup, policy) =>
    withServerInJson(text, file(setup), parentsOf(setup), policy && (() => ({ type: 'stdio', ...serverCommand() }))),
};
