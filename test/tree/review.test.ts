import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { applyKept } from '../../src/run/apply.js';
import { branchKept } from '../../src/run/review/branch.js';
import { vetBranch } from '../../src/run/review/commit.js';
import { diffKept } from '../../src/run/review/diff.js';
import { keptPatch } from '../../src/run/review/kept.js';
import { recoverTrees } from '../../src/tree/journal.js';
import { journalsIn } from '../../src/tree/journals.js';
import { formatApplied } from '../../src/views/changes.js';
import { formatPatch, formatStat } from '../../src/views/diff.js';
import { describeWith } from '../support/programs.js';
import { treeAt } from '../support/tree.js';
import { ID, lines, patched, withFault } from './support.js';

const EDIT = "sed -i 's/line 1$/changed/'";
const EVERY_KIND = [
  `mkdir d; text a m l d/e 'x b'; text "$(printf 'caf\\351')" 'q"\t*'; seq 99 > moved.js; printf 'a\\0' > bin`,
  `${EDIT} a caf* q*; chmod +x m; mv moved.js moved.ts; rm -r l d; ln -s a l; echo flat > d; printf 'b\\0' > bin; : > empty`,
];

describe('a diff', () => {
  it('is a patch that git applies, for every kind of change', async () => {
    const box = await patched(...EVERY_KIND);
    const { patch, files } = await diffKept(box.context, ID, {});
    writeFileSync(join(box.root, 'shown.patch'), patch);
    box.git('apply', '../shown.patch');
    expect(box.tree()).toEqual(box.wanted());
    expect(formatStat(files, false).split('\n')).toEqual([
      ' a                    |   2 +-',
      ' bin                  | Bin',
      ' caf\\xE9              |   2 +-',
      ' d                    |   1 +',
      ' d/e                  |  12 ------------',
      ' empty                |   0',
      ' l                    |  13 +------------',
      ' moved.js => moved.ts |   0',
      ' q"^I*                |   2 +-',
      ' m                    |   0',
      ' 10 files changed, 5 insertions(+), 27 deletions(-)',
    ]);
  });

  it('is shown when the project and the earlier versions are gone', async () => {
    const box = await patched('seq 99 > a', 'mv a b');
    const statuses = async () => (await diffKept(box.context, ID, {})).files.map(({ status }) => status);
    rmSync(box.project, { recursive: true });
    expect(await statuses()).toEqual(['renamed']);
    rmSync(join(dirname(box.patch), 'originals'), { recursive: true });
    expect(await statuses()).toEqual(['removed', 'added']);
  });

  it('spells out what would act on a terminal', () => {
    const patch = Buffer.concat([Buffer.from('+a\x1b[2K\rb\u202ec\u009b\t甲'), Buffer.of(0x9b, 10)]);
    expect(formatPatch(patch, false)).toBe('+a^[[2K^Mb<U+202E>c<U+009B>\t甲\\x9B');
  });

  it('takes paths as git does, and refuses one that matches nothing', async () => {
    const box = await patched('mkdir -p s/t; text a.md s/i s/[id] s/t/c.md st', `${EDIT} a.md s/i s/?id? s/t/c.md st`);
    const chosen = (paths, cwd = box.project) =>
      keptPatch(box.context.ledger, ID, { paths, cwd }).chosen.map(({ path }) => path);
    expect([
      chosen(['./s/t/', 'st']),
      chosen(['*.md']),
      chosen(['s/[id]']),
      chosen(['!s']),
      chosen(['.', '../a.md', ':!t'], join(box.project, 's')),
      chosen([join(box.project, 'st'), 'a.md'], box.home),
    ]).toEqual([
      ['s/t/c.md', 'st'],
      ['a.md', 's/t/c.md'],
      ['s/[id]'],
      ['a.md', 'st'],
      ['a.md', 's/[id]', 's/i'],
      ['a.md', 'st'],
    ]);
    for (const path of ['', 'b', '!b', '..']) expect(() => chosen(['st', path])).toThrow('changes nothing at');
  });
});

