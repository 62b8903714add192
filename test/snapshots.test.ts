import { randomBytes } from 'node:crypto';
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { changedPaths, checkOutSnapshot, snapshotTree } from '../src/evidence/snapshot.js';
import { projectKey } from '../src/evidence/snapshot-store.js';
import { Ledger } from '../src/ledger/ledger.js';
import { verify } from '../src/library/verify.js';
import { removeExpired } from '../src/tree/retention.js';
import { project } from './run/support.js';
import { installedProject, renameContract, reportOn, sourceFiles, withOldName } from './support/claude-project.js';
import { playHost } from './support/hook-events.js';
import { scratch } from './support/scratch.js';
import { treeAt } from './support/tree.js';

const DAY = 86_400_000;
const modeOf = (path) => statSync(path).mode & 0o777;
const kept = (box) => (existsSync(join(box.state, 'snapshots')) ? readdirSync(join(box.state, 'snapshots')) : []);
/** Hard links count once. */
const bytesIn = (folder) => {
  const stats = readdirSync(folder, { recursive: true }).map((path) => statSync(join(folder, path)));
  return [...new Map(stats.map((stat) => [stat.ino, stat.isFile() ? stat.size : 0])).values()].reduce((a, b) => a + b);
};

describe.each([
  ['a repository', true],
  ['a plain folder', false],
])('a snapshot of %s', (_kind, git) => {
  it('writes nothing there, is private, and checks out as it was', async () => {
    const box = scratch({ git, files: { 'a.txt': 'one\n', 'b/c.txt': 'c\n', '.gitignore': 'built\n' } });
    if (git) box.git('config', 'core.splitIndex', 'true');
    if (git) box.git('update-index', '--split-index');
    box.write({ '.env': 'KEY=1\n', 'a.txt': 'two\n' });
    chmodSync(join(box.project, '.env'), 0o600);
    const files = treeAt(box.project);
    box.write({ built: 'x' });
    const whole = treeAt(box.project, { git: true });

    const first = await snapshotTree(box.project, box);
    expect(treeAt(box.project, { git: true })).toEqual(whole);
    expect([box.state, join(box.state, 'snapshots', kept(box)[0])].map(modeOf)).toEqual([0o700, 0o700]);

    box.write({ '.env': 'KEY=2\n', 'new.txt': '' });
    expect(await changedPaths(box.project, first, await snapshotTree(box.project, box), box)).toEqual([
      '.env',
      'new.txt',
    ]);
    const copy = join(box.root, 'copy');
    await checkOutSnapshot(box.project, first, copy, box);
    expect(treeAt(copy)).toEqual(files);
    await expect(checkOutSnapshot(box.project, first, copy, box)).rejects.toThrow('is not empty');
  });

  it('stores an unchanged file once, and no earlier version of a changed one', async () => {
    const box = scratch({ git });
    for (const round of [1, 2, 3]) {
      box.write({ ...(round === 1 && { same: randomBytes(300_000) }), changing: randomBytes(100_000) });
      await snapshotTree(box.project, box);
    }
    const size = (...path) => Math.round(bytesIn(join(box.state, 'snapshots', ...path)) / 100_000);
    expect([size(), ...kept(box).map((name) => size(name))]).toEqual([6, 4, 4, 4]);
  });

  it("leaves out Waybill's home", async () => {
    const box = scratch({ git, files: { a: 'a' } });
    const options = { env: { ...box.env, WAYBILL_HOME: join(box.project, 'state') } };
    expect(await snapshotTree(box.project, options)).toBe(await snapshotTree(box.project, options));
  });

  it('still resolves where version 0.1 stored it', async () => {
    const box = scratch({ git, files: { a: 'one' } });
    const store = join(box.state, 'snapshots', projectKey(box.project));
    const place = git ? [] : [`--git-dir=${store}`, '--work-tree=.'];
    if (!git) box.git('init', '--quiet', '--bare', store);
    box.write({ a: 'two' });
    box.git(...place, 'add', '--all');
    const old = box.git(...place, 'write-tree').trim();
    box.write({ a: 'three' });
    expect(await changedPaths(box.project, old, await snapshotTree(box.project, box), box)).toEqual(['a']);
    await checkOutSnapshot(box.project, old, join(box.root, 'copy'), box);
    expect(readFileSync(join(box.root, 'copy/a'), 'utf8')).toBe('two');
  });
});

