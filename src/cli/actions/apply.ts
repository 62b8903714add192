import { listSome, oneLine, shellQuote } from '../../core/text.js';
import { Ledger } from '../../ledger/ledger.js';
import { applyKept } from '../../run/apply.js';
import { resultOf } from '../../run/result.js';
import { waybillHome } from '../../system/home.js';
import { removeExpired } from '../../tree/retention.js';
import type { ApplyFlags } from '../commands/run.js';
import { EXIT, print, printJson, tellUser, warn } from '../output.js';
import { stopSignal } from '../stop-signal.js';

export async function applyAction(id: string, { attempt, json }: ApplyFlags): Promise<number> {
  const ledger = new Ledger(waybillHome());
  removeExpired(ledger);
  const context = { ledger, env: process.env, tellUser };
  const { dispatchId, ...application } = await applyKept(context, id, { attempt, signal: stopSignal() });
  const { project, patch, verdict, violations, conflict, blocked, changed } = application;
  if (json) printJson({ ...resultOf({ ledger }, dispatchId), application });
  else if (blocked)
    print(`Not applied, and nothing was touched: ${oneLine(conflict ?? '')}.\nRemove the cause and try again.`);
  else if (conflict)
    print(
      `Not applied, and nothing was touched: ${oneLine(conflict)}.\nSet those edits aside and try again, or merge by hand: ${shellQuote(patch)}`,
    );
  else if (!changed) print(`Nothing changed: ${project} holds this patch already.`);
  else
    print(
      `Applied dispatch ${dispatchId}${attempt ? `, attempt ${attempt},` : ''} to ${project}\nTo take it back: waybill undo ${dispatchId}`,
    );
  if (conflict) return blocked ? EXIT.blocked : EXIT.no;
  if (verdict !== 'accepted')
    warn(`Its verdict is ${verdict ?? 'unknown'}, so check it yourself: waybill log ${dispatchId}`);
  if (violations.length > 0) warn(`It changes what its contract forbade: ${oneLine(listSome(violations, 5))}`);
  return EXIT.done;
}
