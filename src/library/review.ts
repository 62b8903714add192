// What can be done with a run's kept patch.
import { resolve } from 'node:path';
import type { Context } from '../dispatch/context.js';
import { refusePrivate } from '../evidence/private-files.js';
import { dispatchNamed } from '../ledger/find-dispatches.js';
import { applyKept } from '../run/apply.js';
import { branchKept } from '../run/review/branch.js';
import { type Diff, diffKept } from '../run/review/diff.js';
import { type RejudgeRequest, rejudgeKept } from '../run/review/rejudge.js';
import { undoDispatch } from '../tree/undo.js';
import { confinement, surroundingsOf, withContext, withLedger } from './context.js';
import type {
  Application,
  ApplyOptions,
  Document,
  Options,
  PatchOptions,
  Rejudgement,
  RejudgeOptions,
  Undo,
} from './types.js';
import type { Verified } from './verify-tree.js';

export function diffOf(id: string, options: PatchOptions = {}): Promise<Diff> {
  return withTrees(options, (context) => diffKept(context, id, { ...options, cwd: resolve(options.cwd ?? '.') }));
}

export function applyOrCommit(id: string, options: ApplyOptions = {}): Promise<Application> {
  const { branch } = options;
  const request = { ...options, cwd: resolve(options.cwd ?? '.') };
  return withTrees(options, async (context) =>
    branch === undefined
      ? { commit: null, ...(await applyKept(context, id, request)) }
      : branchKept(context, id, { ...request, branch }),
  );
}

export function undoNamed(id: string, options: Options = {}): Promise<Undo> {
  return withTrees(options, (context) => undoDispatch(context, dispatchNamed(context.ledger, id).id));
}

export type VerifiedKept = Verified & Rejudgement;

export function verifyKept(
  id: string,
  contract: Document,
  options: RejudgeOptions & Pick<RejudgeRequest, 'permit' | 'checkTimeoutSeconds'>,
): Promise<VerifiedKept> {
  return withContext(options, async (context) => {
    const { cwd, env } = context;
    const author = confinement(options) ? 'model' : 'person';
    if (author === 'model' && 'file' in contract) await refusePrivate([contract.file], cwd, { env });
    const found = await rejudgeKept(context, id, { ...options, contract, cwd, author });
    const { dispatchId, base, earlier, recorded, judgement, inspection, weakCheck } = found;
    const { verdict, reason, failing, questions, weakened = [] } = judgement;
    const weak = weakCheck ? [`the check is weak: it still passes with ${weakCheck} reverted`] : [];
    return {
      id: dispatchId,
      verdict,
      reason,
      earlier,
      recorded,
      base,
      failing,
      questions,
      weakened,
      unsure: [],
      problems: judgement.problems.filter(({ weakening }) => !weakening),
      notes: [...weak, ...judgement.notes],
      uncovered: inspection.uncovered,
      changed: inspection.changed,
    };
  });
}

/** These need no policy, and must work when it is broken. */
function withTrees<T>(options: Options, use: (context: Omit<Context, 'inForce'>) => Promise<T>): Promise<T> {
  return withLedger(options, (ledger) => use({ ledger, ...surroundingsOf(options) }));
}
