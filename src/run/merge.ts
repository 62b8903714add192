import { foldersOf } from '../tree/entry.js';
import { type Chunk, redoneOn } from './chunk.js';
import { type Job, storeChunk } from './job.js';
import { type Change, changesBetween, mergeTrees, withChanges } from './tree/trees.js';

/**
 * One tree with every chunk's standing work. Chunks that share a file are merged line by line. One that conflicts all the
 * same is done again by `redo` on top of the others, where it can't conflict.
 */
export async function mergeChunks(job: Job, redo: (chunk: Chunk) => Promise<Chunk>): Promise<string> {
  const { store } = job.source;
  const { snapshot } = job.plan;
  const ordered = job.chunks.filter(({ base, kept }) => kept !== base).sort((a, b) => a.order - b.order);
  const [only] = ordered;
  if (only?.base === snapshot && ordered.length === 1) return only.kept;

  // Most chunks touch only files of their own, and all of those go in at once.
  const taken = new Map<string, Change>();
  const folders = new Set<string>();
  const sharing: Chunk[] = [];
  for (const chunk of ordered) {
    const changes = await changesBetween(store, chunk.base, chunk.kept);
    const meets = ({ path }: Change): boolean =>
      folders.has(path) || [path, ...foldersOf(path)].some((each) => taken.has(each));
    if (chunk.base !== snapshot || changes.some(meets)) {
      sharing.push(chunk);
      continue;
    }
    for (const change of changes) {
      taken.set(change.path, change);
      for (const folder of foldersOf(change.path)) folders.add(folder);
    }
  }

  let tree = await withChanges(store, snapshot, [...taken.values()]);
  const conflicting: Chunk[] = [];
  for (const chunk of sharing) {
    const merge = await mergeTrees(store, chunk.base, tree, chunk.kept);
    if ('tree' in merge) tree = merge.tree;
    else conflicting.push(chunk);
  }
  for (const chunk of conflicting) {
    const again = redoneOn(chunk, tree, lastOrder(job) + 1);
    storeChunk(job, again);
    tree = (await redo(again)).kept;
  }
  return tree;
}

export function lastOrder({ chunks }: Job): number {
  return chunks.reduce((last, { order }) => Math.max(last, order), 0);
}
