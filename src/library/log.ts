import { type Dispatch, type DispatchDetail, describeDispatch, describeInFull } from '../dispatch/describe.js';
import type { Prices } from '../ledger/costs.js';
import type { DispatchRow } from '../ledger/dispatches.js';
import { type DispatchFilter, findDispatches } from '../ledger/find-dispatches.js';
import type { Ledger } from '../ledger/ledger.js';
import { loadPrices } from '../ledger/prices/prices.js';
import { sweepKilledWork } from '../run/state.js';
import { withLedger } from './context.js';
import type { Options } from './types.js';

export interface Log {
  ledger: Ledger;
  prices: Prices;
  list(filter: DispatchFilter): Dispatch[];
  inFull(row: DispatchRow): DispatchDetail;
}

/** The ledger's dispatches, priced, with none that reads `running` after its runner has died. */
export function withLog<T>(options: Options, use: (log: Log) => T): Promise<T> {
  return withLedger(options, async (ledger) => {
    const prices = loadPrices(ledger.home);
    await sweepKilledWork(ledger);
    return use({
      ledger,
      prices,
      list: (filter) => findDispatches(ledger, filter).map((row) => describeDispatch(ledger, prices, row)),
      inFull: (row) => describeInFull(ledger, prices, row),
    });
  });
}
