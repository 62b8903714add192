// The edits of an agent that has no contract, read against the baseline from before it began.
import { join } from 'node:path';
import type { Weakened } from '../../core/verdict/weakened.js';
import type { ToolLog } from '../../core/worker.js';
import { authorship } from '../../evidence/attribution.js';
import { changedPaths, headOf, snapshotTree, type TreeOptions } from '../../evidence/snapshot.js';
import { discardedBy, sweepsOf } from '../../evidence/sweeps.js';
import type { Baseline } from '../../tree/baseline-store.js';
import type { Conversation } from './conversation.js';

export interface Edits {
  /** The snapshot of the tree as it is now, and the commit that is checked out. */
  tree: string;
  head: string | null;
  /** The changed paths that are this agent's. */
  own: string[];
  findings: Weakened[];
}

/** `inspects: false` only tells which files are its own. */
export async function readEdits(
  conversation: Conversation,
  { root, tree: from, head, takenAt }: Baseline,
  toolLog: ToolLog,
  options: TreeOptions & { inspects: boolean },
): Promise<Edits> {
  const [tree, headNow] = await Promise.all([snapshotTree(root, options), headOf(root, options)]);
  const now = { tree, head: headNow };
  const changed = await changedPaths(root, from, tree, options);
  if (changed.length === 0) return { ...now, own: [], findings: [] };
  const everyone = (await conversation.toolLogsSince?.(takenAt)) ?? [];
  const authorOf = authorship(toolLog, everyone, [root, conversation.cwd], () => false);
  const discards = sweepsOf(toolLog).discarding.length > 0;
  const own = changed.filter((path) => authorOf(join(root, path)) === 'worker');
  if (!options.inspects || (own.length === 0 && !discards)) return { ...now, own, findings: [] };

  const { inspectChange } = await import('../../inspect/index.js');
  const { findings } = await inspectChange({ root, from, to: tree, head, discards: discardedBy(toolLog) }, options);
  const isOwn = ({ kind, path }: Weakened): boolean =>
    authorOf(join(root, path), kind === 'work-lost' ? 'discarding' : 'writing') === 'worker';
  return { ...now, own, findings: findings.filter(isOwn) };
}
