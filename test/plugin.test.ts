import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { readBrief } from '../src/core/contract/read.js';
import { claudeCodeInstaller } from '../src/hosts/claude-code/installer.js';
import { callNamedIn, toolsShown } from './mcp/support.js';
import { useClaudeCode } from './support/agents.js';
import {
  agentCall,
  converse,
  renameContract,
  renaming,
  reportOn,
  sourceFiles,
  withOldName,
} from './support/claude-project.js';
import { installPacked } from './support/packed.js';
import { checkout, scratch } from './support/scratch.js';
import { inTurn, scriptedApi } from './support/scripted-api.js';

const FILES = sourceFiles(3);
const shipped = (path) => readFileSync(join(checkout, path), 'utf8');

/** A project whose user has the packed package and a policy, and has not run `init`. */
async function withPackage(policy = {}) {
  const box = scratch({ git: true, files: withOldName(FILES) });
  const folder = installPacked(box, join(box.root, 'global install'));
  const checks = { allow: ['grep *', 'sh count.sh'] };
  box.write({ [join(box.state, 'policy.yaml')]: JSON.stringify({ version: 1, checks, ...policy }) });
  useClaudeCode(box, await scriptedApi(() => 'Unused.'));
  const waybill = (...args) => box.exec([process.execPath, join(folder, 'dist/cli.js'), ...args]);
  const install = async () =>
    expect(await box.exec(['claude', 'plugin', 'install', 'waybill', '--marketplace', folder])).toMatchObject({
      code: 0,
    });
  return { box, folder, waybill, install };
}

it('passes strict validation, as does its marketplace', async () => {
  const { box, folder } = await withPackage();
  for (const path of [folder, join(folder, 'plugin')]) {
    expect(await box.exec(['claude', 'plugin', 'validate', '--strict', path])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('Validation passed'),
    });
  }
});

