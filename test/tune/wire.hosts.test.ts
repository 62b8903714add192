// Each setting that `tune` applies, as the real CLI then sends it.
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { useClaudeCode, useCodex, useGemini } from '../support/agents.js';
import { jsonLines } from '../support/claude-logs.js';
import { agentCall, converse, installedProject } from '../support/claude-project.js';
import { conversation, repeated } from '../support/conversation.js';
import { scratch } from '../support/scratch.js';
import { scriptedApi } from '../support/scripted-api.js';

const SERVER = `require('readline').createInterface(process.stdin).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'x', version: '1' } },
    'tools/list': { tools: [{ name: 'find', inputSchema: { type: 'object' } }] },
    'tools/call': { content: [{ type: 'text', text: 'found it '.repeat(4000) }] },
  }[method] ?? {};
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result }));
});`;
const server = { command: 'node', args: ['server.cjs'] };
const call = (name, input) => ({ name, input });

async function applied(box, ...args) {
  const { code, stderr } = await box.waybill(['tune', '--apply', '--yes', ...args]);
  expect(code, stderr).toBe(0);
}

/** `session(replies)` gives the requests of one conversation. The last reply repeats. */
async function hostIn(box, use, args = []) {
  let replies = [];
  const api = await scriptedApi(() => (replies.length > 1 ? replies.shift() : replies[0]));
  const run = use(box, api);
  return async (script, more = []) => {
    replies = [...script, 'Done.'];
    api.requests.length = 0;
    const { code, stdout, stderr } = await run('Go.', [...args, ...more]);
    expect(code, stdout + stderr).toBe(0);
    return [...api.requests];
  };
}

describe('Claude Code', () => {
  const ARGS = ['--model', 'opus', '--allowedTools', 'Bash,Read,mcp__docs'];
  const wire = ({ body }) => JSON.stringify(body);

  it('compacts at the window, keeps the cache for an hour and caps results', async () => {
    const files = {
      'server.cjs': SERVER,
      'big.txt': 'a line of some text\n'.repeat(1800),
      '.mcp.json': JSON.stringify({ mcpServers: { docs: server } }),
    };
    const box = scratch({ git: true, files });
    const session = await hostIn(box, useClaudeCode, ARGS);
    const script = [
      {
        tools: [
          call('Bash', { command: 'seq 5000' }),
          call('Read', { file_path: join(box.project, 'big.txt') }),
          call('mcp__docs__find', {}),
        ],
      },
      { tools: [call('Bash', { command: 'true' })], usage: { input: 230_000 } },
    ];
    const seen = (requests) => ({
      long: requests[1].toolResults.map(({ text }) => text.length > 22_000),
      hour: wire(requests[0]).includes('"ttl":"1h"'),
      compacts: requests.some(({ latest }) => latest.includes('<summary>')),
    });
    expect(seen(await session(script))).toEqual({ long: [true, true, true], hour: false, compacts: false });
    await applied(box, 'window', 'cache', 'output');
    expect(seen(await session(script))).toEqual({ long: [false, false, false], hour: true, compacts: true });
  });

  it('no longer sends the tools, servers and skills that its own log shows unused', async () => {
    const skill = (name) => [
      `.claude/skills/${name}/SKILL.md`,
      `---\nname: ${name}\ndescription: About-${name}\n---\nDo it.`,
    ];
    const box = scratch({
      git: true,
      files: {
        'server.cjs': SERVER,
        '.mcp.json': JSON.stringify({ mcpServers: { docs: server } }),
        ...Object.fromEntries(['idle', 'busy'].map(skill)),
      },
    });
    box.write({ [join(box.env.CLAUDE_CONFIG_DIR, '.claude.json')]: JSON.stringify({ mcpServers: { mine: server } }) });
    const session = await hostIn(box, useClaudeCode, [...ARGS.slice(0, 3), 'Skill']);
    const PIECES = [
      '"name":"Workflow"',
      '"name":"ScheduleWakeup"',
      '"name":"ReportFindings"',
      '"name":"ListAgents"',
      'mcp__docs__find',
      'mcp__mine__find',
      'About-idle',
      'About-busy',
    ];
    const [before] = await session([{ tools: [call('Skill', { skill: 'busy' })] }]);
    await applied(box, 'tools');
    const [after] = await session([]);
    expect([before, after].map((request) => PIECES.filter((piece) => wire(request).includes(piece)))).toEqual([
      PIECES,
      ['About-busy'],
    ]);
    expect(before.bytes - after.bytes).toBeGreaterThan(20_000);
  });

  it("moves a worker that named no model, and keeps workers' caches for an hour", async () => {
    const box = await installedProject({ policy: 'holdout: 0.0000001' });
    const logs = join(box.env.CLAUDE_CONFIG_DIR, 'projects/p');
    box.write({
      [`${logs}/a.jsonl`]: jsonLines(conversation('a', [{}])),
      [`${logs}/a/subagents/agent-w.jsonl`]: jsonLines(conversation('w', repeated(6, { after: 20 }))),
    });
    await applied(box, 'cache', 'inherited');
    const prompts = ['Plain', '```waybill\njudgment: It is hard\n```'];
    const { workers } = await converse(box, {
      controller: ({ turn }) => (turn < 2 ? { tools: [agentCall(prompts[turn])] } : 'Done.'),
      worker: () => 'Done.',
    });
    expect(workers.map((request) => [request.model, wire(request).includes('"ttl":"1h"')])).toEqual([
      [expect.stringContaining('sonnet'), true],
      [expect.stringContaining('opus'), true],
    ]);
  });
});

it('Codex compacts sooner, caps results and drops its subagents', async () => {
  const box = scratch({ git: true });
  const session = await hostIn(box, useCodex);
  appendFileSync(
    join(box.env.CODEX_HOME, 'config.toml'),
    `\n[projects.${JSON.stringify(box.project)}]\ntrust_level = "trusted"\n`,
  );
  const script = [{ tools: [call('exec_command', { cmd: 'seq 20000' })], usage: { input: 210_000 } }];
  const seen = (requests) => [
    requests.length,
    requests[1].toolResults[0].text.length > 20_000,
    requests[0].tools.includes('spawn_agent'),
  ];
  expect(seen(await session(script))).toEqual([2, true, true]);
  await applied(box, 'window', 'output', 'tools');
  expect(seen(await session(script))).toEqual([3, false, false]);
  const { bill, controller } = (await box.waybill(['report', '--json'])).json();
  expect([bill.compactions.count, bill.compactions.estimatedUsd, controller.turns]).toEqual([1, 0, 4]);
});

it('Gemini CLI compacts sooner, caps results and drops unused tools', async () => {
  const box = scratch({ git: true });
  box.env.GEMINI_CLI_TRUST_WORKSPACE = 'true';
  const session = await hostIn(box, useGemini, ['--yolo']);
  const seen = async () => {
    const usage = { input: 300_000 };
    const requests = await session([
      { tools: [call('run_shell_command', { command: 'seq 6000' })] },
      { text: 'Read.', usage },
    ]);
    const resumed = await session(
      [{ tools: [call('run_shell_command', { command: 'true' })], usage }],
      ['--resume', 'latest'],
    );
    return [
      requests[1].toolResults[0].text.length > 20_000,
      ['google_web_search', 'enter_plan_mode'].filter((tool) => requests[0].tools.includes(tool)).length,
      resumed.some(({ system }) => system.includes('state_snapshot')),
    ];
  };
  expect(await seen()).toEqual([true, 2, false]);
  await applied(box, 'window', 'output', 'tools');
  expect(await seen()).toEqual([false, 0, true]);
});
