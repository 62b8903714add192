import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { gatedHost, HOSTS } from '../hosts/hosts.js';
import { useClaudeCode } from '../support/agents.js';
import {
  agentCall,
  bash,
  installedProject,
  itemsGiven,
  renameContract,
  reportOn,
  sourceFiles,
  withOldName,
} from '../support/claude-project.js';
import { scratch } from '../support/scratch.js';
import { inTurn, scriptedApi } from '../support/scripted-api.js';
import { callNamedIn, toolsShown } from './support.js';

it('sends a large contract from Claude Code through the tool to a second account, and reports it once', async () => {
  const files = sourceFiles(24, 'app/src');
  const box = await installedProject({ files: withOldName(files), init: ['--preset', 'strict', '--offsite', 'batch'] });
  const worker = inTurn(
    ({ prompt }) => ({
      tools: itemsGiven(prompt).map((file_path) => ({ name: 'Read', input: { file_path } })),
    }),
    ({ prompt }) => ({
      tools: itemsGiven(prompt).map((file_path) => ({
        name: 'Edit',
        input: { file_path, old_string: 'oldName', new_string: 'newName' },
      })),
    }),
    ({ prompt }) => reportOn(itemsGiven(prompt)),
  );
  const controller = inTurn(
    // The contract's paths start where the controller stands, and the server stands at the root.
    bash('cd app'),
    { tools: [agentCall(renameContract('src/*.js'))] },
    ({ latest }) => ({ tools: [callNamedIn(latest)] }),
    'Finished.',
  );
  const api = await scriptedApi((request) => (request.key === 'second-key' ? worker : controller)(request));
  const account = join(box.home, '.claude-batch');
  mkdirSync(account);
  const login = { apiKeyHelper: 'echo second-key', env: { ANTHROPIC_BASE_URL: api.url, DISABLE_TELEMETRY: '1' } };
  writeFileSync(join(account, 'settings.json'), JSON.stringify(login));

  const flags = ['--model', 'opus', '--allowedTools', 'Bash,mcp__waybill'];
  expect(await useClaudeCode(box, api)('Go.', flags)).toMatchObject({ code: 0 });

  const own = api.requests.filter(({ key }) => key !== 'second-key');
  expect(own[2].latest).toContain('it should go offsite, to batch');
  expect(toolsShown(own[2])).toContain(callNamedIn(own[2].latest).name);
  const [result, ...others] = own[3].toolResults;
  expect(others).toEqual([]);
  expect(result.text.match(/accepted\. Waybill's own check passes/g)).toHaveLength(1);
  expect(result.text).toContain('24 of 24 accepted');
  expect(result.text.length).toBeLessThan(1000);
  expect(api.requests.filter(({ agentId }) => agentId)).toEqual([]);
  expect(api.requests.length - own.length).toBe(3);
  expect(files.filter((file) => !box.read(file).includes('newName'))).toEqual([]);

  const { dispatches, routes, usage } = (await box.waybill(['report', '--json'])).json();
  expect(dispatches.total).toBe(1);
  expect(routes).toMatchObject({
    offsite: { count: 1 },
    local: { count: 0 },
    localFromLogs: { count: 0 },
    mismatch: null,
  });
  expect(usage.requests).toBe(api.requests.length);
  expect(await box.log()).toMatchObject([
    { verdict: 'accepted', route: 'offsite', attempts: [{ worker: 'batch', place: { account } }] },
  ]);
});

it('registers the server where Claude Code looks for it in a linked worktree', async () => {
  const box = await installedProject();
  await box.waybill(['uninstall']);
  const cwd = join(box.root, 'linked');
  box.git('worktree', 'add', '--quiet', cwd);
  await box.waybill(['init'], { cwd });
  useClaudeCode(box, await scriptedApi(() => 'Unused.'));
  expect((await box.exec(['claude', 'mcp', 'list'], { cwd })).stdout).toMatch(/^waybill: .*Connected/m);
});

it.each([
  ['codex', /^waybill .*enabled/m],
  ['gemini', /waybill: .*Connected/],
])('registers the server where %s finds it in a trusted project', async (host, listed) => {
  const box = scratch({ git: true });
  HOSTS[host].use(box, await scriptedApi(() => 'Unused.'));
  const trust = `\n[projects.${JSON.stringify(box.project)}]\ntrust_level = "trusted"\n`;
  appendFileSync(join(box.env.CODEX_HOME, 'config.toml'), trust);
  await box.waybill(['init', '--host', host]);
  const { stdout, stderr } = await box.exec([host, 'mcp', 'list'], { env: { GEMINI_CLI_TRUST_WORKSPACE: 'true' } });
  expect(stdout + stderr).toMatch(listed);
  const { findings } = (await box.waybill(['doctor', '--json'])).json();
  expect(findings.find(({ check }) => check === 'mcp')).toMatchObject({ status: 'ok' });
});

/** Codex offers MCP tools to the scripts that its model writes. */
const MAKES_CALL = {
  codex: ({ name, input }) => ({ name: 'exec', input: `text(await tools.${name}(${JSON.stringify(input)}))` }),
  gemini: (call) => call,
};

it.each(['codex', 'gemini'])(
  'lets %s make the call that its denial names, with the keys of the worker',
  async (host) => {
    const script = 'echo "$WORKER_TOKEN" > made.txt; echo Done.';
    const { box, api, session, recorded } = await gatedHost(host, {
      server: true,
      policy: {
        ladder: ['script'],
        workers: { script: { kind: 'command', command: ['sh', '-c', script], env: ['WORKER_TOKEN'] } },
        checks: { allow: ['test *'] },
        rules: [{ id: 'away', when: '!dispatch.offsite', offsite: 'script' }],
      },
      script: inTurn(
        { tools: [HOSTS[host].dispatch('```waybill\nstep: Make it.\noutput: A file.\ncheck: test -s made.txt\n```')] },
        ({ latest }) => ({ tools: [MAKES_CALL[host](callNamedIn(latest))] }),
        'Finished.',
      ),
    });
    const approved = {
      codex: [
        ...['-m', HOSTS.codex.models.dear, '-c', 'mcp_servers.waybill.default_tools_approval_mode="approve"'],
        // Codex goes on without a server that is slow to start, unless it is required.
        ...['-c', 'mcp_servers.waybill.required=true', '-c', 'mcp_servers.waybill.startup_timeout_sec=60'],
      ],
      gemini: ['--allowed-tools', 'mcp_waybill_run,invoke_agent'],
    };
    const env = { WORKER_TOKEN: 'from the shell', GEMINI_CLI_TRUST_WORKSPACE: 'true' };
    await session('Go.', approved[host], { env });

    expect(api.requests.at(-1).latest).toContain("accepted. Waybill's own check passes");
    expect(box.read('made.txt')).toBe('from the shell\n');
    expect(recorded()).toMatchObject([{ verdict: 'accepted', route: 'offsite' }]);
  },
);
