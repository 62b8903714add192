import { McpServer } from '@modelcontextprotocol/server';
import { type StdioServerHandle, serveStdio } from '@modelcontextprotocol/server/stdio';
import { auditTool } from './tools/audit.js';
import { consultTool } from './tools/consult.js';
import { decideTool } from './tools/decide.js';
import { logTool } from './tools/log.js';
import { runTool } from './tools/run.js';

declare const WAYBILL_VERSION: string;

/** Serves the project around `cwd` on stdin and stdout. Closing it, as the end of stdin does, stops every call's workers. */
export function serveMcp(cwd: string, onerror: (error: Error) => void, { listsTools = true } = {}): StdioServerHandle {
  return serveStdio(
    () => {
      const server = new McpServer({ name: 'waybill', version: WAYBILL_VERSION });
      if (listsTools) for (const add of [runTool, auditTool, consultTool, decideTool, logTool]) add(server, cwd);
      return server;
    },
    { onerror },
  );
}
