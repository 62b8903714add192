import type { Policy } from '../core/policy/policy.js';
import type { Environment } from '../system/home.js';
import type { HookGroups } from './hook-settings.js';
import type { ServerEntry } from './server-settings.js';

export interface Setup {
  scope: 'project' | 'user';
  /** The project's root. */
  root: string;
  env: Environment;
}

/** A file's text as it should be. Null removes it. */
export interface FileEdit {
  file: string;
  text: string | null;
  /** What it is for, in a few words. */
  what: string;
  /** Its permissions, if it has to be made. */
  newMode?: number;
}

/** A host's list of MCP servers. It may share a file with the hooks. */
export interface ServerSettings {
  file(setup: Setup): string;
  /** The entry named waybill. */
  read(text: string, setup: Setup): ServerEntry | undefined;
  /** The text with Waybill's server in it or, with no policy, out of it. */
  edit(text: string, setup: Setup, policy: Policy | null): string;
}

/** Where a host keeps hooks and MCP servers, and what Waybill needs there. */
export interface HostSettings {
  /** The settings that take the hooks. Never a file that teams commit, since hooks name paths on this machine. */
  hookFile(setup: Setup): string;
  hooks(policy: Policy): HookGroups;
  server: ServerSettings;
}

/** How Waybill goes into one host. It only plans, so that nothing is written unless all of it can be. */
export interface Installer extends HostSettings {
  /** The edits that put Waybill in or, with no policy, take it out. `server: false` leaves the MCP servers alone. */
  edits(setup: Setup, policy: Policy | null, options?: { server?: boolean }): FileEdit[];
  /** What the user must still do in the host. */
  nextSteps: readonly string[];
  /** What of Waybill's stays after an uninstall, each with the way to remove it. */
  leftBehind?(setup: Setup): string[];
}
