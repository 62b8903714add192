import type { Command } from 'commander';
import { examples } from '../output.js';

export function addMcpCommand(program: Command): void {
  program
    .command('mcp')
    .description('Serve run, audit, consult, decide and log over MCP; `init` registers it')
    .addHelpText('after', examples('claude mcp add waybill -- waybill mcp'))
    .action(async () => (await import('../actions/mcp.js')).mcpAction());
}
