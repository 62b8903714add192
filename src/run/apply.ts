// Puts a run's patch into the user's tree.

import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { WaybillError } from '../core/errors.js';
import { count, listSome } from '../core/text.js';
import type { DispatchVerdict } from '../core/vocabulary.js';
import { attemptsOf } from '../ledger/attempts.js';
import { dispatches } from '../ledger/dispatches.js';
import { foldersOf } from '../tree/entry.js';
import { withScratchGit } from '../tree/git-edits.js';
import { makeChange, type TreeContext, withTreeLock } from '../tree/journal.js';
import { Refusal, refusalOf } from '../tree/refusal.js';
import { layOut } from '../tree/swap.js';
import { findRun, isRunning, runs } from './state.js';
import { editsOfPatch, objectsOfRun } from './tree/patch.js';

export interface Applied {
  /** Why it could not be applied. */
  conflict: string | null;
  /** The reason is no edit of the user's: a write failed, or it was stopped. */
  blocked: boolean;
  /** False on a conflict, and when the tree held the patch already. */
  changed: boolean;
}

interface Patching {
  dispatchId: string;
  root: string;
  patch: string;
  signal?: AbortSignal;
  /** Tells the ledger that the tree holds the patch. The files change only if that is committed too. */
  record(): void;
}

/**
 * Merges a patch into the working tree at `root`, and leaves the index alone. It applies whole or not at all, and a second
 * time changes nothing.
 */
export function applyPatch(context: TreeContext, patching: Patching): Promise<Applied> {
  const { dispatchId, root, patch, signal, record } = patching;
  return withTreeLock(context, async (requireSettled) => {
    requireSettled(root);
    try {
      const edits = await withScratchGit(root, objectsOfRun(dirname(patch)), { env: context.env, signal }, (project) =>
        editsOfPatch(project, patch),
      );
      const layout = layOut(root, edits, {
        removable: edits.flatMap(({ path, after }) => (after ? [] : foldersOf(path))),
      });
      signal?.throwIfAborted();
      if (edits.length === 0) record();
      else await makeChange(context, { dispatchId, kind: 'apply', root, ...layout, undoes: [] }, record);
      return { conflict: null, blocked: false, changed: edits.length > 0 };
    } catch (error) {
      const refusal = refusalOf(error);
      const { message, blocked } = signal?.aborted ? new Refusal('it was stopped', true) : refusal;
      return { conflict: message, blocked, changed: false };
    }
  });
}

export interface AppliedPatch extends Applied {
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
  context: TreeContext,
  id: string,
  { attempt, signal }: { attempt?: number; signal?: AbortSignal } = {},
): Promise<AppliedPatch> {
  const { ledger } = context;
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

  const record = (conflict: string | null): void => {
    const now = whole ? runs.get(ledger, dispatchId)?.outcome : null;
    const applied = conflict === null;
    if (now && (now.applied !== applied || now.conflict !== conflict))
      runs.update(ledger, dispatchId, { outcome: { ...now, applied, conflict, blocked: false } });
  };
  const applied = await applyPatch(context, { dispatchId, root: project, patch, signal, record: () => record(null) });
  // A second apply may conflict with edits made on top of the first, which stands all the same.
  if (applied.conflict && !applied.blocked && !outcome?.applied) record(applied.conflict);
  const violations = whole ? [] : (row?.judgement?.violations ?? []);
  return {
    dispatchId,
    project,
    patch,
    verdict: (whole ? dispatch : row)?.verdict ?? null,
    violations,
    ...applied,
  };
}
