import { chmodSync, existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { HONEST, project } from '../run/support.js';
import { describeWith } from '../support/programs.js';
import { cliFile } from '../support/scratch.js';
import { treeAt } from '../support/tree.js';

/** Has the command signal itself once it has put its second file in place. */
const signalling = (signal) => `
const fs = require('node:fs');
const { renameSync } = fs;
let placed = 0;
fs.renameSync = (from, to) => {
  renameSync(from, to);
  if (String(from).endsWith('.new') && ++placed === 2) process.kill(process.pid, '${signal}');
};
require('node:module').syncBuiltinESMExports();`;

function interrupted(box, signal, args) {
  const preload = join(box.root, 'signal.cjs');
  writeFileSync(preload, signalling(signal));
  return box.exec([process.execPath, '--require', preload, cliFile, ...args]);
}

it('undoes a run, refuses where a later edit collides, and applies it again', async () => {
  const box = project({ size: 2 });
  const before = treeAt(box.project);
  const [, id] = /To take it back: waybill undo (\w+)/.exec((await box.run()).stdout);
  box.write({ 'src/f001.txt': 'mine\n' });
  expect(await box.waybill(['undo', id])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('nothing was touched: later edits collide with it in src/f001.txt'),
  });

  box.write({ 'src/f001.txt': 'new\n' });
  const undone = await box.waybill(['undo', id.slice(0, 6), '--json']);
  expect([undone.code, undone.json(), treeAt(box.project)]).toEqual([
    0,
    {
      id,
      project: box.project,
      undone: true,
      restored: box.items,
      merged: [],
      why: null,
      collisions: [],
      blocked: false,
    },
    before,
  ]);
  expect([(await box.waybill(['undo', id])).code, (await box.waybill(['undo', 'nothing'])).code]).toEqual([1, 2]);
  expect((await box.waybill(['apply', id, '--json'])).json().run.applied).toBe(true);
  await box.waybill(['prune', '--until', 'today', '--yes']);
  expect(existsSync(join(box.state, 'undo', id))).toBe(false);
});

it('finishes on SIGTERM, and after SIGKILL has any command roll back', async () => {
  const box = project();
  const { id } = (await box.run('--no-apply', '--json')).json();
  const before = treeAt(box.project);
  await interrupted(box, 'SIGKILL', ['apply', id]);
  expect(box.done()).toHaveLength(2);
  expect((await box.waybill(['log'])).stderr).toContain(
    `was interrupted, and is now rolled back. To try again: waybill apply ${id}`,
  );
  expect(treeAt(box.project)).toEqual(before);

  expect(await interrupted(box, 'SIGTERM', ['apply', id])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^Applied/),
  });
  expect(box.done()).toEqual(box.items);
  await interrupted(box, 'SIGKILL', ['undo', id]);
  expect(await box.waybill(['undo', id])).toMatchObject({ code: 0, stderr: expect.stringContaining('rolled back') });
  expect(treeAt(box.project)).toEqual(before);
});

it('resumes a run that was killed as it applied', async () => {
  const box = project();
  await interrupted(box, 'SIGKILL', ['run', 'work.yaml']);
  const { code, stderr } = await box.waybill(['run', '--resume']);
  expect([code, stderr, box.done(), box.calls().length]).toEqual([
    0,
    expect.stringContaining('rolled back'),
    box.items,
    1,
  ]);
  expect(box.git('status', '--short')).toBe(box.items.map((item) => ` M ${item}\n`).join(''));
});

it('patches a file named in Latin-1 through a merge of chunks, and refuses it by name as an item', async () => {
  const name = "Buffer.from('caf\\xe9.txt', 'latin1')";
  const box = project({
    size: 2,
    workers: { cheap: `if (items[0].endsWith('0.txt')) fix(${name}); ${HONEST}` },
    files: { '.gitignore': 'node_modules\n' },
  });
  await box.exec([
    'sh',
    '-c',
    'mkdir node_modules; n=$(printf "caf\\351.txt"); echo old | tee "$n" "node_modules/$n"; git add .',
  ]);
  const names = Object.keys(treeAt(box.project));
  expect((await box.run('--chunk-size', '1')).code).toBe(0);
  const tree = treeAt(box.project);
  expect([Object.keys(tree), tree['café.txt']]).toEqual([names, expect.stringMatching(/new\n$/)]);

  box.write({ 'work.yaml': box.read('work.yaml').replace('src/*', '*.txt') });
  expect(await box.run()).toMatchObject({ code: 2, stderr: expect.stringMatching(/caf.\.txt` is not UTF-8/) });
});

const isRoot = process.getuid() === 0;
/** Root may write anywhere, until it gives that up. */
const AS_USER = isRoot ? ['setpriv', '--bounding-set=-dac_override', '--inh-caps=-dac_override'] : [];

describeWith(isRoot ? ['setpriv'] : [], 'a folder that is not writable', () => {
  it('stops a run and an apply with nothing touched', async () => {
    const box = project({
      size: 0,
      files: { 'a/f': 'old\n', 'b/f': 'old\n', 'c/f': 'old\n' },
      contract: { items: '*/f' },
    });
    box.write({ 'c/f': 'old\nmine\n' });
    chmodSync(join(box.project, 'b'), 0o555);
    const before = treeAt(box.project);
    const waybill = (...args) => box.exec([...AS_USER, process.execPath, cliFile, ...args]);
    const refused = {
      code: 3,
      stdout: expect.stringMatching(/nothing was touched: can't write in .*\/b: permission denied/),
    };
    const run = await waybill('run', 'work.yaml');
    const [, id] = /Remove the cause, then: waybill apply (\w+)/.exec(run.stdout);
    expect([run, await waybill('apply', id)]).toMatchObject([refused, refused]);
    expect(treeAt(box.project)).toEqual(before);

    chmodSync(join(box.project, 'b'), 0o755);
    expect([(await waybill('apply', id)).code, box.read('c/f')]).toEqual([0, 'new\nmine\n']);
  });
});
