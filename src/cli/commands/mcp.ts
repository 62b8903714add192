import type { Command } from 'commander';
import { serveMcp } from '../../mcp/server.js';
import { examples, warn } from '../output.js';
import { stopSignal } from '../stop-signal.js';

export function define(command: Command): void {
  command.addHelpText('after', examples('claude mcp add waybill -- waybill mcp')).action(mcpAction);
}

function mcpAction(): void {
  if (process.stdin.isTTY) warn('This is for an agent to start. It now waits for MCP on stdin; Ctrl-C ends it.');
  const server = serveMcp(process.cwd(), ({ message }) => warn(`waybill: ${message}`));
  stopSignal().addEventListener('abort', () => void server.close());
}