describe('a snapshot goes', () => {
  const FILES = sourceFiles(1);
  async function dispatched() {
    const box = await installedProject({ git: false, files: { ...withOldName(FILES), '.env': 'KEY=1\n' } });
    const host = playHost(box);
    // A snapshot stays while the process that took it lives, and calls that overlap get processes of their own.
    const apart = async (event) => (await Promise.all([event, box.waybill(['log'])]))[0];
    const worker = await apart(host.dispatch(renameContract()));
    const ledger = new Ledger(box.state);
    onTestFinished(() => ledger.close());
    const keptAfter = (days) => {
      removeExpired(ledger, Date.now() + days * DAY);
      return kept(box).length;
    };
    const finish = async () => {
      worker.edit({ [FILES[0]]: 'newName\n' });
      await apart(worker.stop(reportOn(FILES)));
      expect((await box.log())[0].verdict).toBe('accepted');
    };
    return { box, host, keptAfter, finish };
  }

  it('never while its dispatch runs, and a day after its worker could last be woken', async () => {
    const { box, host, keptAfter, finish } = await dispatched();
    expect(keptAfter(400)).toBe(1);
    await finish();
    await host.fire('SessionEnd');
    expect(kept(box)).toHaveLength(1);
    expect([keptAfter(0.9), keptAfter(1.1)]).toEqual([1, 0]);
  });

  it('only after a month when its dispatch can be continued', async () => {
    const { host, keptAfter } = await dispatched();
    await host.fire('SessionEnd');
    expect([keptAfter(29), keptAfter(31)]).toEqual([1, 0]);
  });

  it("with `prune`, and so does version 0.1's store once no dispatch needs it", async () => {
    const { box, keptAfter, finish } = await dispatched();
    renameSync(join(box.state, 'snapshots', kept(box)[0]), join(box.state, 'snapshots', projectKey(box.project)));
    expect(keptAfter(0)).toBe(1);
    await finish();
    await box.waybill(['prune', '--until', 'today', '--yes']);
    expect(kept(box)).toEqual([]);
  });

  it("as soon as the library's `verify` returns", async () => {
    const box = project({ size: 1 });
    const worker = async () => {
      expect(kept(box)).toHaveLength(1);
      box.write({ [box.items[0]]: 'new\n' });
      return reportOn(box.items);
    };
    const { verdict } = await verify({ file: 'work.yaml' }, worker, {
      cwd: box.project,
      env: box.env,
      author: 'person',
    });
    expect([verdict, kept(box)]).toEqual(['accepted', []]);
  });

  it('with the run that took it, which leaves nothing in the repository', async () => {
    const box = project({ size: 1 });
    box.write({ 'large.bin': randomBytes(2e6) });
    const before = treeAt(join(box.project, '.git'));
    expect((await box.run()).code).toBe(0);
    expect(treeAt(join(box.project, '.git'))).toEqual(before);
    expect(bytesIn(box.state)).toBeLessThan(1.5e6);
  });
});

it('closes the state folder to others, whoever made it', async () => {
  const box = scratch({ git: true });
  await box.waybill(['init']);
  expect(modeOf(box.state)).toBe(0o700);
  chmodSync(box.state, 0o755);
  await box.waybill(['log']);
  expect(modeOf(box.state)).toBe(0o700);

  const shared = join(box.root, 'shared');
  mkdirSync(shared);
  chmodSync(shared, 0o1777);
  await box.waybill(['log'], { env: { WAYBILL_HOME: shared } });
  expect(modeOf(shared)).toBe(0o777);
});
