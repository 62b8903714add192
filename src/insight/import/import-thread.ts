import { parentPort, workerData } from 'node:worker_threads';
import { Ledger } from '../../ledger/ledger.js';
import { type Relay, runLeg } from './relay.js';

const relay: Relay = workerData;
const ledger = new Ledger(relay.home);
ledger.exec('PRAGMA wal_autocheckpoint = 0');
const unreadable = await runLeg(ledger, relay);
ledger.close();
parentPort?.postMessage(unreadable);
