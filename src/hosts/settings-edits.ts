import { lstatSync } from 'node:fs';
import { HOST_FACTS } from '../core/hosts.js';
import type { Policy } from '../core/policy/policy.js';
import type { HostName } from '../core/vocabulary.js';
import { readIfPresent } from '../system/read-text.js';
import { CONTROLLER } from './controller.js';
import { CONTROLLERS } from './controllers.js';
import { type HookEntry, type HookGroup, withHooks } from './hook-settings.js';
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
  const hooks = (text: string): string => withHooks(text, hookFile, policy ? wantedHooks(host, settings, policy) : []);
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

/** All the hooks that a policy needs in a host, each group with its event. */
function wantedHooks(host: HostName, settings: HostSettings, policy: Policy): [string, HookGroup][] {
  return [...Object.entries(settings.hooks(policy)), ...controllerHooks(host, settings, policy)];
}

/** These slow every tool call, so only a policy with `controller.rules` has them. */
export function controllerHooks(host: HostName, settings: HostSettings, policy: Policy): [string, HookGroup][] {
  const { rules } = policy.controller;
  if (rules.length === 0) return [];
  const { event, tellEvent, matcher } = CONTROLLERS[host];
  // It is started as the gate is. But if it failed closed, a moved install would stop every tool.
  const { onFailure: _failsClosed, ...gate } = (settings.hooks(policy)[event] as HookGroup).hooks[0] as HookEntry;
  const entry: HookEntry = gate.args
    ? { ...gate, args: gate.args.with(-1, CONTROLLER) }
    : { ...gate, command: gate.command.replace(/\w+$/, CONTROLLER) };
  const events = tellEvent && rules.some(({ action }) => action === 'tell') ? [event, tellEvent] : [event];
  return events.map((each) => [each, { matcher, hooks: [entry] }]);
}

export function isControllerHook({ command, args }: HookEntry): boolean {
  return (args?.at(-1) ?? command.split(' ').at(-1)) === CONTROLLER;
}

/** A file that is left with nothing in it goes, unless it is a link. */
function planned(file: string, edit: (text: string) => string, what: string): FileEdit {
  const before = readIfPresent(file);
  const after = edit(before ?? '');
  if (after === (before ?? '')) return { file, text: before, what };
  const isEmptied = /^\s*(\{\s*\}\s*)?$/.test(after) && !lstatSync(file).isSymbolicLink();
  return { file, text: isEmptied ? null : after, what };
}
