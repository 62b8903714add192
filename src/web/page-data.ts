import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { Prices } from '../ledger/costs.js';
import { Ledger } from '../ledger/ledger.js';
import { loadPrices } from '../ledger/prices/prices.js';
import { SLOT_MS } from '../ledger/schema/usage-tables.js';
import { Replays } from './replays.js';

/** What pages are made from. */
export interface PageData {
  ledger: Ledger;
  prices: Prices;
  replays: Replays;
}

export function openToRead(home: string): Ledger {
  const ledger = new Ledger(home, undefined, { readOnly: true });
  ledger.exec('PRAGMA temp_store = MEMORY; PRAGMA mmap_size = 1073741824');
  return ledger;
}

export function pricesStamp(home: string): string {
  const stats = statSync(join(home, 'prices.yaml'), { throwIfNoEntry: false });
  return `${stats?.ctimeMs ?? 0}-${stats?.size ?? 0}`;
}

/** Its prices follow `prices.yaml`. While that file is faulty, reading them throws. */
export function currentData(ledger: Ledger): PageData {
  let loaded: { stamp: string; prices: Prices } | undefined;
  return {
    ledger,
    replays: new Replays(ledger.home),
    get prices() {
      const stamp = pricesStamp(ledger.home);
      if (loaded?.stamp !== stamp) loaded = { stamp, prices: loadPrices(ledger.home) };
      return loaded.prices;
    },
  };
}

/** It changes when another connection writes, when prices are edited, when a replay ends, and each quarter of an hour, as "today" may. */
export function versionOf({ ledger, replays }: PageData): string {
  const writes = ledger.get<{ data_version: number }>('PRAGMA data_version')?.data_version;
  return [writes, pricesStamp(ledger.home), replays.finished, Math.floor(Date.now() / SLOT_MS)].join('-');
}
