import { listSome, oneLine, shellQuote } from '../../core/text.js';
import { Ledger } from '../../ledger/ledger.js';
import { applyKept } from '../../run/apply.js';
import { resultOf } from '../../run/result.js';
import { waybillHome } from '../../system/home.js';
import type { ApplyFlags } from '../commands/run.js';
import { EXIT, print, printJson, warn } from '../output.js';

export async function applyAction(id: string, { attempt, json }: ApplyFlags): Promise<number> {
  const ledger = new Ledger(waybillHome());
  const { dispatchId, ...application } = await applyKept({ ledger, env: process.env }, id, attempt);
  const { project, patch, verdict, violations, conflict, changed } = application;
  if (json) printJson({ ...resultOf({ ledger }, dispatchId), application });
  else if (conflict)
    print(
      `Not applied, and nothing was touched: ${oneLine(conflict)}.\nSet those edits aside and try again, or merge by hand: ${shellQuote(patch)}`,
    );
  else if (!changed) print(`Nothing changed: ${project} holds this patch already.`);
  else print(`Applied dispatch ${dispatchId}${attempt ? `, attempt ${attempt},` : ''} to ${project}`);
  if (conflict) return EXIT.no;
  if (verdict !== 'accepted')
    warn(`Its verdict is ${verdict ?? 'unknown'}, so check it yourself: waybill log ${dispatchId}`);
  if (violations.length > 0) warn(`It changes what its contract forbade: ${oneLine(listSome(violations, 5))}`);
  return EXIT.done;
}
