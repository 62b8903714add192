import { chmodSync, mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { seededRandom } from '../../src/core/statistics/random.js';
import { mergeIntoFiles } from '../../src/run/review/merge-patch.js';
import { objectsOfRun } from '../../src/run/tree/patch.js';
import { undoRecordsOf } from '../../src/tree/change.js';
import { withScratchGit } from '../../src/tree/git-edits.js';
import { makeChange, markApplied, recoverTrees, withTreeLock } from '../../src/tree/journal.js';
import { journalsIn } from '../../src/tree/journals.js';
import { readPatch } from '../../src/tree/patch-file.js';
import { layOut } from '../../src/tree/swap.js';
import { ID, lines, patched, withFault } from './support.js';

const START = `mkdir -p old folder; text first last secret file folder/inner old/gone; chmod 600 secret; chmod 750 old folder
  ln -s first link`;
const WORK = `sed -i 's/line 1$/changed/' first last secret; chmod +x last; ln -sfn last link; rm -r old folder file
  mkdir -p new/deep file; echo made > new/deep/made; echo inner > file/inner; echo flat > folder`;
const withEdit = (text) => text.replace('line 10', 'mine');
const upTo = (length) => Array.from({ length }, (_, index) => index);

/** The patch is read once. All that follows, from the lock on, is run again for each write. */
async function crashBox(kind) {
  const box = await patched(START, WORK);
  const { context, project: root } = box;
  const { edits } = await withScratchGit(root, objectsOfRun(dirname(box.patch)), box, (git) =>
    mergeIntoFiles(git, readPatch(box.patch)),
  );
  const apply = () =>
    withTreeLock(context, async () => {
      const layout = layOut(root, edits, { removable: ['old', 'folder'] });
      await makeChange(context, { dispatchId: ID, kind: 'apply', root, ...layout, undoes: [] }, box.record);
      return { undone: true };
    });
  const plain = box.tree();
  await box.apply();
  const applied = box.tree();
  const quietly = (work) => withFault({ at: Number.POSITIVE_INFINITY, under: [root, box.state] }, work);

  async function reset() {
    for (const name of readdirSync(root)) if (name !== '.git') rmSync(join(root, name), { recursive: true });
    rmSync(join(box.state, 'undo'), { recursive: true, force: true });
    for (const [path, entry] of Object.entries(plain)) {
      const [, mode, text] = /^(\w+) ?(.*)$/s.exec(entry);
      if (mode === 'link') symlinkSync(text, join(root, path));
      else if (path.endsWith('/')) mkdirSync(join(root, path));
      else writeFileSync(join(root, path), text);
      if (mode !== 'link') chmodSync(join(root, path), Number.parseInt(mode, 8));
    }
    markApplied(context.ledger, ID, false);
    if (kind === 'undo') await quietly(apply);
    box.told.length = 0;
  }
  const under = [root, join(box.state, 'journals'), join(box.state, 'undo')];
  const recover = () => recoverTrees(box.state, box.env, context.tellUser);
  return Object.assign(box, {
    reset,
    quietly,
    before: kind === 'apply' ? plain : applied,
    after: kind === 'apply' ? applied : plain,
    strike: (at, kill) => withFault({ at, kill, under }, kind === 'apply' ? apply : box.undo),
    strikeRecovery: (at) => withFault({ at, kill: true, under }, recover),
    recover: () => quietly(recover),
    /** The ledger, the undo record and the tree tell one story. */
    expectSettled(isAfter, note) {
      const holdsPatch = isAfter === (kind === 'apply');
      const state = [box.isApplied(), undoRecordsOf(box.state, ID).length, journalsIn(box.state)];
      expect(state, note).toEqual([holdsPatch, Number(holdsPatch), []]);
    },
  });
}

const stageOf = (box) => journalsIn(box.state)[0]?.split('.')[1];
const withoutSpares = (tree) =>
  Object.fromEntries(Object.entries(tree).filter(([path]) => !/\.waybill-|^old\/$|^new\/(deep\/)?$/.test(path)));

describe.each(['apply', 'undo'])('an %s', (kind) => {
  it('that fails at any one write is whole or not made, as it says', async () => {
    const box = await crashBox(kind);
    const outcomes = new Set();
    for (let at = 0; ; at++) {
      await box.reset();
      const { struck, result } = await box.strike(at, false);
      if (!struck) break;
      const isMade = result.undone === true;
      outcomes.add(isMade);
      if (isMade) expect(withoutSpares(box.tree()), `write ${at}`).toEqual(withoutSpares(box.after));
      else expect(box.tree(), `write ${at}`).toEqual(box.before);
      await box.recover();
      expect(box.tree(), `write ${at}`).toEqual(isMade ? box.after : box.before);
      box.expectSettled(isMade, `write ${at}`);
    }
    expect(outcomes).toEqual(new Set([false, true]));
  });

  it('that is killed at any write is settled by the next command, even if that is killed too', async () => {
    const box = await crashBox(kind);
    const random = seededRandom(kind);
    const stages = new Set();
    for (let at = 0; ; at++) {
      await box.reset();
      if (!(await box.strike(at, true)).struck) break;
      const stage = stageOf(box);
      stages.add(stage);
      await box.strikeRecovery(random.sample(upTo(25), 1)[0]);
      await box.recover();
      const isMade = stage === 'done' || (!stage && stages.has('done'));
      expect(box.tree(), `write ${at}`).toEqual(isMade ? box.after : box.before);
      box.expectSettled(isMade, `write ${at}`);
      if (stage && stage !== 'draft') expect(box.told.at(-1)).toContain(isMade ? 'now finished' : 'now rolled back');
    }
    expect([...stages]).toEqual([undefined, 'draft', 'staging', 'swapping', 'done']);
  });

  it('that is killed at any write keeps what the user does before the next command', async () => {
    const box = await crashBox(kind);
    const random = seededRandom(`edits ${kind}`);
    for (let at = 0; ; at++) {
      await box.reset();
      if (!(await box.strike(at, true)).struck) break;
      const stage = stageOf(box);
      if (!stage) continue;
      const files = ['first', 'last', 'secret'];
      expect(Object.keys(box.tree()), `write ${at}`).toEqual(expect.arrayContaining(files));
      const [edited] = random.sample(files, 1);
      // `git clean` takes the files that were set aside, which the journal holds too.
      const cleans = random.sample([true, false], 1)[0];
      const spares = Object.keys(box.tree()).filter((path) => cleans && path.includes('.waybill-'));
      for (const spare of spares) rmSync(join(box.project, spare));
      const isLinkAway = !box.tree().link && cleans;
      box.write({ [edited]: withEdit(box.read(edited)), notes: 'mine' });
      await box.recover();
      const { notes, ...tree } = box.tree();
      const whole = stage === 'done' ? box.after : box.before;
      // With both the link and its spare gone, it looks deleted by the user: it is named, and its earlier version kept.
      if (isLinkAway) expect(box.told.at(-1)).toMatch(/edited them: link\. Their earlier/);
      expect({ ...tree, ...(isLinkAway && { link: whole.link }) }, `write ${at}`).toEqual({
        ...whole,
        [edited]: withEdit(whole[edited]),
      });
      expect(notes).toMatch(/mine$/);
    }
  });
});

it('leaves a file whose edit collides with the rollback, names it, and keeps its earlier version', async () => {
  const box = await crashBox('apply');
  for (let at = 0; !box.read('first').includes('changed') || stageOf(box) !== 'swapping'; at++) {
    await box.recover();
    await box.reset();
    expect((await box.strike(at, true)).struck).toBe(true);
  }
  box.write({ first: lines({ 1: 'mine' }) });
  await box.recover();
  expect(box.tree()).toEqual({ ...box.before, first: box.before.first.replace('line 1\n', 'mine\n') });
  const [, folder] = /edited them: first\. Their earlier versions are in (.*)/.exec(box.told.at(-1));
  expect(box.read(join(folder, 'first'))).toBe(lines());
});
