import type { Command } from 'commander';
import { describeError } from '../../core/errors.js';
import { importHistory } from '../../insight/import/import-history.js';
import { scanForRedos } from '../../insight/redos/scan.js';
import { Ledger } from '../../ledger/ledger.js';
import { waybillHome } from '../../system/home.js';
import { showDashboard } from '../dashboard.js';
import { type UiFlags, withUiOptions } from '../flags.js';
import { catchUp } from '../history.js';
import { examples, warn } from '../output.js';

const IMPORT_EVERY_MS = 10_000;

export function define(command: Command): void {
  withUiOptions(command)
    .addHelpText('after', examples('waybill ui', 'waybill ui --port 7878 --no-open'))
    .action(uiAction);
}

async function uiAction(flags: UiFlags): Promise<void> {
  const ledger = new Ledger(waybillHome());
  let reading: Promise<void> | null = null;
  let readAt = 0;
  const stopping = new AbortController();
  const { signal } = stopping;

  /** Hooks write to the ledger by themselves. The hosts' logs are read only while a page is open. */
  const readLogs = (): void => {
    if (reading || Date.now() - readAt < IMPORT_EVERY_MS) return;
    reading = importHistory(ledger, { signal })
      .then(() => scanForRedos(ledger, { signal, patient: true }))
      .catch((error) => {
        if (!signal.aborted) warn(`warning: could not read the logs: ${describeError(error)}`);
      })
      .finally(() => {
        [reading, readAt] = [null, Date.now()];
      });
  };
  try {
    await catchUp(ledger);
    await showDashboard(ledger.home, { ...flags, onWatched: readLogs });
  } finally {
    stopping.abort();
    await reading;
    ledger.close();
  }
}
