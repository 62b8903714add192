import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { CONTRACT, HONEST, project } from './run/support.js';

it('erases the text of what has ended from the disk, and keeps the figures and what waits', async () => {
  const box = project({
    contract: { output: 'Zanzibar' },
    workers: { cheap: `console.log(brief.includes('Zanzibar') ? 'Quokka' : ''); ${HONEST}` },
    files: { 'hard.yaml': JSON.stringify({ ...CONTRACT, step: 'Tamarind', check: 'grep -q never "$ITEM"' }) },
  });
  const done = (await box.run('--json')).json();
  const waiting = (await box.waybill(['run', 'hard.yaml', '--json'])).json();
  const stored = () =>
    readdirSync(box.state, { recursive: true, withFileTypes: true })
      .flatMap((entry) => (entry.isFile() ? readFileSync(join(entry.parentPath, entry.name), 'latin1') : []))
      .join();
  const outcomes = async () => (await box.waybill(['report', '--json'])).json().outcomes;
  const prune = async (until) => (await box.waybill(['prune', '--until', until, '--yes', '--json'])).json().dispatches;
  const before = await outcomes();

  const unasked = await box.waybill(['prune', '--until', 'today']);
  expect([unasked.code, unasked.stderr]).toEqual([2, expect.stringContaining('--yes')]);
  expect(await prune('7d')).toBe(0);
  expect(stored()).toMatch(/Zanzibar/);
  expect(stored()).toMatch(/Quokka/);

  expect([await prune('today'), await prune('today')]).toEqual([1, 0]);
  expect(stored().match(/Zanzibar|Quokka/g)).toBeNull();
  expect([done, waiting].map(({ id }) => existsSync(join(box.state, 'runs', id)))).toEqual([false, true]);
  expect(await outcomes()).toEqual(before);
  expect((await box.waybill(['log', done.id])).stdout).toMatch(/accepted[\s\S]*were pruned/);
  expect((await box.waybill(['log', waiting.id])).stdout).toContain('Tamarind');
});

it('names work that was never applied, and says afterwards that it was pruned', async () => {
  const box = project();
  const kept = (await box.run('--no-apply', '--json')).json();
  await box.run();
  const { stdout } = await box.waybill(['prune', '--until', 'today', '--yes']);
  expect(stdout).toContain(`2 dispatches (work never applied: ${kept.id})`);
  expect(await box.waybill(['apply', kept.id])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('was pruned'),
  });
});
