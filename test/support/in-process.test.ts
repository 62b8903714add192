import { writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { expect, it } from 'vitest';
import { hereOrSpawned } from './in-process.js';
import { scratch } from './scratch.js';

const surroundings = () => ({ env: { ...process.env }, cwd: process.cwd(), home: homedir() });

it("gives a call the box's surroundings alone, and puts the real ones back when it throws", async () => {
  const { env, project: cwd, home } = scratch();
  const real = surroundings();
  expect(await hereOrSpawned({ env, cwd }, surroundings)).toEqual({ env, cwd, home });
  await expect(hereOrSpawned({ env, cwd }, () => Promise.reject(new Error('broken')))).rejects.toThrow('broken');
  expect(surroundings()).toEqual(real);
});

it('spawns every one of the calls that are made together', async () => {
  const { env, project: cwd } = scratch();
  const call = () =>
    hereOrSpawned(
      { env, cwd },
      () => 'here',
      () => 'spawned',
    );
  expect(await Promise.all([call(), call(), call()])).toEqual(['spawned', 'spawned', 'spawned']);
  expect(await call()).toBe('here');
});

it.each([[['log', '--json']], [['log', 'unknown']], [['log', '--unknown']], [['init', '--help']], [['trust']]])(
  'answers %j as a process does',
  async (args) => {
    const box = scratch();
    const { json, ...here } = await box.waybill(args);
    expect(await box.spawnWaybill(args)).toMatchObject(here);
  },
);

it('leaves no part of the ledger in a log that would hide damage to its file', async () => {
  const box = scratch();
  expect((await box.waybill(['log'])).code).toBe(0);
  writeFileSync(`${box.state}/ledger.db`, 'x'.repeat(5000));
  expect((await box.waybill(['log'])).stderr).toContain("can't open the ledger");
});
