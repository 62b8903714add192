// Commits a kept patch to a new branch. The working tree, the index and HEAD are never written.
import { dirname, join } from 'node:path';
import { readContract } from '../../core/contract/read.js';
import { isWaybillError } from '../../core/errors.js';
import { listSome } from '../../core/text.js';
import type { DispatchVerdict } from '../../core/vocabulary.js';
import { frozenOf } from '../../dispatch/same-work.js';
import { headOf } from '../../evidence/snapshot.js';
import { alsoReading, commonGitFolder } from '../../evidence/snapshot-store.js';
import { briefs } from '../../ledger/dispatches.js';
import { shownName } from '../../system/file-names.js';
import { entriesOf, type GitOptions, git } from '../../system/git.js';
import { isFile } from '../../system/is-file.js';
import { readIfPresent } from '../../system/read-text.js';
import type { Change } from '../../system/tree-diff.js';
import { foldersOf } from '../../tree/entry.js';
import { withScratchGit } from '../../tree/git-edits.js';
import type { TreeContext } from '../../tree/journal.js';
import type { FilePatch } from '../../tree/patch-file.js';
import { refusalOf } from '../../tree/refusal.js';
import { runs } from '../state.js';
import { objectsOfRun } from '../tree/patch.js';
import { withIndex } from '../tree/trees.js';
import { asUser, commitAsUser, refuseTakenName, tipOf, vetBranchName } from './commit.js';
import { commitMessage, DISPATCH_TRAILER } from './commit-message.js';
import { type Choice, type Kept, usablePatch } from './kept.js';
import { entriesIn, mergePatch } from './merge-patch.js';

export interface BranchRequest extends Choice {
  branch: string;
  signal?: AbortSignal;
}

export interface Branched {
  dispatchId: string;
  project: string;
  patch: string;
  verdict: DispatchVerdict | null;
  violations: string[];
  branch: string;
  /** Null when no branch was made, and `conflict` then says why. */
  commit: string | null;
  /** Null too in a repository that had no commit. */
  parent: string | null;
  /** The commit holds just the tree that was checked. */
  alone: boolean;
  /** The files of the patch that were not asked for. */
  left: string[];
  conflict: string | null;
  /** The reason is no edit of the user's: git could not write or sign, or it was stopped. */
  blocked: boolean;
  collisions: string[];
  /** False when no branch was made, or it held this commit already. */
  changed: boolean;
}

/** A commit to be. */
interface Draft {
  parent: string | null;
  /** The parent is the tree that the work started from. */
  isStart: boolean;
  changes: Change[];
  collisions: string[];
}

/** A name that can't be used is thrown. Any other failure is a result, and leaves no branch. */
export async function branchKept(context: TreeContext, id: string, request: BranchRequest): Promise<Branched> {
  const { ledger, env } = context;
  const { branch, signal } = request;
  const kept = usablePatch(ledger, id, request);
  const { dispatchId, project, patch, verdict, violations, files, chosen } = kept;
  const user = asUser(project, env, signal);
  await vetBranchName(user, branch);
  const taken = new Set(chosen);
  const left = files.flatMap((file) => (taken.has(file) ? [] : shownName(file.path)));
  const unmade: Branched = {
    dispatchId,
    project,
    patch,
    verdict,
    violations,
    branch,
    left,
    commit: null,
    parent: null,
    alone: false,
    conflict: null,
    blocked: false,
    collisions: [],
    changed: false,
  };

  try {
    const made = await withScratchGit(project, objectsOfRun(dirname(patch)), { env, signal }, async (scratch) => {
      const draft = await draftOf(context, kept, scratch);
      const { parent, isStart, changes } = draft;
      const collisions = draft.collisions.map(shownName);
      if (collisions.length > 0) {
        const conflict = `it builds on edits that are not committed, in ${listSome(collisions, 5)}`;
        return { ...unmade, conflict, collisions };
      }
      if (changes.length === 0) return { ...unmade, conflict: `commit ${parent?.slice(0, 12)} holds it already` };

      const tree = await treeWith(scratch, parent, changes);
      const standing = { ...unmade, parent, alone: isStart && left.length === 0 };
      const tip = await tipOf(user, branch);
      if (tip?.tree === tree && tip.message.includes(`${DISPATCH_TRAILER}: ${dispatchId}`))
        return { ...standing, commit: tip.commit };
      await refuseTakenName(user, branch);
      await handOver(scratch, user, { parent, tree, patch });
      const message = commitMessage(ledger, kept, { isStart, left });
      const commit = await commitAsUser(user, { branch, tree, parent, message }, context.tellUser);
      return { ...standing, commit, changed: true };
    });
    if (made.commit && !kept.row && left.length === 0) record(context, made);
    return made;
  } catch (error) {
    if (isWaybillError(error) && error.code === 'bad-input') throw error;
    const { message, blocked } = refusalOf(error);
    return { ...unmade, conflict: message, blocked };
  }
}

/** The end of `run --branch`, once the run is on the ledger. The work is paid for, so every failure is part of its outcome. */
export async function branchRun(context: TreeContext, dispatchId: string, branch: string): Promise<void> {
  const made = await branchKept(context, dispatchId, { branch }).catch((error: unknown) => {
    if (!isWaybillError(error)) throw error;
    return { dispatchId, branch, commit: null, alone: false, conflict: error.message, blocked: true };
  });
  if (!made.commit) record(context, made);
}

