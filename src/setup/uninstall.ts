import { HOSTS, type HostName } from '../core/vocabulary.js';
import type { Setup } from '../hosts/installer.js';
import { applyEdits, type Change } from './edits.js';
import { INSTALLERS } from './installers.js';
import { settingsEdits } from './settings-edits.js';

/** Takes Waybill out of one host, or of all. The policy and the ledger stay. */
export function uninstall(setup: Setup, host?: HostName): Change[] {
  const edits = (host ? [host] : HOSTS).flatMap((name) => {
    const installer = INSTALLERS[name];
    return [...settingsEdits(installer, setup, null), ...(installer.extras?.(setup, null) ?? [])];
  });
  return applyEdits(edits).filter(({ action }) => action !== 'unchanged');
}
