import { HOST_WORKTREES, modesIn, type TreeOptions } from '../evidence/snapshot.js';
import { foldersHolding, snapshotsOf } from '../evidence/snapshot-store.js';
import { shownName } from '../system/file-names.js';
import type { Step } from './change.js';
import { type Entry, foldersOf, readEntry, statIn } from './entry.js';
import { editsBetween, likeOnDisk, sameButForLineEnds, withScratchGit } from './git-edits.js';
import { keepRecord, type TreeContext, withTreeLock } from './journal.js';

export interface Observed extends Pick<TreeOptions, 'deadline' | 'signal'> {
  dispatchId: string;
  root: string;
  /** Snapshots of the tree at `root`. */
  from: string;
  to: string;
  /** Only these, as `changedPaths` names them. */
  paths?: readonly string[];
}

/**
 * Records that something other than an apply changed a tree, such as a check, so that `waybill undo` restores it. The
 * record needs neither snapshot afterwards. A dispatch may have several, which are undone together. Returns the paths.
 */
export async function recordChange(context: TreeContext, observed: Observed): Promise<string[]> {
  const { dispatchId, root, from, to, paths, deadline, signal } = observed;
  if (from === to || paths?.length === 0) return [];
  const options = { env: context.env, deadline, signal };
  const wanted = paths && new Set(paths);
  const isWanted = (path: string): boolean => wanted?.has(shownName(path)) ?? !path.startsWith(HOST_WORKTREES);
  const edits = await withScratchGit(root, foldersHolding(root, [from, to], options), options, (repository) =>
    editsBetween(repository, from, to, isWanted),
  );
  const since = snapshotsOf(root, options).find(({ tree }) => tree === from)?.takenAt ?? 0;
  const [modesBefore, modesAfter] = [modesIn(root, from, options), modesIn(root, to, options)];

  const steps = edits.flatMap(({ path, before, after }): Step[] => {
    // An edit of .gitignore brings files into a snapshot that were there all along, and an undo must not delete them.
    if (!before && (statIn(root, path)?.ctimeMs ?? since) < since) return [];
    const disk = readEntry(root, path);
    const isCurrent = disk && after && sameButForLineEnds(disk.bytes, after.bytes);
    const real = (side: Entry | null, modes: Map<string, number>): Entry | null => {
      if (!side || side.mode === 'link') return side;
      const { bytes } = (isCurrent && likeOnDisk(disk, after, side)) || side;
      return { bytes, mode: modes.get(path) ?? (side.mode & 0o100 ? 0o755 : 0o644) };
    };
    return [{ path, before: real(before, modesBefore), after: real(after, modesAfter), anchor: '.' }];
  });
  if (steps.length === 0) return [];

  const above = new Set(steps.flatMap(({ path, before }) => (before ? [] : foldersOf(path))));
  const made = [...above].filter((folder) => (statIn(root, folder)?.birthtimeMs ?? 0) >= since).sort();
  await withTreeLock(context, async () =>
    keepRecord(context.ledger.home, {
      dispatchId,
      kind: 'record',
      root,
      steps,
      made: made.map((folder) => [folder, null]),
      emptied: [],
      wasApplied: false,
      undoes: [],
    }),
  );
  return steps.map(({ path }) => shownName(path));
}
