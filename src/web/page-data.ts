import type { Prices } from '../ledger/costs.js';
import { Ledger } from '../ledger/ledger.js';

/** What pages are made from. */
export interface PageData {
  ledger: Ledger;
  prices: Prices;
}

export function openToRead(home: string): Ledger {
  const ledger = new Ledger(home, undefined, { readOnly: true });
  ledger.exec('PRAGMA temp_store = MEMORY; PRAGMA mmap_size = 1073741824');
  return ledger;
}

/** It changes whenever another connection writes. */
export function versionOf(ledger: Ledger): string {
  return String(ledger.get<{ data_version: number }>('PRAGMA data_version')?.data_version);
}
