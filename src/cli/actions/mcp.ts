import { serveMcp } from '../../mcp/server.js';
import { stopSignal } from '../asking.js';
import { warn } from '../output.js';

export function runMcp(): void {
  if (process.stdin.isTTY) warn('This is for an agent to start. It now waits for MCP on stdin; Ctrl-C ends it.');
  const server = serveMcp(process.cwd(), ({ message }) => warn(`waybill: ${message}`));
  stopSignal().addEventListener('abort', () => void server.close());
}
