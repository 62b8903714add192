import { existsSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf, WaybillError } from '../core/errors.js';
import { count, listSome } from '../core/text.js';
import type { Judgement } from '../core/verdict/judge.js';
import type { DispatchVerdict } from '../core/vocabulary.js';
import { snapshotInto } from '../evidence/snapshot.js';
import { alsoReading, newSnapshotFolder, writingTo } from '../evidence/snapshot-store.js';
import { attemptsOf } from '../ledger/attempts.js';
import { dispatches } from '../ledger/dispatches.js';
import type { Ledger } from '../ledger/ledger.js';
import { git } from '../system/git.js';
import type { Environment } from '../system/home.js';
import { findRun } from './find.js';
import { isRunning, runs } from './records.js';
import { expectedBy, objectsOfRun } from './tree/patch.js';
import { APPLY, mergeTrees, withIndex, withPatch, writePatch } from './tree/trees.js';

interface Applied {
  /** Why it could not be applied. */
  conflict: string | null;
  /** False on a conflict, and when the tree held the patch already. */
  changed: boolean;
}

/**
 * Merges a patch into the working tree at `root`, and leaves the index alone. It applies whole or not at all, and a second
 * time changes nothing.
 */
export async function applyPatch(root: string, patch: string, env: Environment): Promise<Applied> {
  const untouched = (conflict: string | null): Applied => ({ conflict, changed: false });
  const scratch = newSnapshotFolder(root, { env });
  try {
    const project = alsoReading(await writingTo(scratch, root, { env }), objectsOfRun(dirname(patch)));
    const expected = await expectedBy(project, patch);
    const now = await snapshotInto(scratch, root, { env });
    const input = expected.flatMap(({ path, mode, id }) => (id ? `${mode} ${id}\t${path}\0` : [])).join('');
    const base = await withIndex(project, null, async (own) => {
      await git(['update-index', '-z', '--index-info'], { ...own, input });
      return (await git(['write-tree'], { ...own, answers: [0, 128] })).trim();
    });
    const theirs = base ? await withPatch(project, base, patch) : null;
    const direct = theirs ? null : await withPatch(project, now, patch);
    const merge = theirs ? await mergeTrees(project, base, now, theirs) : direct ? { tree: direct } : null;
    if (!merge) return untouched('it no longer fits the tree');
    if ('conflicts' in merge) return untouched(`it conflicts with newer edits in ${listSome(merge.conflicts, 5)}`);
    if (merge.tree === now) return untouched(null);
    await writePatch(project, now, merge.tree, join(scratch, 'patch'));
    return await git([...APPLY, join(scratch, 'patch')], project).then(
      () => ({ conflict: null, changed: true }),
      (error) => untouched(messageOf(error)),
    );
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

export interface Application extends Applied {
  dispatchId: string;
  project: string;
  patch: string;
  /** The verdict on the work in this patch. */
  verdict: DispatchVerdict | null;
  /** What it changes that its contract forbade. */
  violations: string[];
}

/** Applies a run's result, or its last attempt's patch where nothing stood. `attempt` counts from 1, as `log` shows them. */
export async function applyKept(
  { ledger, env }: { ledger: Ledger; env: Environment },
  id: string,
  attempt?: number,
): Promise<Application> {
  const run = findRun(ledger, id);
  const { dispatchId, outcome } = run;
  if (isRunning(run)) throw new WaybillError(`dispatch ${dispatchId} is still running`, { code: 'blocked' });
  const dispatch = dispatches.get(ledger, dispatchId);
  const rows = attemptsOf(ledger, dispatchId);
  const whole = attempt === undefined ? outcome?.patch : null;
  const row = attempt === undefined ? rows.findLast(({ patch, chunk }) => patch && chunk === null) : rows[attempt - 1];
  const patch = whole ?? row?.patch;
  if (!patch) {
    const kept = rows.flatMap((each, index) => (each.patch ? [String(index + 1)] : []));
    const others =
      kept.length > 0 &&
      `Name one of its ${count(rows.length, 'attempt')} that has one: --attempt ${listSome(kept, 10)}.`;
    throw new WaybillError(
      `${attempt === undefined ? '' : `attempt ${attempt} of `}dispatch ${dispatchId} has no patch`,
      {
        hint: [
          others || 'No attempt changed a file.',
          run.resumable && `\`waybill run --resume ${dispatchId}\` finishes it.`,
        ]
          .filter(Boolean)
          .join(' '),
      },
    );
  }
  const project = dispatch?.project ?? '';
  const gone = [patch, project].find((path) => !existsSync(path));
  if (gone !== undefined) throw new WaybillError(`${gone} is gone`, { code: 'blocked' });

  const { conflict, changed } = await applyPatch(project, patch, env);
  if (whole && outcome)
    runs.update(ledger, dispatchId, { outcome: { ...outcome, applied: conflict === null, conflict } });
  const violations = whole ? [] : ((row?.judgement as Judgement | null)?.violations ?? []);
  return {
    dispatchId,
    project,
    patch,
    verdict: (whole ? dispatch : row)?.verdict ?? null,
    violations,
    conflict,
    changed,
  };
}
