import { existsSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { loadPolicy } from '../src/policy/load.js';
import { installedProject } from './support/claude-project.js';
import { playHost } from './support/hook-events.js';
import { scratch } from './support/scratch.js';

const OBSERVE = { init: ['--mode', 'observe'], files: { 'src/a.js': '' } };

function addWorktree(box, name = 'topic') {
  box.git('worktree', 'add', '--quiet', join(box.root, name));
  return join(box.root, name);
}

function commit(box) {
  box.git('add', '--all');
  box.git('commit', '--quiet', '--message', 'Add a policy');
}

async function seenFrom(box, cwd) {
  const { policy, notices, aside } = await loadPolicy({ cwd, env: box.env });
  return { mode: policy.mode, notices, aside };
}

it.each(['uncommitted', 'committed'])('shares a policy that is %s, and its trust', async (state) => {
  const box = await installedProject(OBSERVE);
  if (state === 'committed') commit(box);
  const cwd = join(addWorktree(box), 'src');
  expect(await seenFrom(box, cwd)).toEqual({ mode: 'observe', notices: [] });
  expect((await box.waybill(['trust'], { cwd })).stdout).toContain('trusted already');
  const { ok, findings } = (await box.waybill(['doctor', '--json'], { cwd })).json();
  expect([ok, findings.some(({ check }) => check === 'sample')]).toEqual([true, true]);

  await box.waybill(['init', '--mode', 'enforce'], { cwd });
  for (const folder of [cwd, box.project])
    expect(await seenFrom(box, folder)).toMatchObject({ mode: 'enforce', notices: [] });
  await box.waybill(['trust', '--forget'], { cwd });
  expect((await seenFrom(box, box.project)).notices).toEqual([expect.stringContaining('not trusted')]);
});

it("keeps the trusted text over a branch's own, until that is trusted for its worktree", async () => {
  const box = await installedProject(OBSERVE);
  const cwd = addWorktree(box);
  box.write({ '../topic/waybill.yaml': 'version: 1\n' });
  expect(await seenFrom(box, cwd)).toMatchObject({ mode: 'observe', notices: [] });
  expect((await playHost(box).fire('SessionStart', { cwd })).shown).toContain('differs from');
  expect((await box.waybill(['trust', '--yes'], { cwd })).stdout).toContain('this worktree alone');
  expect(await seenFrom(box, cwd)).toEqual({ mode: 'enforce', notices: [] });
  expect(await seenFrom(box, box.project)).toEqual({ mode: 'observe', notices: [] });
  rmSync(join(cwd, 'waybill.yaml'));
  expect(await seenFrom(box, cwd)).toEqual({ mode: 'observe', notices: [] });
});

it('installs from a worktree for the whole repository, and uninstalls from there', async () => {
  const box = scratch({ git: true });
  const cwd = addWorktree(box);
  for (const host of ['claude-code', 'codex'])
    await box.waybill(['init', '--mode', 'observe', '--host', host], { cwd });
  for (const file of ['.claude/settings.local.json', '.codex/hooks.json'])
    expect(box.read(file)).toContain('waybill-hook');
  expect(box.git('status', '--short') + box.git('-C', cwd, 'status', '--short')).toBe('?? waybill.yaml\n');
  expect(await seenFrom(box, addWorktree(box, 'other'))).toEqual({ mode: 'observe', notices: [] });
  await box.waybill(['uninstall'], { cwd });
  expect(['.claude', '.codex', '../topic/.codex'].filter((name) => existsSync(join(box.project, name)))).toEqual([]);
});

it('shares among the worktrees of a bare repository', async () => {
  const box = scratch({ git: true });
  box.git('clone', '--quiet', '--bare', '.', '../bare.git');
  for (const name of ['one', 'two']) box.git('-C', '../bare.git', 'worktree', 'add', '--quiet', `../${name}`);
  await box.waybill(['init', '--mode', 'observe'], { cwd: join(box.root, 'one') });
  expect(box.read('../one/waybill.yaml')).toContain('mode: observe');
  for (const name of ['one', 'two'])
    expect(await seenFrom(box, join(box.root, name))).toEqual({ mode: 'observe', notices: [] });
});

it('lends no trust to a folder whose .git file only claims to be a worktree', async () => {
  const box = await installedProject(OBSERVE);
  addWorktree(box);
  const gitFolder = join(box.project, '.git');
  box.write({
    '../a/.git': `gitdir: ${gitFolder}\n`,
    '../b/.git': `gitdir: ${gitFolder}/worktrees/topic\n`,
    '../c/.git': 'gitdir: own/worktrees/c\n',
    '../c/own/HEAD': '',
    '../c/own/worktrees/c/gitdir': `${box.root}/c/.git\n`,
    '../c/own/worktrees/c/commondir': `${gitFolder}\n`,
  });
  symlinkSync(join(box.root, 'topic/.git'), join(box.home, '.git'));
  // A repository can carry these files, but none in .git.
  box.write({
    'worktrees/d/gitdir': `${box.root}/d/.git\n`,
    HEAD: '',
    '../d/.git': `gitdir: ${box.project}/worktrees/d\n`,
  });
  for (const name of ['a', 'b', 'c', 'd', 'home'])
    expect((await seenFrom(box, join(box.root, name))).mode, name).toBe('enforce');
});
