// The edits of an agent that has no contract, read against the baseline from before it began.
import { join } from 'node:path';
import type { Weakened } from '../../core/verdict/weakened.js';
import type { Weakening } from '../../core/verdict/weakening.js';
import type { ToolLog } from '../../core/worker.js';
import { authorship, touchedBy } from '../../evidence/attribution.js';
import { headMoves } from '../../evidence/head-moves.js';
import { changedPaths, headOf, snapshotTree, type TreeOptions } from '../../evidence/snapshot.js';
import { discardedBy, mayHaveWritten, reaches, sweepsOf } from '../../evidence/sweeps.js';
import type { Baseline } from '../../tree/baseline-store.js';
import { recordChange } from '../../tree/record.js';
import type { Context } from '../context.js';
import type { Conversation } from './conversation.js';

export interface Edits {
  /** The snapshot of the tree as it is now, and the commit that is checked out. */
  tree: string;
  head: string | null;
  /** The changed paths that are this agent's, and whether there are others. */
  own: string[];
  isShared: boolean;
  findings: Weakened[];
  unsure: Weakening[];
}

export interface Reading extends TreeOptions {
  /** False only tells which files are its own. */
  inspects: boolean;
  /** It acts for the person, so a file that it deletes by name or stashes is not another's lost work. */
  isController?: boolean;
  /** The person has had the tree to themselves since the baseline, so only the files that the log names count. */
  namedOnly?: boolean;
}

const UNNAMED = " (no command names this file, so it may be a person's edit)";

/** Null when its log shows that it only read. */
export async function readEdits(
  conversation: Conversation,
  { root, tree: from, head, takenAt }: Omit<Baseline, 'logSize'>,
  toolLog: ToolLog,
  options: Reading,
): Promise<Edits | null> {
  if (!mayHaveWritten(toolLog)) return null;
  const [tree, headNow] = await Promise.all([snapshotTree(root, options), headOf(root, options)]);
  const changed = await changedPaths(root, from, tree, options);
  if (changed.length === 0) return { tree, head: headNow, own: [], isShared: false, findings: [], unsure: [] };

  const starts = [root, conversation.cwd];
  const everyone = (await conversation.toolLogsSince?.(takenAt)) ?? [];
  const authorOf = authorship(toolLog, everyone, starts, () => false);
  const names = touchedBy(toolLog, starts);
  const usedGit = head && headNow && toolLog.commands.some(({ command }) => /\b(git|gh) /.test(command));
  const moves = usedGit ? await headMoves(root, takenAt, options) : null;
  const wrote = (path: string): boolean =>
    authorOf(join(root, path)) === 'worker' &&
    (names(join(root, path)) || !(options.namedOnly || moves?.broughtIn.has(path)));
  const discarding = sweepsOf(toolLog).discarding.filter(({ stashes }) => !(stashes && options.isController));
  const lost = (path: string): boolean =>
    authorOf(join(root, path), 'discarding') === 'worker' &&
    !(moves?.committed.has(path) && moves.broughtIn.has(path)) &&
    (reaches(discarding, path) || (!options.isController && wrote(path)));

  const own = changed.filter(wrote);
  const edits = { tree, head: headNow, own, isShared: own.length < changed.length, findings: [], unsure: [] };
  if (!options.inspects || own.length + discarding.length === 0) return edits;
  const { inspectChange } = await import('../../inspect/index.js');
  const change = { root, from, to: tree, head, discards: discardedBy(toolLog), benefitOfDoubt: true };
  const { findings, unsure } = await inspectChange(change, options);
  return {
    ...edits,
    unsure: unsure.filter(({ path }) => wrote(path)),
    findings: findings
      .filter(({ kind, path }) => (kind === 'work-lost' ? lost(path) : wrote(path)))
      .map((finding) =>
        finding.kind === 'work-lost' || names(join(root, finding.path))
          ? finding
          : { ...finding, detail: finding.detail + UNNAMED },
      ),
  };
}

/** Keeps what the edits threw away, for `waybill undo ID`. Returns its paths. */
export function keepLostWork(
  context: Context,
  id: string,
  { root, tree: from }: Pick<Baseline, 'root' | 'tree'>,
  { tree: to, findings }: Edits,
): Promise<string[]> {
  const paths = findings.flatMap(({ kind, path, refutes }) => (kind === 'work-lost' && refutes ? [path] : []));
  return recordChange(context, { dispatchId: id, root, from, to, paths });
}