it("has the package's version, the hooks that `init` installs, and a skill whose examples hold", () => {
  expect(JSON.parse(shipped('plugin/.claude-plugin/plugin.json')).version).toBe(
    JSON.parse(shipped('package.json')).version,
  );
  const outline = ([event, { matcher, hooks }]) => [
    event,
    matcher,
    hooks.map(({ args, timeout, async }) => [args.slice(-2), timeout, async]),
  ];
  const { hooks } = JSON.parse(shipped('plugin/hooks/hooks.json'));
  expect(Object.entries(hooks).map(([event, [group]]) => outline([event, group]))).toEqual(
    Object.entries(claudeCodeInstaller.hooks({ onError: 'allow' })).map(outline),
  );
  const blocks = shipped('plugin/skills/contracts/SKILL.md').match(/```waybill\n[^`]*```/g);
  expect(blocks.map((block) => readBrief(block).kind)).toEqual(['contract', 'contract', 'judgment']);
});

describe.each([
  { name: 'installed alone', installs: true },
  { name: 'installed beside `init`', installs: true, init: true },
  { name: 'installed beside `init`, with a background worker', installs: true, init: true, background: true },
  { name: 'loaded by a host that reads no settings, after `init`', init: true },
])('the plugin $name', ({ installs, init, background = false }) => {
  it('teaches, gates, checks, sends back and records once', async () => {
    const { box, folder, waybill, install } = await withPackage();
    if (installs) await install();
    if (init) expect(await waybill('init', '--user')).toMatchObject({ code: 0 });
    box.write({ 'count.sh': 'echo ran >> ../count' });
    const prompt = renameContract('src/*.js', 'guard: sh count.sh');
    const call = agentCall(prompt, { subagent_type: 'waybill:waybill-executor', run_in_background: background });
    const { workers, told } = await converse(box, {
      controller: inTurn({ tools: [call] }, 'Finished.'),
      worker: inTurn(reportOn(FILES), renaming(FILES), reportOn(FILES)),
      args: installs ? [] : ['--setting-sources', '', '--plugin-dir', join(folder, 'plugin')],
    });

    expect(workers.map(({ model }) => model)).toEqual(Array(3).fill(expect.stringContaining('haiku')));
    expect(workers[0].tools.toSorted()).toEqual(['Bash', 'Edit', 'Read', 'Write']);
    for (const once of [/Waybill checks agent work/g, /runs on haiku/g, /is accepted/g, /waybill:contracts/g])
      expect(told.match(once)).toHaveLength(1);
    // Each of the two stops.
    expect(box.read('../count')).toBe('ran\n'.repeat(2));
    expect((await waybill('log', '--json')).json()).toMatchObject([
      { verdict: 'accepted', attempts: [{ reason: 'first' }, { reason: 'send-back' }], tokens: { input: 300 } },
    ]);
    expect((await waybill('report', '--json')).json().dispatches.total).toBe(1);
  });
});

it.each([
  { init: false, tool: 'mcp__plugin_waybill_waybill__run' },
  { init: true, tool: 'mcp__waybill__run' },
])('sends work offsite through $tool', async ({ init, tool }) => {
  const script = { kind: 'command', command: ['sh', '-c', 'sed -i s/oldName/newName/ src/*.js; echo Done.'] };
  const rules = [{ id: 'away', when: '!dispatch.offsite', offsite: 'script' }];
  const { box, waybill, install } = await withPackage({ workers: { script }, rules });
  await install();
  if (init) await waybill('init', '--user');
  const { controller, told } = await converse(box, {
    controller: inTurn(
      { tools: [agentCall(renameContract())] },
      ({ latest }) => ({ tools: [callNamedIn(latest)] }),
      'Finished.',
    ),
    args: ['--allowedTools', tool],
  });
  expect(callNamedIn(controller[1].latest).name).toBe(tool);
  expect(toolsShown(controller[0]).filter((name) => name.endsWith('__run'))).toEqual([tool]);
  expect(told).toContain('3 of 3 accepted');
  expect((await waybill('log', '--json')).json()).toMatchObject([{ verdict: 'accepted', route: 'offsite' }]);
});

it('counts as an install for doctor and uninstall, until it is turned off', async () => {
  const { box, waybill, install } = await withPackage();
  await install();
  const doctor = async () => (await waybill('doctor', '--json')).json();
  expect(await doctor()).toMatchObject({
    ok: true,
    findings: expect.arrayContaining([expect.objectContaining({ check: 'plugin', status: 'ok' })]),
  });
  expect((await waybill('uninstall')).stderr).toContain('waybill uninstall --user --plugin');
  await box.exec(['claude', 'plugin', 'disable', 'waybill@waybill']);
  expect((await doctor()).ok).toBe(false);
});

it('is offered, added and removed by `init` and `uninstall`, and doctor says whether its mod is live', async () => {
  const { box, folder, waybill } = await withPackage();
  const mod = async () => (await waybill('doctor', '--json')).json().findings.find(({ check }) => check === 'mod');
  expect((await waybill('init')).stdout).toContain('To add it: waybill init --plugin');
  expect(await mod()).toMatchObject({ status: 'ok', message: expect.stringContaining('The mod is off') });
  expect((await waybill('init', '--plugin')).stdout).toContain('Wrote the plugin: .claude/settings.local.json');
  expect((await waybill('init', '--plugin')).stdout).not.toMatch(/Wrote|To add it/);
  expect(await mod()).toMatchObject({ status: 'warning', message: 'The mod has not run yet.' });

  const api = await scriptedApi(() => 'Hello.');
  const claude = useClaudeCode(box, api);
  expect((await claude('/waybill')).json().result).toContain('Dispatches have cost $0.00 today');
  expect(api.requests).toEqual([]);
  expect(await mod()).toMatchObject({ status: 'ok', message: expect.stringContaining('The mod is live') });

  // As on a host that can't load it.
  box.write({ [join(folder, 'plugin/hooks/mod.ts')]: 'not a module {' });
  await claude('Go.');
  expect(api.requests[0].text).toContain('Waybill checks agent work');
  expect(await mod()).toMatchObject({ status: 'warning', message: expect.stringContaining('The mod is not live') });

  expect(await waybill('uninstall', '--plugin')).toMatchObject({ code: 0, stderr: '' });
  expect((await box.exec(['claude', 'plugin', 'list', '--json'])).stdout).not.toContain('waybill@waybill');
});
