import { setFlagsFromString } from 'node:v8';
import { parentPort, workerData } from 'node:worker_threads';
import { Ledger } from '../../ledger/ledger.js';
import { isWritten, type Relay, runLeg } from './relay.js';

/** They hold for the whole process, and make V8 reject the compiled code that Node comes with, so they are set late. */
function setFlags(): void {
  // Each thread compiles for itself, and in a job of seconds optimising deeply or early takes longer than it saves.
  setFlagsFromString('--max-inlined-bytecode-size-cumulative=100');
  // Later releases of V8 have no such flag, and would complain.
  if (process.versions.v8.startsWith('11.')) setFlagsFromString('--interrupt-budget=700000');
  // The cores are busy already, so helpers for the collector would only spin.
  setFlagsFromString('--no-parallel-scavenge');
  setFlagsFromString('--semi-space-growth-factor=16');
  // A batch lives until it is written, so a full collection before that frees little.
  setFlagsFromString('--heap-growing-percent=900');
}

const ledger = new Ledger(workerData);
ledger.exec('PRAGMA wal_autocheckpoint = 0');
// A failure goes unhandled, and so reaches the main thread as this one's error.
parentPort?.once('message', async (relay: Relay) => {
  setFlags();
  parentPort?.postMessage(await runLeg(ledger, relay));
  // The last to finish empties the log while the caller goes on, or closing the ledger would have to.
  if (isWritten(relay)) ledger.exec('PRAGMA wal_checkpoint(PASSIVE)');
  ledger.close();
});
