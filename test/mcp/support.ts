import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { onTestFinished } from 'vitest';
import { cliFile } from '../support/scratch.js';

/** The official client, connected to `waybill mcp` in a scratch box. */
export async function connect(box, { cwd = box.project } = {}) {
  const transport = new StdioClientTransport({ command: process.execPath, args: [cliFile, 'mcp'], cwd, env: box.env });
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(transport);
  onTestFinished(() => client.close());
  const call = async (name, input, options) => {
    const { content, structuredContent, isError = false } = await client.callTool({ name, arguments: input }, options);
    return { isError, text: content[0].text, ...structuredContent };
  };
  return { client, transport, call };
}

/** The call that an `offsite` denial names, taken word for word. */
export function callNamedIn(denial) {
  const [, name, input] = /Call the tool (\w+) with (\{.*?\})/.exec(denial.replaceAll('\\"', '"'));
  return { name, input: JSON.parse(input) };
}

/** Claude Code lists deferred tools by name in a message, and the others in the request's `tools`. */
export function toolsShown({ tools, prompt, system }) {
  return [...tools, ...(`${system}\n${prompt}`.match(/\bmcp__\w+/g) ?? [])];
}
