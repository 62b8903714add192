import { WaybillError } from '../../core/errors.js';
import { describeDispatch, describeInFull } from '../../dispatch/describe.js';
import { resolveDispatch } from '../../dispatch/lifecycle.js';
import { scopeOf } from '../../insight/scope.js';
import { countDispatches, dispatchNamed, findDispatches } from '../../ledger/find-dispatches.js';
import { Ledger } from '../../ledger/ledger.js';
import { loadPrices } from '../../ledger/prices/prices.js';
import { sweepKilledWork } from '../../run/sweep.js';
import { waybillHome } from '../../system/home.js';
import type { LogFlags, ResolveFlags } from '../commands/log.js';
import { print, printJson } from '../output.js';
import { formatDispatch, formatDispatchList } from '../views/dispatch.js';

const SHOWN = 20;

export async function logAction(id: string | undefined, flags: LogFlags): Promise<void> {
  const ledger = new Ledger(waybillHome());
  const prices = loadPrices(ledger.home);
  await sweepKilledWork(ledger);
  if (id !== undefined) {
    const dispatch = describeInFull(ledger, prices, dispatchNamed(ledger, id));
    if (flags.json) printJson(dispatch);
    else if (flags.report)
      print(dispatch.attempts.findLast(({ report }) => report)?.report ?? 'No answer was recorded.');
    else print(formatDispatch(dispatch));
    return;
  }
  if (flags.report)
    throw new WaybillError('`--report` needs a dispatch', { hint: 'For example: waybill log d4k2 --report' });
  const filter = { ...flags, ...scopeOf(flags) };
  const rows = findDispatches(ledger, { ...filter, limit: flags.limit ?? (flags.json ? undefined : SHOWN) });
  const listed = rows.map((row) => describeDispatch(ledger, prices, row));
  if (flags.json) printJson(listed);
  else if (rows.length > 0) print(formatDispatchList(listed, countDispatches(ledger, filter)));
  else if (flags.waiting) print('Nothing waits for a person.');
  else if (countDispatches(ledger) > 0) print('No dispatch matches.');
  else
    print(
      "No dispatches yet. `waybill report` reads past ones from your agents' logs,\nand `waybill init` records new ones.",
    );
}

export function resolveAction(id: string, { note, json }: ResolveFlags): void {
  const ledger = new Ledger(waybillHome());
  const row = resolveDispatch(ledger, id, note ?? null);
  if (json) printJson(describeDispatch(ledger, loadPrices(ledger.home), row));
  else print(`Resolved ${row.id}. The same work may be sent again.`);
}
