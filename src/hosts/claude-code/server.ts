import { basename, dirname, join, resolve } from 'node:path';
import { userHome } from '../../system/home.js';
import { isFile } from '../../system/is-file.js';
import { realPath } from '../../system/project.js';
import { readIfPresent } from '../../system/read-text.js';
import type { ServerSettings, Setup } from '../installer.js';
import { serverCommand, serverInJson, withServerInJson } from '../server-settings.js';

/** Where `claude mcp add` puts a server for one user. The project's `.mcp.json` is for teams to commit. */
const file = ({ env }: Setup): string => join(env.CLAUDE_CONFIG_DIR || userHome(env), '.claude.json');

const parentsOf = ({ scope, root }: Setup): string[] => (scope === 'user' ? [] : ['projects', mainWorktree(root)]);

export const claudeCodeServer: ServerSettings = {
  file,
  read: (text, setup) => serverInJson(text, file(setup), parentsOf(setup)),
  edit: (text, setup, policy) =>
    withServerInJson(text, file(setup), parentsOf(setup), policy && (() => ({ type: 'stdio', ...serverCommand() }))),
};

/** Claude Code keeps one entry for all the worktrees of a repository. */
function mainWorktree(root: string): string {
  const link = join(root, '.git');
  if (!isFile(link)) return root;
  const own = resolve(root, (readIfPresent(link) ?? '').replace(/^gitdir:/, '').trim());
  const common = readIfPresent(join(own, 'commondir'));
  if (common === null) return root; // A submodule.
  const shared = realPath(resolve(own, common.trim()));
  return basename(shared) === '.git' ? dirname(shared) : shared;
}
