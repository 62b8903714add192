import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'smol-toml';
import { describe, expect, it } from 'vitest';
import { cliFile, scratch } from '../support/scratch.js';

const CLAUDE = '../home/.claude/.claude.json';
const CODEX = '../home/.codex/config.toml';
const GEMINI = '../home/.gemini/settings.json';
const other = { mcpServers: { other: { command: 'other' } } };
const json = (value) => JSON.stringify(value, null, 2);
const TOML = '# mine\nmodel = "gpt-5.5"\n\n[mcp_servers.other]\ncommand = "other" # kept\n';

const finding = async (box) =>
  (await box.waybill(['doctor', '--json'])).json().findings.find(({ check }) => check === 'mcp');

describe('init, twice, then uninstall', () => {
  it.each([
    ['claude-code', [], CLAUDE, () => json({ userID: 'u', projects: { '/elsewhere': other } })],
    ['claude-code', [], CLAUDE, ({ project }) => json({ projects: { [project]: other } })],
    ['claude-code', ['--user'], CLAUDE, () => json({ userID: 'u', ...other })],
    ['codex', ['--user'], CODEX, () => TOML],
    ['codex', ['--user'], CODEX, () => TOML.trimEnd()],
    ['codex', [], '.codex/config.toml', () => TOML.replaceAll('\n', '\r\n')],
    ['codex', [], '.codex/config.toml', () => `\ufeff${TOML}`],
    ['gemini', ['--user'], GEMINI, () => `// mine\n${json(other)}\n`],
    ['gemini', [], '.gemini/settings.json', () => json({ model: { name: 'x' } })],
  ])("leaves %s's settings as they were (%j, %s, %#)", async (host, flags, file, textOf) => {
    const box = scratch({ git: true });
    const text = textOf(box);
    box.write({ [file]: text });
    const init = () => box.waybill(['init', '--host', host, '--json', ...flags]);
    expect(await init()).toMatchObject({ code: 0 });
    expect(box.read(file)).toContain(cliFile);
    expect(box.git('status', '--short', '-uall').replace('?? waybill.yaml\n', '')).toBe('');
    expect((await init()).json().changes.filter(({ action }) => action !== 'unchanged')).toEqual([]);
    await box.waybill(['uninstall', ...flags]);
    expect(box.read(file).trimEnd()).toBe(text.trimEnd());
  });

  it('makes a private file where there was none, and removes it', async () => {
    const box = scratch();
    await box.waybill(['init']);
    expect(statSync(join(box.project, CLAUDE)).mode & 0o777).toBe(0o600);
    await box.waybill(['uninstall']);
    expect(existsSync(join(box.project, CLAUDE))).toBe(false);
  });
});

it("follows a moved install, and keeps what the user added to Codex's entry", async () => {
  const ours =
    '[mcp_servers.waybill]\ncommand = "/gone/node"\nargs = [\n  "/gone/dist/cli.js",\n  "mcp",\n]\ntool_timeout_sec = 90\n\n[mcp_servers.waybill.tools.log]\napproval_mode = "approve"\n';
  const after = '\n# About the next one\n[mcp_servers.waybill-two]\ncommand = "two"\n';
  const box = scratch({ files: { [CODEX]: `${TOML}\n${ours}${after}` } });
  await box.waybill(['init', '--host', 'codex', '--user']);
  expect(parse(box.read(CODEX)).mcp_servers.waybill).toMatchObject({
    args: [cliFile, 'mcp'],
    tool_timeout_sec: 90,
    tools: { log: { approval_mode: 'approve' } },
  });
  await box.waybill(['uninstall', '--user']);
  expect(box.read(CODEX)).toBe(TOML + after);
});

it("leaves a server of the user's own making alone", async () => {
  const text = json({ mcpServers: { waybill: { command: 'waybill', args: ['mcp'] } } });
  const box = scratch({ files: { [CLAUDE]: text } });
  for (const command of ['init', 'uninstall']) {
    expect(await box.waybill([command, '--user'])).toMatchObject({ code: 0 });
    expect(box.read(CLAUDE)).toBe(text);
  }
});

it('installs the hooks alone when git tracks the list of servers', async () => {
  const box = scratch({ git: true, files: { '.codex/config.toml': TOML } });
  expect(await box.waybill(['init', '--host', 'codex'])).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('the MCP server was left out'),
  });
  expect(box.git('status', '--short', '-uall')).toBe('?? waybill.yaml\n');
  expect(box.read('.codex/hooks.json')).toContain('waybill-hook.cjs');
});

it.each([
  ['claude-code', CLAUDE, '{ "userID": ', 'not valid JSON'],
  ['codex', CODEX, 'model = ', 'config.toml:1'],
  ['codex', CODEX, 'mcp_servers = { other = { command = "other" } }\n', 'a table of its own'],
])("writes nothing when %s's list can't be edited (%#)", async (host, file, text, message) => {
  const box = scratch({ files: { [file]: text } });
  expect(await box.waybill(['init', '--host', host, '--user'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
  });
  expect(box.read(file)).toBe(text);
  expect(existsSync(join(box.state, 'policy.yaml'))).toBe(false);
  expect(await box.waybill(['uninstall', '--user'])).toMatchObject({ code: 0 });
});

it('has doctor find a server that has moved, is missing, or lacks a variable', async () => {
  const box = scratch();
  await box.waybill(['init']);
  expect(await finding(box)).toMatchObject({ status: 'ok' });
  box.write({ [CLAUDE]: box.read(CLAUDE).replace(cliFile, '/gone/dist/cli.js') });
  expect(await finding(box)).toMatchObject({ status: 'problem', fix: 'Run `waybill init`.' });
  box.write({ [CLAUDE]: '{}' });
  expect(await finding(box)).toMatchObject({ status: 'warning', message: expect.stringContaining('No MCP server') });

  await box.waybill(['uninstall']);
  await box.waybill(['init', '--host', 'gemini']);
  expect(await finding(box)).toMatchObject({ status: 'ok' });
  box.write({ 'waybill.yaml': '{ version: 1, workers: { a: { kind: command, command: [sh], env: [A_TOKEN] } } }' });
  await box.waybill(['trust', '--yes']);
  expect(await finding(box)).toMatchObject({ status: 'warning', message: expect.stringContaining('lacks a variable') });
});