function record(
  { ledger }: TreeContext,
  made: Pick<Branched, 'dispatchId' | 'branch' | 'commit' | 'alone' | 'conflict' | 'blocked'>,
): void {
  const { dispatchId, branch: name, commit, alone, conflict, blocked } = made;
  ledger.transaction(() => {
    const outcome = runs.get(ledger, dispatchId)?.outcome;
    if (outcome)
      runs.update(ledger, dispatchId, { outcome: { ...outcome, branch: { name, commit, alone }, conflict, blocked } });
  });
}

/**
 * The parent is the commit that the run started on, wherever the user has gone since. HEAD takes its place if the user has
 * since committed what was uncommitted then: all of it, or what the patch builds on.
 */
async function draftOf(context: TreeContext, kept: Kept, scratch: GitOptions): Promise<Draft> {
  const { ledger, env } = context;
  const head = await headOf(kept.project, { env });
  const started = frozenOf(ledger, kept.dispatchId)?.head;
  const found =
    started &&
    (await git(['rev-parse', '--quiet', '--verify', `${started}^{commit}`], { ...scratch, answers: [0, 1] }));
  const start = started === null ? null : found?.trim() || head;
  const on = async (parent: string | null): Promise<Draft> => ({
    parent,
    isStart: await isStartOf(context, kept, scratch, parent),
    ...(await mergeOnto(scratch, parent, kept.chosen)),
  });
  const first = await on(start);
  if (first.isStart || head === start) return first;
  const second = await on(head);
  return second.isStart || (first.collisions.length > 0 && second.collisions.length === 0) ? second : first;
}

/** Only the worker's own lines go in: the patch starts from the tree as it was, uncommitted edits included. */
async function mergeOnto(
  scratch: GitOptions,
  parent: string | null,
  files: readonly FilePatch[],
): Promise<Pick<Draft, 'changes' | 'collisions'>> {
  const entries = parent ? await entriesIn(scratch, parent) : new Map<string, string>();
  const { changes, collisions } = await mergePatch(scratch, files, entries);
  const removed = new Set(files.flatMap(({ path, after }) => (after ? [] : path)));
  const staying = new Set([...entries.keys()].filter((path) => !removed.has(path)));
  const folders = new Set([...staying].flatMap(foldersOf));
  // Git would push out a file where a folder is to be, or the reverse, without a word.
  const displacing = files.filter(
    ({ path, after }) => after && (folders.has(path) || foldersOf(path).some((folder) => staying.has(folder))),
  );
  // An uncommitted file that was moved would arrive whole under its new name.
  const adds = files.some(({ before }) => !before);
  const moved = adds ? [...removed].filter((path) => !entries.has(path)) : [];
  return { changes, collisions: [...new Set([...collisions, ...displacing.map(({ path }) => path), ...moved])].sort() };
}

/** Whether the patch was checked on this very commit. The contract's own file is seldom committed, and does not count. */
async function isStartOf(
  { ledger }: TreeContext,
  { run, dispatchId, project, row }: Kept,
  scratch: GitOptions,
  parent: string | null,
): Promise<boolean> {
  const snapshot = (!row && run.outcome?.rejudged?.snapshot) || run.plan.snapshot;
  if ((await treeWith(scratch, parent, [])) === snapshot) return true;
  const prompt = briefs.get(ledger, dispatchId)?.prompt;
  const frozen = frozenOf(ledger, dispatchId);
  const isContract = (path: string): boolean => {
    const text = isFile(join(project, path)) && readIfPresent(join(project, path));
    // A corrected contract is no longer the text that the workers were given.
    return !!text && (text === prompt || stepIn(text) === frozen?.contract.step);
  };
  const contract = frozen?.protection.files.find(isContract);
  if (!contract) return false;
  const id = (await git(['hash-object', '--', contract], scratch)).trim();
  return (await treeWith(scratch, parent, [{ path: contract, before: '', after: `100644 ${id}` }])) === snapshot;
}

function stepIn(text: string): string | null {
  try {
    return readContract(text, 'contract').step;
  } catch {
    return null;
  }
}

/** Asks for no blob, which a partial clone would fetch. */
function treeWith(scratch: GitOptions, parent: string | null, changes: readonly Change[]): Promise<string> {
  const input = changes.map(({ path, after }) => `${after}\t${path}\0`).join('');
  return withIndex(scratch, parent, async (index) => {
    await git(['update-index', '-z', '--index-info'], { ...index, input });
    return (await git(['write-tree', '--missing-ok'], index)).trim();
  });
}

/** Gives the repository the objects that `tree` adds to its parent, and none of the others that the merge made. */
async function handOver(
  scratch: GitOptions,
  user: GitOptions,
  { parent, tree, patch }: { parent: string | null; tree: string; patch: string },
): Promise<void> {
  const from = parent ?? (await treeWith(scratch, null, []));
  const fields = entriesOf(await git(['diff-tree', '-r', '-t', '-z', '--no-renames', from, tree], scratch));
  const sides = fields.flatMap((field, index) => (index % 2 ? [] : [field.split(' ')]));
  const ids = sides.flatMap(([, , oldId, id = '']) => (id === oldId || /^0+$/.test(id) ? [] : id));
  const packs = join(commonGitFolder(user.cwd), 'objects/pack/pack');
  await git(['pack-objects', '--quiet', '--window=0', packs], {
    ...alsoReading(user, [scratch.env.TMPDIR ?? '', ...objectsOfRun(dirname(patch))]),
    input: `${[tree, ...ids].join('\n')}\n`,
  });
}
