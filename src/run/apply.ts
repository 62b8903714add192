import { existsSync } from 'node:fs';
import { isWaybillError, WaybillError } from '../core/errors.js';
import { count, listSome } from '../core/text.js';
import type { Judgement } from '../core/verdict/judge.js';
import type { DispatchVerdict } from '../core/vocabulary.js';
import { snapshotTree } from '../evidence/snapshot.js';
import { attemptsOf } from '../ledger/attempts.js';
import { dispatches } from '../ledger/dispatches.js';
import type { Ledger } from '../ledger/ledger.js';
import { git } from '../system/git.js';
import type { Environment } from '../system/home.js';
import { findRun } from './find.js';
import { isRunning, runs } from './records.js';
import { APPLY, mergeTrees, withPatch, withScratchFile, writePatch } from './tree/trees.js';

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
export async function applyPatch(root: string, patch: string, base: string, env: Environment): Promise<Applied> {
  const untouched = (conflict: string | null): Applied => ({ conflict, changed: false });
  const project = { cwd: root, env };
  const now = await snapshotTree(root, { env });
  // `git gc` may have dropped the base, and then the patch's own context has to do.
  const hasBase =
    (await git(['rev-parse', '--quiet', '--verify', `${base}^{tree}`], { ...project, answers: [0, 1] })) !== '';
  const theirs = hasBase ? await withPatch(project, base, patch) : null;
  const direct = theirs ? null : await withPatch(project, now, patch);
  const merge = theirs ? await mergeTrees(project, base, now, theirs) : direct ? { tree: direct } : null;
  if (!merge) return untouched('it no longer fits the tree');
  if ('conflicts' in merge) return untouched(`it conflicts with newer edits in ${listSome(merge.conflicts, 5)}`);
  if (merge.tree === now) return untouched(null);
  return withScratchFile(project, async (file) => {
    await writePatch(project, now, merge.tree, file);
    try {
      await git([...APPLY, file], project);
      return { conflict: null, changed: true };
    } catch (error) {
      if (isWaybillError(error)) return untouched(error.message);
      throw error;
    }
  });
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

  const { conflict, changed } = await applyPatch(project, patch, run.plan.snapshot, env);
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