describe('an apply of a part', () => {
  it('leaves the rest to apply, and is undone with it', async () => {
    const box = await patched('text a b c', `${EDIT} a b c`);
    const before = box.tree();
    const first = await applyKept(box.context, ID, { paths: ['a'] });
    expect([box.tree(), box.outcome()]).toMatchObject([
      { ...before, a: box.wanted().a },
      { applied: false, left: ['b', 'c'] },
    ]);
    expect(formatApplied(first)).toMatch(/not asked for: b, c\n.*not verified on its own/);
    await box.undo();
    expect([box.tree(), box.outcome().left]).toEqual([before, undefined]);

    await applyKept(box.context, ID, { paths: ['b'] });
    expect((await applyKept(box.context, ID, { paths: ['c'] })).left).toEqual(['a']);
    expect(formatApplied(await applyKept(box.context, ID))).not.toContain('part');
    expect([box.tree(), box.isApplied(), box.outcome().left]).toEqual([box.wanted(), true, undefined]);
    await box.undo();
    expect(box.tree()).toEqual(before);
  });

  it('names just the files that collide, and applies the others only when asked', async () => {
    const box = await patched(
      "text clash merges plain gone; printf 'a\\0' > bin",
      `${EDIT} clash merges plain; rm gone; printf 'b\\0' > bin; mkdir made; echo 1 > made/x`,
    );
    await box.sh("sed -i 's/line 1$/mine/' clash; sed -i 's/line 9/mine/' merges gone; echo 1 | tee -a bin made");
    const before = box.tree();
    const collisions = ['bin', 'clash', 'gone', 'made/x'];
    const refused = await applyKept(box.context, ID);
    expect(refused.collisions).toEqual(collisions);
    expect(formatApplied(refused)).toContain(`To apply the 2 other files: waybill apply ${ID} --skip-conflicts`);
    expect((await applyKept(box.context, ID, { paths: ['plain', 'clash'] })).collisions).toEqual(['clash']);
    expect(box.tree()).toEqual(before);

    const skipping = () => applyKept(box.context, ID, { skipConflicts: true });
    expect(await skipping()).toMatchObject({ conflict: null, collisions, left: collisions });
    const merges = before.merges.replace('line 1\n', 'changed\n');
    expect(box.tree()).toEqual({ ...before, merges, plain: box.wanted().plain });
    expect([(await skipping()).conflict, box.outcome().left]).toEqual([expect.stringContaining('clash'), collisions]);
    await box.undo();
    expect(box.tree()).toEqual(before);
  });

  it('that is killed leaves the ledger saying what is still left', async () => {
    const box = await patched('text a b', `${EDIT} a b`);
    await applyKept(box.context, ID, { paths: ['a'] });
    await withFault({ at: /swapping$/, kill: true, under: [box.state, box.project] }, () => applyKept(box.context, ID));
    expect([journalsIn(box.state), box.isApplied()]).toEqual([[expect.stringContaining('swapping')], true]);
    await recoverTrees(box.state, box.env, () => {});
    expect([box.read('b'), box.isApplied(), box.outcome().left]).toEqual([lines(), false, ['b']]);
  });
});

