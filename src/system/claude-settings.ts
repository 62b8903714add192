// Where Claude Code keeps its settings. Its deny rules bind a model's check under every host, so evidence reads them too.
import { join } from 'node:path';
import { type Environment, userHome } from './home.js';
import { listFolder } from './list-folder.js';

export const MANAGED_FOLDER =
  process.platform === 'darwin' ? '/Library/Application Support/ClaudeCode' : '/etc/claude-code';

export function claudeConfigFolder(env: Environment): string {
  return env.CLAUDE_CONFIG_DIR || join(userHome(env), '.claude');
}

/** An administrator's settings. */
export function managedSettings(folder = MANAGED_FOLDER): string[] {
  const dropIns = listFolder(join(folder, 'managed-settings.d')).filter((file) => file.endsWith('.json'));
  return [...dropIns.toReversed(), join(folder, 'managed-settings.json')];
}
