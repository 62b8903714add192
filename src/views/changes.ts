import { count, listSome, oneLine, shellQuote } from '../core/text.js';
import type { AppliedPatch } from '../run/apply.js';
import type { Branched } from '../run/review/branch.js';
import type { Undoing } from '../tree/undo.js';

const MOST_NAMES = 10;

/** `attempt` and `paths` are as the command had them. */
export function formatApplied(applied: AppliedPatch, attempt?: number, paths: readonly string[] = []): string {
  const { dispatchId, project, patch, conflict, blocked, changed, collisions, others, left } = applied;
  const which = [dispatchId, ...(attempt ? ['--attempt', String(attempt)] : [])].join(' ');
  const untouched = `Not applied, and nothing was touched: ${oneLine(conflict ?? '')}.`;
  if (blocked) return `${untouched}\nRemove the cause and try again.`;
  if (conflict) {
    const asked = [which, ...paths.map(shellQuote)].join(' ');
    return linesOf([
      untouched,
      others > 0 && `To apply the ${count(others, 'other file')}: waybill apply ${asked} --skip-conflicts`,
      `${others > 0 ? 'Or set' : 'Set'} those edits aside and try again, or merge by hand: ${shellQuote(patch)}`,
    ]);
  }
  const named = `dispatch ${dispatchId}${attempt ? `, attempt ${attempt},` : ''}`;
  const isPart = left.length > 0;
  const skipped = new Set(collisions);
  const unasked = left.filter((path) => !skipped.has(path));
  return linesOf([
    changed
      ? `Applied ${isPart ? 'a part of ' : ''}${named} to ${project}`
      : `Nothing changed: ${project} holds this ${isPart ? 'part' : 'patch'} already.`,
    collisions.length > 0 && `Left, in conflict with your edits: ${namesOf(collisions)}`,
    unasked.length > 0 && `Left, not asked for: ${namesOf(unasked)}`,
    isPart && 'The checks ran on the whole patch. This part was not verified on its own.',
    isPart &&
      `To apply the rest${collisions.length > 0 ? ' once those edits are set aside' : ''}: waybill apply ${which}`,
    changed && `To take it back: waybill undo ${dispatchId}`,
  ]);
}

export function formatBranched(branched: Branched): string {
  const { dispatchId, branch, commit, parent, alone, left, conflict, blocked, collisions, changed } = branched;
  if (!commit) {
    const way = `Commit those edits and try again, or apply it to the working tree: waybill apply ${dispatchId}`;
    return linesOf([
      `No branch was made: ${oneLine(conflict ?? '')}.`,
      collisions.length > 0 && way,
      blocked && 'Remove the cause and try again.',
    ]);
  }
  const place = `${branch} (${commit.slice(0, 12)}${parent ? `, on ${parent.slice(0, 12)}` : ''})`;
  const cause =
    left.length > 0 ? 'on the whole patch' : 'on a tree that differs from its parent, as by uncommitted edits';
  return linesOf([
    changed
      ? `Committed ${left.length > 0 ? 'a part of ' : ''}dispatch ${dispatchId} to the new branch ${place}. Your working tree is untouched.`
      : `Nothing changed: the branch ${place} holds this commit already.`,
    left.length > 0 && `Left, not asked for: ${namesOf(left)}`,
    !alone && `The checks ran ${cause}. This commit was not verified on its own.`,
    `To see it: git show ${shellQuote(branch)}`,
  ]);
}

export function formatUndoing(id: string, { project, undone, restored, merged, why, blocked }: Undoing): string {
  if (!project) return `Nothing to undo for dispatch ${id}: ${why}.`;
  if (!undone) {
    const way = blocked ? 'Remove the cause' : 'Set those aside';
    return `Not undone, and nothing was touched: ${oneLine(why ?? '')}.\n${way}, then: waybill undo ${id}`;
  }
  if (restored.length === 0) return `Nothing changed: ${project} no longer holds the changes of dispatch ${id}.`;
  const kept = merged.length > 0 ? `\nYour later edits are kept in ${oneLine(listSome(merged, 5))}.` : '';
  return `Undid dispatch ${id}: ${count(restored.length, 'file')} restored in ${project}${kept}`;
}

function namesOf(paths: readonly string[]): string {
  return oneLine(listSome(paths, MOST_NAMES));
}

function linesOf(lines: readonly (string | false)[]): string {
  return lines.filter(Boolean).join('\n');
}
