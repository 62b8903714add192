import { HOSTS, type HostName } from '../core/vocabulary.js';
import { enabledPlugin } from '../hosts/claude-code/plugin.js';
import type { Setup } from '../hosts/installer.js';
import { applyEdits, type Change, checkoutOf, forgetExcluded, removeEmptyFolders } from './edits.js';
import { INSTALLERS } from './installers.js';
import { settingsEdits } from './settings-edits.js';

const PLUGIN_STAYS = "Waybill's plugin is still on in Claude Code. Remove it with `claude plugin uninstall waybill`.";

/** Takes Waybill out of one host, or of all. The policy and the ledger stay. */
export async function uninstall(setup: Setup, host?: HostName): Promise<{ changes: Change[]; notices: string[] }> {
  const hosts = host ? [host] : HOSTS;
  const edits = hosts.flatMap((name) => {
    const installer = INSTALLERS[name];
    return [...settingsEdits(installer, setup, null), ...(installer.extras?.(setup, null) ?? [])];
  });
  const changes = applyEdits(edits).filter(({ action }) => action !== 'unchanged');
  for (const { file, action } of changes) {
    const root = checkoutOf(setup, file);
    if (action !== 'removed' || setup.scope === 'user' || !file.startsWith(`${root}/`)) continue;
    await forgetExcluded(setup, file);
    removeEmptyFolders(root, file);
  }
  const hasPlugin = hosts.includes('claude-code') && enabledPlugin(setup.root, setup.env);
  return { changes, notices: hasPlugin ? [PLUGIN_STAYS] : [] };
}
