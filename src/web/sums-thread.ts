import { parentPort, workerData } from 'node:worker_threads';
import { describeError } from '../core/errors.js';
import { buildReport } from '../insight/report/report.js';
import { buildSavings } from '../insight/savings/savings.js';
import { scopeOf } from '../insight/scope.js';
import { loadPrices } from '../ledger/prices/prices.js';
import { type Answer, type Order, openToRead } from './sums.js';

const ledger = openToRead(workerData);
const prices = loadPrices(workerData);

function answer({ kind, options }: Order): Answer {
  try {
    return { value: (kind === 'report' ? buildReport : buildSavings)(ledger, prices, scopeOf(options)) };
  } catch (error) {
    return { failure: describeError(error) };
  }
}

parentPort?.on('message', (order: Order) => parentPort?.postMessage(answer(order)));
