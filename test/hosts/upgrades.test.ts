import { cpSync, linkSync, mkdirSync, realpathSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { nodeCommand, readNodeCommand } from '../../src/hosts/node-command.js';
import { checkout, cliFile, scratch } from '../support/scratch.js';
import { inTurn } from '../support/scripted-api.js';
import { gatedHost, HOSTS } from './hosts.js';

/** A stand-in for Node, which prints its name and its arguments. */
function fakeNode(path, name) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `#!/bin/sh\necho ${name} "$@"\n`, { mode: 0o755 });
  return path;
}

describe('the command that init stores', () => {
  it('starts a Node whose path will last with no shell', () => {
    expect(nodeCommand('/w/cli.js', ['mcp'], '/usr/local/bin/node')).toEqual([
      '/usr/local/bin/node',
      '/w/cli.js',
      'mcp',
    ]);
  });

  it.each([
    '.nvm/versions/node/v22.1.0/bin/node',
    'Application Support/fnm/node-versions/v22.1.0/installation/bin/node',
    '.volta/tools/image/node/22.1.0/bin/node',
    'mise/installs/node/22.1.0/bin/node',
    'snap/node/9123/bin/node',
    'nix/store/abc-nodejs-22.1.0/bin/node',
  ])("keeps to %s while it is there, and then takes the PATH's", async (path) => {
    const box = scratch();
    fakeNode(join(box.root, 'bin/node'), 'next');
    const command = nodeCommand('/w/cli.js', ['mcp'], fakeNode(join(box.home, path), 'own'));
    expect((await box.exec(command)).stdout).toBe('own /w/cli.js mcp\n');
    rmSync(join(box.home, path));
    expect((await box.exec(command)).stdout).toBe('next /w/cli.js mcp\n');
  });
});

/** A real Node in a version's folder. `process.execPath` follows a symbolic link, so it can't be one. */
function installNode(folder) {
  mkdirSync(join(folder, 'bin'), { recursive: true });
  const [from, to] = [realpathSync(process.execPath), join(folder, 'bin/node')];
  try {
    linkSync(from, to);
  } catch {
    cpSync(from, to);
  }
  return to;
}

/** Each installs Node and Waybill, and gives the command that runs Waybill and a function that upgrades Node. */
const MANAGERS = {
  Homebrew(box) {
    const [cellar, link] = [join(box.root, 'brew/Cellar/node'), join(box.root, 'brew/opt/node')];
    const node = installNode(join(cellar, '22.1.0'));
    mkdirSync(dirname(link));
    symlinkSync(join(cellar, '22.1.0'), link);
    const upgrade = () => {
      renameSync(join(cellar, '22.1.0'), join(cellar, '24.0.0'));
      rmSync(link);
      symlinkSync(join(cellar, '24.0.0'), link);
    };
    return { waybill: [node, cliFile], upgrade, upgraded: [join(link, 'bin/node'), cliFile] };
  },
  nvm(box) {
    const [before, after] = ['v22.1.0', 'v24.0.0'].map((version) => join(box.home, '.nvm/versions/node', version));
    const installed = join(before, 'lib/node_modules/waybill');
    for (const name of ['dist', 'plugin', 'package.json'])
      cpSync(join(checkout, name), join(installed, name), { recursive: true });
    symlinkSync(join(checkout, 'node_modules'), join(installed, 'node_modules'));
    const waybill = [installNode(before), join(installed, 'dist/cli.js')];
    return {
      waybill,
      upgrade: () => renameSync(before, after),
      upgraded: waybill.map((path) => path.replace(before, after)),
    };
  },
};

const CALLS_LOG = {
  'claude-code': { name: 'mcp__waybill__log', input: {} },
  codex: { name: 'exec', input: 'text(await tools.mcp__waybill__log({}))' },
  gemini: { name: 'mcp_waybill_log', input: {} },
};
const APPROVED = {
  'claude-code': ['--allowedTools', 'mcp__waybill'],
  codex: ['-m', HOSTS.codex.models.dear, '-c', 'mcp_servers.waybill.default_tools_approval_mode="approve"'],
  gemini: ['--allowed-tools', 'mcp_waybill_log'],
};

it.each([['claude-code', 'Homebrew'], ...Object.keys(HOSTS).map((host) => [host, 'nvm'])])(
  '%s still runs the hook and the server after %s upgrades Node',
  async (host, manager) => {
    // Codex begins the conversation while its servers are still starting.
    const callsUntilAnswered = ({ latest }) =>
      /no dispatch/i.test(latest) ? 'Finished.' : { delayMs: 300, tools: [CALLS_LOG[host]] };
    const { box, api, session } = await gatedHost(host, {
      trusted: false,
      server: true,
      script: inTurn(...Array(20).fill(callsUntilAnswered), 'Finished.'),
    });
    const { waybill, upgrade, upgraded } = MANAGERS[manager](box);
    expect(await box.exec([...waybill, 'init', '--user', '--host', host])).toMatchObject({ code: 0 });
    await HOSTS[host].afterInit?.(box);
    upgrade();
    await session('Go.', APPROVED[host], { env: { GEMINI_CLI_TRUST_WORKSPACE: 'true' } });
    expect(api.requests[0].text).toMatch(/Waybill checks/);
    expect(api.requests.at(-1).latest).toMatch(/no dispatch/i);
    const { findings } = (await box.exec([...upgraded, 'doctor', '--json'])).json();
    expect(findings.filter(({ check }) => /^(install|sample|mcp)$/.test(check)).map(({ status }) => status)).toEqual([
      'ok',
      'ok',
    ]);
  },
);

it("warns of an install that names one version's folder, until init runs again", async () => {
  const box = scratch();
  await box.waybill(['init']);
  const { waybill } = MANAGERS.Homebrew(box);
  const hook = JSON.parse(box.read('.claude/settings.local.json'));
  const servers = JSON.parse(box.read('../home/.claude/.claude.json'));
  const entries = [
    ...Object.values(hook.hooks).map(([{ hooks }]) => hooks[0]),
    servers.projects[box.project].mcpServers.waybill,
  ];
  for (const entry of entries) {
    const { script, args } = readNodeCommand([entry.command, ...entry.args]);
    Object.assign(entry, { command: waybill[0], args: [script, ...args] });
  }
  box.write({
    '.claude/settings.local.json': JSON.stringify(hook),
    '../home/.claude/.claude.json': JSON.stringify(servers),
  });
  const warned = async () =>
    (await box.waybill(['doctor', '--json']))
      .json()
      .findings.flatMap(({ check, message, fix }) => (/upgrade of Node/.test(message) ? [[check, fix]] : []));
  expect(await warned()).toEqual([
    ['install', 'Run `waybill init`.'],
    ['mcp', 'Run `waybill init`.'],
  ]);
  await box.exec([...waybill, 'init']);
  expect(await warned()).toEqual([]);
  expect(box.read('.claude/settings.local.json')).toContain(`"command": "${box.root}/brew/opt/node/bin/node"`);
});
