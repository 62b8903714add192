import { setFlagsFromString } from 'node:v8';
import { parentPort, workerData } from 'node:worker_threads';
import { Ledger } from '../../ledger/ledger.js';
import { isWritten, type Relay, runLeg } from './relay.js';

// Each thread compiles for itself, and in a job of seconds optimising deeply or early takes longer than it saves.
setFlagsFromString('--max-inlined-bytecode-size-cumulative=100');
// The cores are busy already, so helpers for the collector would only spin.
setFlagsFromString('--no-parallel-scavenge');
setFlagsFromString('--semi-space-growth-factor=16');

const relay: Relay = workerData;
const ledger = new Ledger(relay.home);
ledger.exec('PRAGMA wal_autocheckpoint = 0');
// A failure goes unhandled, and so reaches the main thread as this one's error.
void runLeg(ledger, relay).then((unreadable) => {
  parentPort?.postMessage(unreadable);
  // The last to finish empties the log while the caller goes on, or closing the ledger would have to.
  if (isWritten(relay)) ledger.exec('PRAGMA wal_checkpoint(PASSIVE)');
  ledger.close();
});
