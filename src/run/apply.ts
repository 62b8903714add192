// Puts a run's patch into the user's tree.

import { dirname } from 'node:path';
import { listSome } from '../core/text.js';
import type { DispatchVerdict } from '../core/vocabulary.js';
import { shownName } from '../system/file-names.js';
import { type Edit, foldersOf } from '../tree/entry.js';
import { withScratchGit } from '../tree/git-edits.js';
import { makeChange, type TreeContext, withTreeLock } from '../tree/journal.js';
import { readPatch } from '../tree/patch-file.js';
import { Refusal, refusalOf } from '../tree/refusal.js';
import { layOut, obstaclesTo } from '../tree/swap.js';
import { type Choice, usablePatch } from './review/kept.js';
import { mergeIntoFiles } from './review/merge-patch.js';
import { runs } from './state.js';
import { objectsOfRun } from './tree/patch.js';

export interface Applied {
  /** Why it could not be applied. */
  conflict: string | null;
  /** The reason is no edit of the user's: a write failed, or it was stopped. */
  blocked: boolean;
  /** False on a conflict, and when the tree held the patch already. */
  changed: boolean;
  /** The files that were asked for and collide with newer edits. */
  collisions: string[];
  /** On a conflict, how many of the other files could be applied. */
  others: number;
  /** After an apply of a part, the files of the patch that the tree still lacks. */
  left: string[];
}

interface Patching {
  dispatchId: string;
  root: string;
  patch: string;
  /** Only these of its files. */
  only?: ReadonlySet<string>;
  /** Leave the files that collide, and apply the others. */
  skipConflicts?: boolean;
  signal?: AbortSignal;
  /** Tells the ledger what the tree holds now. The files change only if that is committed too. */
  record(applied: Applied): void;
}

const UNTOUCHED: Applied = { conflict: null, blocked: false, changed: false, collisions: [], others: 0, left: [] };

/**
 * Merges a patch into the working tree at `root`, and leaves the index alone. What it is asked to apply goes in whole or
 * not at all, and a second time changes nothing.
 */
export function applyPatch(context: TreeContext, patching: Patching): Promise<Applied> {
  const { dispatchId, root, patch, signal } = patching;
  return withTreeLock(context, async (requireSettled) => {
    requireSettled(root);
    try {
      const merged = await withScratchGit(root, objectsOfRun(dirname(patch)), { env: context.env, signal }, (project) =>
        mergeIntoFiles(project, readPatch(patch)),
      );
      const { edits, applied } = sortOut(merged, patching);
      if (applied.conflict) return applied;
      const layout = layOut(root, edits, {
        removable: edits.flatMap(({ path, after }) => (after ? [] : foldersOf(path))),
      });
      signal?.throwIfAborted();
      const record = (): void => patching.record(applied);
      if (edits.length === 0) record();
      else await makeChange(context, { dispatchId, kind: 'apply', root, ...layout, undoes: [] }, record);
      return applied;
    } catch (error) {
      const refusal = refusalOf(error);
      const { message, blocked } = signal?.aborted ? new Refusal('it was stopped', true) : refusal;
      return { ...UNTOUCHED, conflict: message, blocked };
    }
  });
}

/** What is left is read from the tree, so it stays true whatever was applied, undone or checked out before. */
function sortOut(
  merged: { edits: Edit[]; collisions: string[] },
  { root, only, skipConflicts }: Patching,
): { edits: Edit[]; applied: Applied } {
  const isAsked = (path: string): boolean => only?.has(path) ?? true;
  const asked = merged.edits.filter(({ path }) => isAsked(path));
  const edited = merged.collisions.filter(isAsked);
  const obstacles = obstaclesTo(root, asked);
  const edits = asked.filter(({ path }) => !obstacles.has(path));
  const names = (paths: readonly string[]): string[] => paths.map(shownName).sort();
  const collisions = names([...edited, ...obstacles.keys()]);

  if (collisions.length > 0 && !(skipConflicts && edits.length > 0)) {
    const [obstacle = ''] = obstacles.values();
    const why = edited.length > 0 ? `it conflicts with newer edits in ${listSome(edited, 5)}` : obstacle;
    return { edits: [], applied: { ...UNTOUCHED, conflict: shownName(why), collisions, others: edits.length } };
  }
  const made = new Set(edits);
  const left = names([...merged.collisions, ...merged.edits.flatMap((edit) => (made.has(edit) ? [] : edit.path))]);
  return { edits, applied: { ...UNTOUCHED, changed: edits.length > 0, collisions, left } };
}

export interface AppliedPatch extends Applied {
  dispatchId: string;
  project: string;
  patch: string;
  /** The verdict on the work in this patch, as a whole. */
  verdict: DispatchVerdict | null;
  /** What it changes that its contract forbade. */
  violations: string[];
}

export interface ApplyRequest extends Choice, Pick<Patching, 'skipConflicts' | 'signal'> {}

/** Applies a run's result, or its last attempt's patch where nothing stood. */
export async function applyKept(context: TreeContext, id: string, request: ApplyRequest = {}): Promise<AppliedPatch> {
  const { ledger } = context;
  const { dispatchId, project, patch, row, verdict, violations, chosen } = usablePatch(ledger, id, request);
  const record = ({ conflict, changed, left }: Applied): void => {
    const now = row ? null : runs.get(ledger, dispatchId)?.outcome;
    // A second apply may collide with edits made on top of the first, which stands all the same.
    if (!now || (now.applied && !changed)) return;
    const standing = conflict ? {} : { applied: left.length === 0, left: left.length > 0 ? left : undefined };
    const branch = now.branch?.commit ? now.branch : undefined;
    runs.update(ledger, dispatchId, { outcome: { ...now, ...standing, branch, conflict, blocked: false } });
  };
  const { skipConflicts, signal } = request;
  const only = new Set(chosen.map(({ path }) => path));
  const applied = await applyPatch(context, { dispatchId, root: project, patch, only, skipConflicts, signal, record });
  if (applied.conflict && !applied.blocked) record(applied);
  return { dispatchId, project, patch, verdict, violations, ...applied };
}
