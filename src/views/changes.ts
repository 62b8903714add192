import { count, listSome, oneLine, shellQuote } from '../core/text.js';
import type { AppliedPatch } from '../run/apply.js';
import type { Undoing } from '../tree/undo.js';

export function formatApplied(applied: AppliedPatch, attempt?: number): string {
  const { dispatchId, project, patch, conflict, blocked, changed } = applied;
  const untouched = `Not applied, and nothing was touched: ${oneLine(conflict ?? '')}.`;
  if (blocked) return `${untouched}\nRemove the cause and try again.`;
  if (conflict) return `${untouched}\nSet those edits aside and try again, or merge by hand: ${shellQuote(patch)}`;
  if (!changed) return `Nothing changed: ${project} holds this patch already.`;
  const which = `dispatch ${dispatchId}${attempt ? `, attempt ${attempt},` : ''}`;
  return `Applied ${which} to ${project}\nTo take it back: waybill undo ${dispatchId}`;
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
