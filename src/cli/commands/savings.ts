import type { Command } from 'commander';
import { scanForRedos } from '../../insight/redos/scan.js';
import { buildSavings } from '../../insight/savings/savings.js';
import { isNarrowed, type ScopeOptions, scopeOf } from '../../insight/scope.js';
import { Ledger } from '../../ledger/ledger.js';
import { loadPrices } from '../../ledger/prices/prices.js';
import { waybillHome } from '../../system/home.js';
import { asText } from '../../views/document.js';
import { savingsSections } from '../../views/savings.js';
import { withScopeOptions } from '../flags.js';
import { catchUp } from '../history.js';
import { examples, print, printJson } from '../output.js';
import { startProgress } from '../progress.js';

interface SavingsFlags extends ScopeOptions {
  json?: boolean;
}

export function define(command: Command): void {
  withScopeOptions(command)
    .option('--json', 'print JSON')
    .addHelpText('after', examples('waybill savings', 'waybill savings --since 4w --project . --json'))
    .action(savingsAction);
}

async function savingsAction(flags: SavingsFlags): Promise<void> {
  const scope = scopeOf(flags);
  const prices = loadPrices(waybillHome());
  const ledger = new Ledger(waybillHome());
  try {
    await catchUp(ledger);
    const progress = startProgress('Looking for redos');
    await scanForRedos(ledger, { onProgress: progress.update }).finally(progress.stop);
    const savings = buildSavings(ledger, prices, scope);
    if (flags.json) printJson(savings);
    else print(asText(savingsSections(savings, isNarrowed(flags))));
  } finally {
    ledger.close();
  }
}
