import type { Context } from '../dispatch/context.js';
import { type Dispatch, describeDispatch } from '../dispatch/describe.js';
import { type DispatchRow, dispatches } from '../ledger/dispatches.js';
import { loadPrices } from '../ledger/prices/prices.js';
import type { Outcome } from './outcome.js';
import { runs } from './records.js';

export interface RunResult extends Dispatch {
  /** Null when no worker was started. */
  run: Outcome | null;
}

export function resultOf({ ledger }: Pick<Context, 'ledger'>, id: string): RunResult {
  const dispatch = describeDispatch(ledger, loadPrices(ledger.home), dispatches.get(ledger, id) as DispatchRow);
  return { ...dispatch, run: runs.get(ledger, id)?.outcome ?? null };
}
