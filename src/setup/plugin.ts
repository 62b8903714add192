// Claude Code's plugin is added and removed by Claude Code, which keeps its own records of it.
import { WaybillError } from '../core/errors.js';
import { clip, oneLine, shellQuote } from '../core/text.js';
import { enabledPlugin } from '../hosts/claude-code/plugin.js';
import type { Setup } from '../hosts/installer.js';
import { packageRoot } from '../system/package-root.js';
import { runProcess } from '../system/process.js';
import type { Change } from './edits.js';

const WHAT = 'the plugin';
const TIMEOUT_MS = 120_000;

/** The settings that turn the plugin on for all that `setup` covers. */
export function pluginFile({ scope, root, env }: Setup): string | null {
  const plugin = enabledPlugin(root, env);
  return plugin && (scope === 'project' || plugin.scope === 'user') ? plugin.file : null;
}

export async function addPlugin(setup: Setup): Promise<Change> {
  const before = pluginFile(setup);
  if (before) return { file: before, what: WHAT, action: 'unchanged' };
  await claudePlugin(setup, 'install', 'waybill', '--marketplace', packageRoot.replace(/\/$/, ''));
  const file = pluginFile(setup);
  if (file) return { file, what: WHAT, action: 'wrote' };
  const hint = 'Run `claude plugin enable waybill@waybill`.';
  throw new WaybillError('the plugin is installed, and a setting keeps it off', { code: 'blocked', hint });
}

/** From this scope alone. */
export async function removePlugin(setup: Setup): Promise<Change[]> {
  const plugin = enabledPlugin(setup.root, setup.env);
  if (plugin?.scope !== setup.scope) return [];
  await claudePlugin(setup, 'uninstall', 'waybill@waybill');
  return [{ file: plugin.file, what: WHAT, action: 'removed' }];
}

async function claudePlugin({ scope, root, env }: Setup, ...words: string[]): Promise<void> {
  const command = ['claude', 'plugin', ...words, '--scope', scope === 'user' ? 'user' : 'local'];
  const { exitCode, startError, stdout, stderr } = await runProcess(command, { cwd: root, env, timeoutMs: TIMEOUT_MS });
  if (exitCode === 0) return;
  const said = clip(oneLine(startError ?? (stderr || stdout || 'it did not finish')), 400);
  throw new WaybillError(`Claude Code could not ${words[0]} the plugin: ${said}`, {
    code: 'blocked',
    hint: `The hooks don't need it. To try again: ${command.map(shellQuote).join(' ')}`,
  });
}
