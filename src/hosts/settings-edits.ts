import { lstatSync } from 'node:fs';
import { HOST_FACTS } from '../core/hosts.js';
import type { Policy } from '../core/policy/policy.js';
import type { HostName } from '../core/vocabulary.js';
import { readIfPresent } from '../system/read-text.js';
import { withHooks } from './hook-settings.js';
import type { FileEdit, HostSettings, Setup } from './installer.js';

/** Plans a host's hooks and MCP server, which may share a file. With no policy, it plans to take them out. */
export function settingsEdits(
  host: HostName,
  settings: HostSettings,
  setup: Setup,
  policy: Policy | null,
  { server = true } = {},
): FileEdit[] {
  const { title } = HOST_FACTS[host];
  const [hookFile, serverFile] = [settings.hookFile(setup), settings.server.file(setup)];
  const hooks = (text: string): string => withHooks(text, hookFile, policy ? settings.hooks(policy) : {});
  // Settings that can't be parsed are no obstacle to an uninstall, unless Waybill is in them.
  const servers = (text: string): string =>
    server && (policy || text.includes('waybill')) ? settings.server.edit(text, setup, policy) : text;
  if (hookFile === serverFile)
    return [planned(hookFile, (text) => servers(hooks(text)), `the hooks and the MCP server for ${title}`)];
  return [
    planned(hookFile, hooks, `the hooks for ${title}`),
    // The host may later keep a key in that file.
    ...(server ? [{ ...planned(serverFile, servers, `the MCP server for ${title}`), newMode: 0o600 }] : []),
  ];
}

/** A file that is left with nothing in it goes, unless it is a link. */
function planned(file: string, edit: (text: string) => string, what: string): FileEdit {
  const before = readIfPresent(file);
  const after = edit(before ?? '');
  if (after === (before ?? '')) return { file, text: before, what };
  const isEmptied = /^\s*(\{\s*\}\s*)?$/.test(after) && !lstatSync(file).isSymbolicLink();
  return { file, text: isEmptied ? null : after, what };
}
