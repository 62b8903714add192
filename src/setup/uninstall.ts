import { HOSTS, type HostName } from '../core/vocabulary.js';
import { HOST } from '../hosts/index.js';
import type { Setup } from '../hosts/installer.js';
import { applyEdits, type Change, checkoutOf, forgetExcluded, removeEmptyFolders } from './edits.js';

/** Takes Waybill out of one host, or of all. The policy and the ledger stay. */
export async function uninstall(setup: Setup, host?: HostName): Promise<{ changes: Change[]; notices: string[] }> {
  const installers = (host ? [host] : HOSTS).map((name) => HOST[name].installer);
  const edits = installers.flatMap((installer) => installer.edits(setup, null));
  const changes = applyEdits(edits).filter(({ action }) => action !== 'unchanged');
  for (const { file, action } of changes) {
    const root = checkoutOf(setup, file);
    if (action !== 'removed' || setup.scope === 'user' || !file.startsWith(`${root}/`)) continue;
    await forgetExcluded(setup, file);
    removeEmptyFolders(root, file);
  }
  return { changes, notices: installers.flatMap((installer) => installer.leftBehind?.(setup) ?? []) };
}
