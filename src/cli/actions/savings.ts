import { scanForRedos } from '../../insight/redos/scan.js';
import { buildSavings } from '../../insight/savings/savings.js';
import { scopeOf } from '../../insight/scope.js';
import { Ledger } from '../../ledger/ledger.js';
import { loadPrices } from '../../ledger/prices/prices.js';
import { waybillHome } from '../../system/home.js';
import type { SavingsFlags } from '../commands/savings.js';
import { catchUp } from '../history.js';
import { print, printJson } from '../output.js';
import { startProgress } from '../progress.js';
import { asText } from '../views/document.js';
import { savingsSections } from '../views/savings.js';

export async function savingsAction(flags: SavingsFlags): Promise<void> {
  const scope = scopeOf(flags);
  const prices = loadPrices(waybillHome());
  const ledger = new Ledger(waybillHome());
  try {
    await catchUp(ledger);
    const progress = startProgress('Looking for redos');
    await scanForRedos(ledger, { onProgress: progress.update }).finally(progress.stop);
    const savings = buildSavings(ledger, prices, scope);
    if (flags.json) printJson(savings);
    else print(asText(savingsSections(savings)));
  } finally {
    ledger.close();
  }
}
