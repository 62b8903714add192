import type { Command } from 'commander';
import { WaybillError } from '../../core/errors.js';
import { describeDispatch } from '../../dispatch/describe.js';
import { resolveDispatch } from '../../dispatch/lifecycle.js';
import { waysForward } from '../../insight/ways-forward.js';
import { dispatchNamed } from '../../ledger/find-dispatches.js';
import { Ledger } from '../../ledger/ledger.js';
import { loadPrices } from '../../ledger/prices/prices.js';
import { dismissUnapplied, isUnapplied } from '../../ledger/unapplied.js';
import { waybillHome } from '../../system/home.js';
import { formatWays } from '../../views/dispatch.js';
import { examples, print, printJson } from '../output.js';

interface ResolveFlags {
  note?: string;
  dismiss?: boolean;
  json?: boolean;
}

export function define(command: Command): void {
  command
    .argument('<id>', 'the dispatch')
    .argument('[note]', 'what you did about it')
    .option('--note <text>', 'the same, as a flag')
    .option('--dismiss', 'stop listing its work as not applied; the patch is kept')
    .option('--json', 'print JSON')
    .addHelpText('after', examples('waybill resolve d4k2 --note "Fixed the last two by hand."'))
    .action((id: string, note: string | undefined, flags: ResolveFlags) => resolveAction(id, { note, ...flags }));
}

function resolveAction(named: string, { note, dismiss, json }: ResolveFlags): void {
  const ledger = new Ledger(waybillHome());
  const found = dispatchNamed(ledger, named);
  const { id } = found;
  const unapplied = isUnapplied(ledger, id);
  const onlyUnapplied = unapplied && found.next !== 'person';
  if (onlyUnapplied && !dismiss) {
    throw new WaybillError(`dispatch ${id} does not wait for a person, but its work is not applied`, {
      hint: `\`waybill apply ${id}\` applies it, and \`waybill resolve ${id} --dismiss\` stops listing it.`,
    });
  }
  const row = onlyUnapplied ? found : resolveDispatch(ledger, id, note ?? null);
  if (unapplied && dismiss) dismissUnapplied(ledger, id);
  const dispatch = describeDispatch(ledger, loadPrices(ledger.home), row);
  if (json) {
    printJson(dispatch);
    return;
  }
  if (!onlyUnapplied) print(`Resolved ${id}. The same work may be sent again.`);
  if (dispatch.unapplied) print(formatWays(waysForward(ledger, dispatch)));
  else if (unapplied)
    print(`The work of ${id} stays unapplied, and is no longer listed. It is kept until you prune it.`);
}
