import { existsSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { listSome } from '../core/text.js';
import { undoFolder } from '../ledger/ledger.js';
import { dismissUnapplied } from '../ledger/unapplied.js';
import { shownName } from '../system/file-names.js';
import { isInside } from '../system/project.js';
import { type Change, readChange, UNDO_DAYS, undoRecordsOf } from './change.js';
import { type Edit, readEntry, sameContent, sameEntry } from './entry.js';
import { makeChange, markApplied, type TreeContext, withTreeLock } from './journal.js';
import { Refusal, refusalOf } from './refusal.js';
import { reverted } from './revert.js';
import { layOut } from './swap.js';

export interface Undoing {
  /** The folder that the paths start from. Null when there is nothing to undo. */
  project: string | null;
  undone: boolean;
  /** The files that it changed, and those of them in which later edits were kept. */
  restored: string[];
  merged: string[];
  /** Why nothing was touched. */
  why: string | null;
  /** The files whose later edits collide with it. */
  collisions: string[];
  /** A write failed, or it was stopped. */
  blocked: boolean;
}

const UNTOUCHED = { project: null, undone: false, restored: [], merged: [], collisions: [], blocked: false };

/** Takes back all that is recorded of a dispatch, newest first, whole or not at all. Later edits stay where they don't collide. */
export function undoDispatch(context: TreeContext, dispatchId: string, signal?: AbortSignal): Promise<Undoing> {
  const { home } = context.ledger;
  return withTreeLock(context, async (requireSettled) => {
    const undoes = undoRecordsOf(home, dispatchId);
    const recorded = undoes.map((name) => readChange(join(undoFolder(home, dispatchId), name))).reverse();
    // A host removes its worker's worktree, and what a check wrote there goes with it.
    const changes = recorded.filter(({ root }) => existsSync(root));
    if (changes.length === 0) {
      const none = `no change of it is on record. It made none, was undone or pruned, or is over ${UNDO_DAYS} days old`;
      return { ...UNTOUCHED, why: recorded[0] ? `${recorded[0].root} is gone` : none };
    }
    const root = commonFolder(changes.map((change) => change.root));
    for (const each of [root, ...changes.map((change) => change.root)]) requireSettled(each);
    const fromRoot = (change: Change, path: string): string => join(relative(root, change.root), path);
    try {
      const steps = changes.flatMap((change) =>
        change.steps.map((step) => ({ ...step, path: fromRoot(change, step.path) })),
      );
      const { edits, merged, collisions } = await reversal(context, root, steps);
      if (collisions.length > 0) {
        const why = `later edits collide with it in ${listSome(collisions, 5)}`;
        return { ...UNTOUCHED, project: root, why, collisions };
      }
      const layout = layOut(root, edits, {
        removable: changes.flatMap((change) => change.made.map(([folder]) => fromRoot(change, folder))),
        modes: new Map(
          changes.flatMap((change) => change.emptied.map(([folder, mode]) => [fromRoot(change, folder), mode])),
        ),
      });
      if (signal?.aborted) throw new Refusal('it was stopped', true);
      await makeChange(context, { dispatchId, kind: 'undo', root, ...layout, undoes }, () => {
        markApplied(context.ledger, dispatchId, false);
        dismissUnapplied(context.ledger, dispatchId);
      });
      const restored = edits.map(({ path }) => shownName(path)).sort();
      return { ...UNTOUCHED, project: root, undone: true, restored, merged, why: null };
    } catch (error) {
      const { message, blocked } = refusalOf(error);
      return { ...UNTOUCHED, project: root, why: message, blocked };
    }
  });
}

/** The edits that take back `made`, which is newest first. */
async function reversal({ env }: TreeContext, root: string, made: readonly Edit[]) {
  const edits = new Map<string, Edit>();
  const merged = new Set<string>();
  const collisions = new Set<string>();
  for (const step of made) {
    const { path } = step;
    const now = edits.has(path) ? null : readEntry(root, path);
    const edit = edits.get(path) ?? { path, before: now, after: now };
    const goal = await reverted(step, edit.after, env);
    if (goal === 'collides') collisions.add(shownName(path));
    else edits.set(path, { ...edit, after: goal });
    if (goal !== 'collides' && !sameContent(goal, step.before)) merged.add(shownName(path));
  }
  return {
    edits: [...edits.values()].filter(({ before, after }) => !sameEntry(before, after)),
    merged: [...merged].sort(),
    collisions: [...collisions].sort(),
  };
}

function commonFolder([first = '/', ...others]: string[]): string {
  return others.every((other) => isInside(first, first, other)) ? first : commonFolder([dirname(first), ...others]);
}
