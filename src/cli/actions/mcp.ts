import { serveMcp } from '../../mcp/server.js';
import { warn } from '../output.js';
import { stopSignal } from '../stop-signal.js';

export function mcpAction(): void {
  if (process.stdin.isTTY) warn('This is for an agent to start. It now waits for MCP on stdin; Ctrl-C ends it.');
  const server = serveMcp(process.cwd(), ({ message }) => warn(`waybill: ${message}`));
  stopSignal().addEventListener('abort', () => void server.close());
}
