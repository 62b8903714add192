import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import { claudeConfigFolder } from '../../system/claude-settings.js';
import type { Environment } from '../../system/home.js';
import { readIfPresent } from '../../system/read-text.js';
import type { Plugin } from '../diagnosis.js';
import { modWasLoaded } from './presence.js';

const ID = 'waybill@waybill';

/** Waybill's plugin, where the settings turn it on. Claude Code loads it in place, from the package that it was added from. */
export function enabledPlugin(project: string, env: Environment): Plugin | null {
  const read = (file: string) => parse(readIfPresent(file) ?? '');
  const user = join(claudeConfigFolder(env), 'settings.json');
  const files = [...['settings.local.json', 'settings.json'].map((name) => join(project, '.claude', name)), user];
  const file = files.find((each) => read(each)?.enabledPlugins?.[ID] !== undefined);
  const folder = read(join(claudeConfigFolder(env), 'plugins/known_marketplaces.json'))?.waybill?.installLocation;
  if (!file || !read(file).enabledPlugins[ID] || typeof folder !== 'string') return null;
  const gate = ['node', join(folder, 'dist/plugin-hook.cjs'), 'claude-code', 'PreToolUse'];
  return { file, scope: file === user ? 'user' : 'project', gate, modWasLoaded: modWasLoaded(env) };
}
