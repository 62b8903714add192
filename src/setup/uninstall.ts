import { lstatSync } from 'node:fs';
import { HOSTS, type HostName } from '../core/vocabulary.js';
import { withHooks } from '../hosts/hook-settings.js';
import type { FileEdit, Setup } from '../hosts/installer.js';
import { readIfPresent } from '../system/read-text.js';
import { applyEdits, type Change } from './edits.js';
import { INSTALLERS } from './installers.js';

/** Takes Waybill out of one host, or of all. The policy and the ledger stay. */
export function uninstall(setup: Setup, host?: HostName): Change[] {
  const edits = (host ? [host] : HOSTS).flatMap((name): FileEdit[] => {
    const installer = INSTALLERS[name];
    const file = installer.hookFile(setup);
    const before = readIfPresent(file);
    const after = before && withHooks(before, file, {});
    const nothingElse = after !== before && after?.replace(/\s/g, '') === '{}' && !lstatSync(file).isSymbolicLink();
    return [
      { file, text: nothingElse ? null : after, what: `the hooks for ${installer.title}` },
      ...(installer.extras?.(setup, null) ?? []),
    ];
  });
  return applyEdits(edits).filter(({ action }) => action !== 'unchanged');
}
