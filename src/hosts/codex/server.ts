import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { stringify } from 'smol-toml';
import { WaybillError } from '../../core/errors.js';
import type { ServerSettings, Setup } from '../installer.js';
import {
  CALL_TIMEOUT_SECONDS,
  isOurServer,
  SERVER_NAME,
  type ServerEntry,
  serverCommand,
  serverVariables,
} from '../server-settings.js';
import { codexHome, parseConfig } from './config.js';

/** Each of Waybill's tables, with the blank line before it, up to its last key. A comment after that is the next table's. */
const OWN_TABLES =
  /(?:^\r?\n)?^\[mcp_servers\.waybill[\].].*\r?\n?(?:(?:[ \t]*(?:#.*)?\r?\n)*[ \t]*[^\s#[].*\r?\n?)*/gm;

/** What workers need to reach their API, and to keep to the user's choices there. */
const NETWORK = [
  ...['HTTPS_PROXY', 'HTTP_PROXY', 'NO_PROXY', 'https_proxy', 'http_proxy', 'no_proxy'],
  ...['NODE_EXTRA_CA_CERTS', 'SSL_CERT_FILE', 'DISABLE_TELEMETRY', 'DO_NOT_TRACK'],
  ...['CLAUDE_CODE_USE_BEDROCK', 'CLAUDE_CODE_USE_VERTEX'],
];

const file = ({ scope, root, env }: Setup): string =>
  join(scope === 'user' ? codexHome(env) : join(root, '.codex'), 'config.toml');

/** Waybill's entry, and all the rest. */
function split(text: string, setup: Setup): { entry: ServerEntry | undefined; rest: unknown } {
  const { mcp_servers: servers, ...config } = structuredClone(parseConfig(text, file(setup)));
  const { [SERVER_NAME]: entry, ...others } = (servers ?? {}) as Record<string, ServerEntry>;
  return { entry, rest: [config, others] };
}

/** No library edits TOML in place, so the tables are cut and added as text, and the result is read back. */
export const codexServer: ServerSettings = {
  file,
  read: (text, setup) => split(text, setup).entry,
  edit(text, setup, policy) {
    const { entry, rest } = split(text, setup);
    if (entry ? !isOurServer(entry) : !policy) return text;
    const wanted = policy && {
      ...entry,
      ...serverCommand(),
      // Codex passes a server only the variables that are named here.
      env_vars: [...new Set([...((entry?.env_vars as string[]) ?? []), ...serverVariables(policy), ...NETWORK])],
      tool_timeout_sec: entry?.tool_timeout_sec ?? CALL_TIMEOUT_SECONDS,
    };
    if (isDeepStrictEqual(wanted, entry)) return text;

    const without = entry ? text.replace(OWN_TABLES, '') : text;
    const table = `${without === '' ? '' : '\n'}${stringify({ mcp_servers: { [SERVER_NAME]: wanted } })}`;
    const edited = wanted ? without + table.replaceAll('\n', text.includes('\r\n') ? '\r\n' : '\n') : without;
    try {
      if (isDeepStrictEqual(split(edited, setup), { entry: wanted ?? undefined, rest })) return edited;
    } catch {
      // An inline `mcp_servers` takes no further table.
    }
    throw new WaybillError("`mcp_servers` is laid out in a way that Waybill can't edit", {
      location: { file: file(setup) },
      hint: 'Give each server a table of its own, as in [mcp_servers.name]. Nothing was changed.',
    });
  },
};
