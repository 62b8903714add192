import { chmodSync, existsSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { gatherMaterial } from '../../src/consult/material.js';
import { changedPaths, snapshotTree } from '../../src/evidence/snapshot.js';
import { bytesOf, nameOf } from '../../src/system/file-names.js';
import { makeChange, withTreeLock } from '../../src/tree/journal.js';
import { recordChange } from '../../src/tree/record.js';
import { removeExpired } from '../../src/tree/retention.js';
import { layOut } from '../../src/tree/swap.js';
import { treeAt } from '../support/tree.js';
import { ID, lines, patched } from './support.js';

const EDIT = "sed -i 's/line 1$/changed/'";
const APPLIED = { conflict: null, blocked: false, changed: true, collisions: [], left: [], others: 0 };

describe('an apply', () => {
  it.each([
    ['adds, changes and removes', 'mkdir d; text a d/b', `${EDIT} a; rm -r d; mkdir -p x/y; : > x/y/empty`],
    ['turns files into folders and back', 'mkdir -p d/e; text f d/e/g', 'rm -r d f; mkdir f; echo 1 > f/g; echo 2 > d'],
    ['turns files into links and back', 'text a b; ln -s a l; ln -s a m', 'rm b l; ln -s a b; echo 1 > l; ln -sf b m'],
    ['changes only a mode', 'text a b; chmod +x b', 'chmod +x a; chmod -x b'],
    ['changes binary files', "printf 'a\\0b' > a", "printf 'a\\0\\377' > a"],
    [
      'takes any name',
      'text "$(printf "caf\\351")" "a\tb" ./-x \'q"*\'',
      `${EDIT} ./*; mkdir "$(printf '\\377')"; echo 1 > "$(printf '\\377/\\351\\n.')"`,
    ],
  ])('%s, once, and is undone', async (_what, start, work) => {
    const box = await patched(start, work);
    const [before, repository] = [box.tree(), treeAt(join(box.project, '.git'))];
    expect([await box.apply(), box.tree(), box.isApplied()]).toEqual([APPLIED, box.wanted(), true]);
    expect(await box.apply()).toEqual({ ...APPLIED, changed: false });
    expect([(await box.undo()).undone, box.tree(), box.isApplied()]).toEqual([true, before, false]);
    expect(await box.undo()).toMatchObject({ undone: false, why: expect.stringContaining('was undone') });
    expect(treeAt(join(box.project, '.git'))).toEqual(repository);
  });

  it('keeps modes that git does not know', async () => {
    const box = await patched(
      'mkdir d; text a b c d/e; chmod 600 a d/e; chmod 444 b; chmod 640 c; chmod 700 d',
      `${EDIT} a b c; chmod +x c; rm -r d`,
    );
    const before = box.tree();
    await box.apply();
    expect(Object.values(box.tree()).map((entry) => entry.slice(0, 3))).toEqual(['600', '444', '750']);
    await box.undo();
    expect(box.tree()).toEqual(before);
  });

  it.each([
    ['git config core.autocrlf input', 'a\r\nb\r\nc\r\n', 'a\r\nB\r\nc\r\n'],
    ['git config core.autocrlf true; git config core.safecrlf warn', 'a\nb\nc\n', 'a\nB\nc\n'],
    ['git config core.autocrlf true', 'a\r\nb\r\nc\r\n', 'a\r\nB\r\nc\r\n'],
    ['echo "* text=auto" > .gitattributes', 'a\nb\r\nc\r\n', 'a\nB\r\nc\r\n'],
    ['true', 'a\r\nb\r\nc\n', 'a\r\nB\r\nc\n'],
  ])('keeps line ends after `%s`', async (setting, text, expected) => {
    const box = await patched(`${setting}; printf '${text}' > f`, 'sed -i s/b/B/ f');
    expect([await box.apply(), box.read('f')]).toEqual([APPLIED, expected]);
    await box.undo();
    expect(box.read('f')).toBe(text);
  });

  it.each([
    ['', 'true'],
    [' that git is told to overlook', 'git update-index --assume-unchanged a; git config core.ignoreStat true'],
    [' when the repository has lost the earlier version', 'rm -rf .git; git init --quiet'],
  ])('merges with newer edits%s', async (_how, script) => {
    const box = await patched('text a', `${EDIT} a`);
    await box.sh(`${script}; sed -i 's/line 3/mine/' a`);
    expect([await box.apply(), box.read('a')]).toEqual([APPLIED, lines({ 1: 'changed', 3: 'mine' })]);
  });

  it.each([
    ['an ignored file where it adds one', 'echo new > .gitignore; echo mine > new', 'newer edits in new'],
    ['a folder where it adds a file', 'mkdir new; echo mine > new/x', 'new is in the way'],
    ['a file where it needs a folder', 'echo mine > made', 'made is in the way of made/x'],
    ['a link where it needs a folder', 'mkdir other; ln -s other made', 'made is in the way of made/x'],
    ['an edit of a file that it removes', 'echo mine >> gone', 'newer edits in gone'],
    ['an edit of the same line in Latin-1', 'sed -i "s/line 1$/mine/" caf*', 'newer edits in caf\\xE9'],
  ])('touches nothing with %s', async (_what, script, said) => {
    const box = await patched(
      'text a gone "$(printf "caf\\351")"',
      `${EDIT} a caf*; rm gone; mkdir made; echo 1 | tee new made/x`,
    );
    await box.sh(script);
    const before = box.tree();
    expect(await box.apply()).toMatchObject({
      conflict: expect.stringContaining(said),
      blocked: false,
      changed: false,
    });
    expect([box.tree(), box.isApplied()]).toEqual([before, false]);
  });

  it('refuses a rename between two names of one file, as on a disk that ignores case', async () => {
    const box = await patched('text a', 'mv a A');
    await box.sh('ln a A');
    expect([(await box.apply()).conflict, box.read('a')]).toEqual(['A and a are one file on this disk', lines()]);
  });

  it('loses no edit that is saved in the last instant', async () => {
    const box = await patched('text a b', 'echo 1 > a');
    const entry = (text) => ({ mode: statSync(join(box.project, 'a')).mode & 0o777, bytes: Buffer.from(text) });
    const edits = ['a', 'b'].map((path) => ({ path, before: entry(lines()), after: entry('theirs') }));
    const change = {
      dispatchId: ID,
      kind: 'apply',
      root: box.project,
      ...layOut(box.project, edits, { removable: [] }),
      undoes: [],
    };
    const saving = () => box.write({ b: 'mine' });
    await expect(withTreeLock(box.context, () => makeChange(box.context, change, saving))).rejects.toThrow(
      'b was edited just now',
    );
    expect([Object.keys(box.tree()), box.read('a'), box.read('b')]).toEqual([['a', 'b'], lines(), 'mine']);
  });

  it('touches nothing while the ledger is locked', async () => {
    const box = await patched('text a', `${EDIT} a`);
    const other = new box.context.ledger.constructor(box.state);
    box.context.ledger.exec('PRAGMA busy_timeout = 0');
    other.exec('BEGIN IMMEDIATE');
    const before = box.tree();
    const result = await box.apply();
    other.close();
    expect(result).toMatchObject({
      conflict: "can't write the ledger: database is locked",
      blocked: true,
      changed: false,
    });
    expect([box.tree(), box.isApplied()]).toEqual([before, false]);
  });

  it('is made once when two start together', async () => {
    const box = await patched('text a', 'echo more >> a');
    const results = await Promise.all([box.apply(), box.apply()]);
    expect([results.map(({ changed }) => changed), box.tree()]).toEqual([[true, false], box.wanted()]);
  });
});

describe('an undo', () => {
  const applied = async () => {
    const box = await patched('text a b gone', `${EDIT} a b; rm gone; mkdir made; echo 1 > made/x`);
    await box.apply();
    return box;
  };

  it('keeps later edits, modes and files', async () => {
    const box = await applied();
    await box.sh("sed -i 's/line 9/mine/' a; chmod 600 b; echo mine > made/y; git add --all; git commit -qm Later");
    expect(await box.undo()).toMatchObject({ undone: true, restored: ['a', 'b', 'gone', 'made/x'], merged: ['a'] });
    expect([box.read('a'), box.tree().b, box.read('made/y')]).toEqual([
      lines({ 9: 'mine' }),
      `600 ${lines()}`,
      'mine\n',
    ]);
  });

  it.each([
    ['sed -i s/changed/mine/ b', 'b'],
    ['rm b', 'b'],
    ['echo mine >> made/x', 'made/x'],
    ['echo mine > gone', 'gone'],
  ])('touches nothing after `%s`', async (script, path) => {
    const box = await applied();
    await box.sh(script);
    const before = box.tree();
    expect(await box.undo()).toMatchObject({ undone: false, blocked: false, collisions: [path] });
    expect([box.tree(), box.isApplied()]).toEqual([before, true]);
  });

  it('is kept for 14 days', async () => {
    const box = await applied();
    const isKept = (days) => {
      removeExpired(box.context.ledger, Date.now() + days * 86_400_000);
      return existsSync(join(box.state, 'undo', ID));
    };
    expect([isKept(13.9), isKept(14.1)]).toEqual([true, false]);
  });
});

describe.each([
  ['a repository', 'true'],
  ['a plain folder', 'rm -rf .git'],
])('what a check wrote in %s', (_kind, setUp) => {
  async function watched() {
    const box = await patched('text a b .env; echo hidden > .gitignore; echo secret > hidden', 'echo 1 > a');
    await box.sh(setUp);
    chmodSync(join(box.project, '.env'), 0o600);
    const check = async (script, paths) => {
      const from = await snapshotTree(box.project, box);
      await box.sh(script);
      const to = await snapshotTree(box.project, box);
      return recordChange(box.context, { dispatchId: ID, root: box.project, from, to, paths });
    };
    return Object.assign(box, { check });
  }

  it('is undone whole, however often it ran, with no snapshot left', async () => {
    const box = await watched();
    const before = box.tree();
    await box.check(`${EDIT} a; rm .env; mkdir out; echo 1 > "$(printf 'out/caf\\351')"`);
    box.write({ a: lines({ 1: 'changed', 9: 'worker' }) });
    expect(
      await box.check('sed -i \'s/line 5/again/\' a; for f in out/caf*; do echo 3 >> "$f"; done; : > .gitignore'),
    ).toEqual(['.gitignore', 'a', 'out/caf\\xE9']);
    rmSync(join(box.state, 'snapshots'), { recursive: true });
    expect((await box.undo()).undone).toBe(true);
    expect(box.tree()).toEqual({ ...before, a: before.a.replace('line 9', 'worker') });
  });

  it('is undone only in the paths given', async () => {
    const box = await watched();
    const from = await snapshotTree(box.project, box);
    await box.check(`${EDIT} a b`, ['b']);
    await box.undo();
    expect(await changedPaths(box.project, from, await snapshotTree(box.project, box), box)).toEqual(['a']);
  });
});

it('names a new file that a consult leaves out for its name', async () => {
  const box = await patched('text a', 'echo 1 > a');
  await box.sh('echo 1 > "$(printf "caf\\351")"');
  const { gaps } = await gatherMaterial({ cwd: box.project, env: box.env, diffFrom: 'HEAD' });
  expect(gaps).toEqual(['caf\\xE9 was not sent: its name is not UTF-8.']);
});

it("gives back any name's bytes", () => {
  const names = ['636166e9', 'c3a9e9', 'eda080', 'edb280', 'f09f9880ff', 'f0908280', 'c0af', 'e282', 'efbfbd'];
  expect(names.map((hex) => bytesOf(nameOf(Buffer.from(hex, 'hex'))).toString('hex'))).toEqual(names);
  expect(nameOf(Buffer.from('c3a9e9', 'hex'))).toBe('é\udce9');
});
