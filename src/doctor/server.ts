import { isDeepStrictEqual } from 'node:util';
import { type Finding, fine, problem, warning } from '../core/finding.js';
import type { Policy } from '../core/policy/policy.js';
import type { HostName } from '../core/vocabulary.js';
import { HOST } from '../hosts/index.js';
import type { Setup } from '../hosts/installer.js';
import { goneFrom, readNodeCommand, scriptNow } from '../hosts/node-command.js';
import { isOurServer, type ServerEntry, serverWords } from '../hosts/server-settings.js';
import { readIfPresent } from '../system/read-text.js';
import { failure } from './failure.js';
import { GOES_WITH_NODE, reinstallAdvice } from './installs.js';

/** Examines the entry that the host would use: the first of `setups` that has one. Nothing in it is run. */
export function examineServer(
  host: HostName,
  setups: readonly Setup[],
  scope: Setup['scope'],
  policy: Policy,
): Finding {
  const { server } = HOST[host].installer;
  try {
    for (const setup of setups) {
      const file = server.file(setup);
      const text = readIfPresent(file) ?? '';
      const entry = server.read(text, setup);
      if (!entry) continue;
      const fix = reinstallAdvice(host, setup.scope);
      if (!isOurServer(entry)) return fine('mcp', `${file} has an MCP server named waybill, of your own making.`);
      const gone = goneFrom(serverWords(entry));
      if (gone) return problem('mcp', `The MCP server in ${file} runs ${gone}, which is gone.`, fix);
      const { node, lasts } = readNodeCommand(serverWords(entry));
      if (!lasts) return warning('mcp', `The MCP server in ${file} runs ${node}, ${GOES_WITH_NODE}`, fix);
      return isDeepStrictEqual(essence(server.read(server.edit(text, setup, policy), setup)), essence(entry))
        ? fine('mcp', `The MCP server is registered in ${file}.`)
        : warning('mcp', `The MCP server in ${file} is another copy's, or lacks a variable that a worker needs.`, fix);
    }
  } catch (error) {
    return failure('mcp', error, 'Fix the file.');
  }
  const message = 'No MCP server is registered, so work goes offsite only by the command line.';
  return warning('mcp', message, reinstallAdvice(host, scope));
}

/** An entry without its Node: another runs the same server just as well. */
function essence(entry: ServerEntry | undefined): object {
  const { args } = readNodeCommand(serverWords(entry));
  return { ...entry, command: scriptNow(serverWords(entry)), args };
}
