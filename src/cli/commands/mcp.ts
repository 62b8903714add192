import { type Command, Option } from 'commander';
import { announceServer, standsDown } from '../../hosts/claude-code/two-servers.js';
import { serveMcp } from '../../mcp/server.js';
import { examples, warn } from '../output.js';
import { stopSignal } from '../stop-signal.js';

export function define(command: Command): void {
  command
    .addOption(new Option('--plugin', "list no tools where init's server runs too").hideHelp())
    .addHelpText('after', examples('claude mcp add waybill -- waybill mcp'))
    .action(mcpAction);
}

async function mcpAction({ plugin }: { plugin?: boolean }): Promise<void> {
  if (process.stdin.isTTY) warn('This is for an agent to start. It now waits for MCP on stdin; Ctrl-C ends it.');
  if (!plugin) announceServer(process.env);
  const listsTools = !plugin || !(await standsDown(process.cwd(), process.env));
  const server = serveMcp(process.cwd(), ({ message }) => warn(`waybill: ${message}`), { listsTools });
  stopSignal().addEventListener('abort', () => void server.close());
}
