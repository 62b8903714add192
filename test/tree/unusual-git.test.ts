// Apply, undo and a branch in repositories that are set up otherwise than most.
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { apply, diff, run, undo } from '../../src/index.js';
import { editsOfUntouched } from '../../src/run/review/untouched.js';
import { readEntry } from '../../src/tree/entry.js';
import { readPatch } from '../../src/tree/patch-file.js';
import { project } from '../run/support.js';
import { describeWith, newGit } from '../support/programs.js';
import { treeAt } from '../support/tree.js';
import { patched } from './support.js';

/** Takes a run through a branch, an apply and an undo, and checks the branch out. Returns the kept patch. */
async function roundTrip(box) {
  const options = { cwd: box.project, env: box.env, author: 'person' };
  const before = treeAt(box.project);
  const wanted = { ...before };
  for (const item of box.items) wanted[item] = before[item].replace('old', 'new');
  const { id, verdict, run: outcome } = await run({ file: 'work.yaml' }, { ...options, branch: 'work' });
  expect([verdict, outcome.branch.alone, treeAt(box.project)]).toEqual(['accepted', true, before]);
  expect([(await apply(id, options)).conflict, treeAt(box.project)]).toEqual([null, wanted]);
  expect([(await undo(id, options)).why, treeAt(box.project)]).toEqual([null, before]);
  box.git('fsck', '--strict');
  box.git('-c', 'core.safecrlf=false', 'switch', '--quiet', 'work');
  expect(box.done()).toEqual(box.items);
  return Buffer.from((await diff(id, options)).patch).toString();
}

function commitAll(box) {
  box.git('add', '--all', '--renormalize');
  box.git('add', '--all');
  box.git('commit', '--quiet', '--allow-empty', '--message', 'Set up');
}

describeWith(['git-crypt'], 'an unlocked git-crypt repository', () => {
  it('gets plain text in its tree, and none in the branch or the patch', async () => {
    const box = project({ size: 2 });
    await box.exec(['git-crypt', 'init']);
    box.write({ '.gitattributes': 'src/f000.txt filter=git-crypt diff=git-crypt\n' });
    commitAll(box);
    expect((await roundTrip(box)).match(/^\+new/gm)).toHaveLength(1);
    expect(box.git('cat-file', 'blob', 'work:src/f000.txt')).toContain('GITCRYPT');
  });
});

it('keeps mixed line ends under core.safecrlf, set through GIT_CONFIG_GLOBAL', async () => {
  const box = project({ size: 2 });
  box.write({ '../config': `${box.read('../home/.gitconfig')}\n[core]\nautocrlf = true\nsafecrlf = true\n` });
  box.env.GIT_CONFIG_GLOBAL = join(box.root, 'config');
  box.write({ 'src/f000.txt': 'old\r\nmixed\nends\r\n' });
  box.git('-c', 'core.safecrlf=false', 'commit', '--quiet', '--all', '--message', 'Mixed');
  await roundTrip(box);
});

describeWith(newGit ? [] : ['git 2.46'], 'with reftable', () => {
  it('works', async () => {
    const box = project({ size: 1 });
    box.git('config', '--global', 'init.defaultRefFormat', 'reftable');
    symlinkSync(newGit, join(box.root, 'bin/git'));
    box.git('refs', 'migrate', '--ref-format=reftable');
    await roundTrip(box);
    expect(box.read('.git/config')).toContain('reftable');
  });
});

it('patches in memory just the files that git would not convert, and as git would', async () => {
  const box = await patched(
    `seq 40 | tee hunks grows loses ident > mine; printf 'a\\nb' | tee gains open > opens; echo 1 > emptied
    printf 'a\\r\\n' > crlf; printf a > bare; printf 'caf\\351\\n' > latin; echo 'ident ident' > .gitattributes`,
    `sed -i '1i top' hunks mine ident; sed -i '20d; 30s/.*/@@ -1 +1 @@/' hunks; seq 3 >> grows; truncate -s -1 loses
    echo >> gains; sed -i 1d open; printf c >> opens; : > emptied; echo b | tee -a crlf bare >> latin`,
  );
  await box.sh('echo more >> mine');
  const files = readPatch(box.patch);
  const disk = new Map(files.map(({ path }) => [path, readEntry(box.project, path)]));
  const edits = await editsOfUntouched({ cwd: box.project, env: box.env }, files, disk);
  expect(edits.map(({ path }) => path).join(' ')).toBe('emptied gains grows hunks latin loses open opens');
  await box.apply();
  expect(box.tree()).toEqual({ ...box.wanted(), mine: `${box.wanted().mine}more\n` });
});
