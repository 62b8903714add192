import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { ofEveryHost } from '../core/hosts.js';
import type { Policy } from '../core/policy/policy.js';
import { readJsonSettings, setJson } from '../system/json-settings.js';
import { packageRoot } from '../system/package-root.js';
import { nodeCommand, readNodeCommand } from './node-command.js';

/** How a host starts an MCP server, in the shape that all three share. */
export interface ServerEntry {
  command?: string;
  args?: string[];
  [key: string]: unknown;
}

export const SERVER_NAME = 'waybill';

/** A host cancels a call that takes longer. A run that is cancelled can be resumed. */
export const CALL_TIMEOUT_SECONDS = 6 * 3600;

/** Where Waybill's state and its workers' logins are. */
const PLACES = ['WAYBILL_HOME', 'WAYBILL_POLICY', 'XDG_DATA_HOME', ...ofEveryHost('homeVariable')];

/** A key that arrived without its address would be sent to the wrong server. */
const ADDRESSES = ofEveryHost('addressVariable');

export function serverCommand(): Required<Pick<ServerEntry, 'command' | 'args'>> {
  const [command, ...args] = nodeCommand(join(packageRoot, 'dist', 'cli.js'), ['mcp']);
  return { command, args };
}

/** An entry of that name which starts anything else is the user's own, and is left alone. */
export function isOurServer(entry: ServerEntry | undefined): entry is ServerEntry {
  const { script, args } = readNodeCommand(serverWords(entry));
  return script.endsWith('/dist/cli.js') && args[0] === 'mcp';
}

export function serverWords(entry: ServerEntry | undefined): string[] {
  return [entry?.command, ...(Array.isArray(entry?.args) ? entry.args : [])].map(String);
}

/** The names of the variables that the server needs, for a host that would not pass them on by itself. */
export function serverVariables({ workers }: Policy): string[] {
  return [...new Set([...PLACES, ...ADDRESSES, ...Object.values(workers).flatMap(({ env }) => env ?? [])])];
}

/** `parents` lead to the object that holds `mcpServers`. */
export function serverInJson(text: string, file: string, parents: string[]): ServerEntry | undefined {
  return [...parents, 'mcpServers', SERVER_NAME].reduce<ServerEntry | undefined>(
    (value, key) => value?.[key] as ServerEntry | undefined,
    readJsonSettings(text, file),
  );
}

/** The settings with Waybill's server as `wanted` makes it of the present one, or without it. Other keys stay. */
export function withServerInJson(
  text: string,
  file: string,
  parents: string[],
  wanted: ((present: ServerEntry) => ServerEntry) | null,
): string {
  const present = serverInJson(text, file, parents);
  if (present ? !isOurServer(present) : !wanted) return text;
  const entry = wanted ? { ...present, ...wanted(present ?? {}) } : undefined;
  if (isDeepStrictEqual(entry, present)) return text;
  return setJson(text, file, [...parents, 'mcpServers', SERVER_NAME], entry);
}
