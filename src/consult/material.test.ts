import { expect, it } from 'vitest';
import { scratch } from '../../test/support/scratch.js';
import { gatherMaterial } from './material.js';

it("leaves what a `Read` rule denies out of a model's diff, and says so", async () => {
  const rules = JSON.stringify({ permissions: { deny: ['Read(*.key)'] } });
  const box = scratch({ git: true, files: { 'old.key': 'a', 'a.txt': 'a', '.claude/settings.json': rules } });
  box.write({ 'old.key': 'secret', 'new.key': 'secret', 'a.txt': 'public' });
  const { exhibits, gaps } = await gatherMaterial({
    cwd: box.project,
    root: box.project,
    env: box.env,
    diffFrom: 'HEAD',
  });
  expect(exhibits).toEqual([
    { name: 'git diff HEAD', text: expect.stringMatching(/^(?![\s\S]*secret)[\s\S]*\+public/) },
  ]);
  expect(gaps).toEqual([
    expect.stringMatching(/^old\.key was left out/),
    expect.stringMatching(/^new\.key was not sent/),
  ]);
});
