// Runs a Claude Agent SDK program under Waybill, and fails unless all the mechanical work that it handed out was accepted.
// Usage: node gated.mjs "Rename fmt to formatMoney in src/"
import { query } from '@anthropic-ai/claude-agent-sdk';
import { claudeCodePlugin, log } from 'waybill';

const options = {
  model: 'opus',
  plugins: [claudeCodePlugin],
  permissionMode: 'acceptEdits',
  allowedTools: ['mcp__plugin_waybill_waybill__run'],
};

const since = new Date().toISOString();
for await (const message of query({ prompt: process.argv[2], options })) {
  if (message.type === 'result') console.log(message.result);
}

// The agent's own word is a claim. The ledger holds what Waybill checked.
for (const { id, class: kind, model, verdict } of await log({ project: '.', since })) {
  console.log(`${id}: ${kind} work on ${model.ran ?? 'an unknown model'}, ${verdict}`);
  if (kind === 'mechanical' && verdict !== 'accepted') process.exitCode = 1;
}
