import { count, listSome, oneLine } from '../../core/text.js';
import { dispatchNamed } from '../../ledger/find-dispatches.js';
import { Ledger } from '../../ledger/ledger.js';
import { waybillHome } from '../../system/home.js';
import { removeExpired } from '../../tree/retention.js';
import { type Undoing, undoDispatch } from '../../tree/undo.js';
import type { UndoFlags } from '../commands/undo.js';
import { EXIT, print, printJson, tellUser } from '../output.js';
import { stopSignal } from '../stop-signal.js';

export async function undoAction(named: string, { json }: UndoFlags): Promise<number> {
  const ledger = new Ledger(waybillHome());
  const { id } = dispatchNamed(ledger, named);
  removeExpired(ledger);
  const undoing = await undoDispatch({ ledger, env: process.env, tellUser }, id, stopSignal());
  if (json) printJson({ id, ...undoing });
  else print(describe(id, undoing));
  if (undoing.undone) return EXIT.done;
  return undoing.blocked ? EXIT.blocked : EXIT.no;
}

function describe(id: string, { project, undone, restored, merged, why, blocked }: Undoing): string {
  if (!project) return `Nothing to undo for dispatch ${id}: ${why}.`;
  if (!undone) {
    const way = blocked ? 'Remove the cause' : 'Set those aside';
    return `Not undone, and nothing was touched: ${oneLine(why ?? '')}.\n${way}, then: waybill undo ${id}`;
  }
  if (restored.length === 0) return `Nothing changed: ${project} no longer holds the changes of dispatch ${id}.`;
  const kept = merged.length > 0 ? `\nYour later edits are kept in ${oneLine(listSome(merged, 5))}.` : '';
  return `Undid dispatch ${id}: ${count(restored.length, 'file')} restored in ${project}${kept}`;
}
