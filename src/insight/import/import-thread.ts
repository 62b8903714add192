import { parentPort, workerData } from 'node:worker_threads';
import { Ledger } from '../../ledger/ledger.js';
import { type Relay, runLeg } from './relay.js';

const relay: Relay = workerData;
const ledger = new Ledger(relay.home);
const unreadable = await runLeg(ledger, relay);
ledger.close();
parentPort?.postMessage(unreadable);
