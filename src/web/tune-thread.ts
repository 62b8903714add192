import { parentPort, workerData } from 'node:worker_threads';
import { scopeOf } from '../insight/scope.js';
import { weighLevers } from '../insight/tune/tune.js';
import { loadPrices } from '../ledger/prices/prices.js';
import { situationOf } from '../setup/tune/situation.js';
import { openToRead } from './page-data.js';
import type { ReplayRequest } from './replays.js';

const { home, options, root }: ReplayRequest & { home: string } = workerData;
const env = { ...process.env, WAYBILL_HOME: home };
const situation = await situationOf({ scope: root ? 'project' : 'user', root: root ?? home, env });
const ledger = openToRead(home);
ledger.exec('BEGIN');
// A failure goes unhandled, and so reaches the server as this thread's error.
parentPort?.postMessage(weighLevers(ledger, loadPrices(home), scopeOf(options), situation).tuning);
ledger.close();