describe('a branch', () => {
  const branch = (box, more = {}) => branchKept(box.context, ID, { branch: 'work', ...more });
  const own = (box) => [box.tree(), box.read('.git/HEAD'), treeAt(join(box.project, '.git')).index];

  it('holds every kind of change, needs nothing of Waybill, and leaves the rest alone', async () => {
    const box = await patched(...EVERY_KIND);
    await box.sh("echo mine >> a; git add a; printf '#!/bin/sh\\nexit 1' | install /dev/stdin .git/hooks/pre-commit");
    const before = own(box);
    const made = await branch(box);
    expect([made, own(box), box.outcome()]).toMatchObject([
      { changed: true, alone: true },
      before,
      { applied: false, branch: { name: 'work', commit: made.commit } },
    ]);
    expect(await branch(box)).toMatchObject({ changed: false, commit: made.commit });
    await box.sh(`rm -r '${dirname(box.patch)}'; git fsck --strict; git checkout --quiet --force work`);
    expect([box.tree(), box.git('log', '-1', '--format=%an: %s')]).toEqual([box.wanted(), 'Test: Change it\n']);
  });

  it('starts where the run did, and says that a part was not verified', async () => {
    const box = await patched('text a b', `${EDIT} a b`);
    const start = box.git('rev-parse', 'HEAD').trim();
    await box.sh('git switch --quiet --create elsewhere; echo 1 > c; git add c; git commit --quiet --message Other');
    expect(await branch(box, { paths: ['a'] })).toMatchObject({ parent: start, alone: false, left: ['b'] });
    expect(box.git('show', '--name-only', 'work')).toMatch(
      /1 of the patch's 2 files.*not verified on its\s+own.*\na\n$/s,
    );
  });

  it('is refused a name that is taken or is none, and a plain folder', async () => {
    const box = await patched('text a; git branch fix/one', `${EDIT} a`);
    const vet = (name) => vetBranch(box.project, box.env, name);
    for (const name of ['', 'a b', '-f', 'HEAD', '@{-1}', 'a..b', 'refs/heads/x'])
      await expect(vet(name)).rejects.toThrow('not a name for a branch');
    for (const name of ['fix', 'fix/one/two']) await expect(vet(name)).rejects.toThrow('beside `fix/one`');
    await expect(branch(box, { branch: 'main' })).rejects.toThrow('exists already');
    box.git('switch', '--quiet', '--orphan', 'unborn');
    await expect(vet('unborn')).rejects.toThrow('exists already');
    await vet('fix/two');
    rmSync(join(box.project, '.git'), { recursive: true });
    await expect(branch(box)).rejects.toThrow('not a git repository');
  });

  it('takes its author from GIT_CONFIG_GLOBAL, and is made with none too', async () => {
    const box = await patched('text a; git config user.useConfigOnly true', `${EDIT} a`);
    box.env.GIT_CONFIG_GLOBAL = join(box.root, 'config');
    await branch(box);
    writeFileSync(box.env.GIT_CONFIG_GLOBAL, '[user]\nname = Other\nemail = other@example.invalid\n');
    await branch(box, { branch: 'work2' });
    expect([box.git('show', '-s', '--format=%an %cn', 'work', 'work2'), box.told]).toEqual([
      'Waybill Waybill\nOther Other\n',
      [expect.stringContaining('no user.name')],
    ]);
  });

  it('fetches no blob in a sparse, blobless clone, and nor do an apply and an undo', async () => {
    const box = await patched(
      'mkdir in out; text in/a; seq 9 > out/far; git config uploadpack.allowFilter true',
      `${EDIT} in/a`,
    );
    await box.sh(
      `mv 'my project' origin; git clone --quiet --filter=blob:none --sparse "file://$PWD/origin" 'my project'
      git -C 'my project' sparse-checkout set in`,
      box.root,
    );
    const missing = () => box.git('rev-list', '--objects', '--missing=print', 'main').match(/^\?/gm);
    expect([(await branch(box)).alone, (await box.apply()).changed, (await box.undo()).undone]).toEqual([
      true,
      true,
      true,
    ]);
    expect([missing(), existsSync(join(box.project, 'out'))]).toEqual([['?'], false]);
    expect(box.git('diff-tree', '-r', '--name-only', 'main', 'work')).toBe('in/a\n');
  });

  describeWith(['ssh-keygen'], 'that is to be signed', () => {
    it('is signed, or not made', async () => {
      const box = await patched('text a', `${EDIT} a`);
      await box.sh('git config commit.gpgSign true; git config gpg.format ssh; git config user.signingKey ~/key');
      expect([await branch(box), box.git('branch')]).toMatchObject([{ commit: null, blocked: true }, '* main\n']);
      await box.sh('ssh-keygen -q -t ed25519 -N "" -f ~/key');
      await branch(box);
      expect(box.git('cat-file', 'commit', 'work')).toContain('BEGIN SSH SIGNATURE');
    });
  });
});
