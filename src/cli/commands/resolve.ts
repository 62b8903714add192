import type { Command } from 'commander';
import { describeDispatch } from '../../dispatch/describe.js';
import { resolveDispatch } from '../../dispatch/lifecycle.js';
import { Ledger } from '../../ledger/ledger.js';
import { loadPrices } from '../../ledger/prices/prices.js';
import { waybillHome } from '../../system/home.js';
import { examples, print, printJson } from '../output.js';

interface ResolveFlags {
  note?: string;
  json?: boolean;
}

export function define(command: Command): void {
  command
    .argument('<id>', 'the dispatch')
    .argument('[note]', 'what you did about it')
    .option('--note <text>', 'the same, as a flag')
    .option('--json', 'print JSON')
    .addHelpText('after', examples('waybill resolve d4k2 --note "Fixed the last two by hand."'))
    .action((id: string, note: string | undefined, flags: ResolveFlags) => resolveAction(id, { note, ...flags }));
}

function resolveAction(id: string, { note, json }: ResolveFlags): void {
  const ledger = new Ledger(waybillHome());
  const row = resolveDispatch(ledger, id, note ?? null);
  if (json) printJson(describeDispatch(ledger, loadPrices(ledger.home), row));
  else print(`Resolved ${row.id}. The same work may be sent again.`);
}
