import { describeError } from '../../core/errors.js';
import { importHistory } from '../../insight/import/import-history.js';
import { scanForRedos } from '../../insight/redos/scan.js';
import { Ledger } from '../../ledger/ledger.js';
import { waybillHome } from '../../system/home.js';
import type { UiFlags } from '../commands/ui.js';
import { showDashboard } from '../dashboard.js';
import { catchUp } from '../history.js';
import { warn } from '../output.js';

const IMPORT_EVERY_MS = 10_000;

export async function uiAction(flags: UiFlags): Promise<void> {
  const ledger = new Ledger(waybillHome());
  let reading: Promise<void> | null = null;
  let readAt = 0;
  const stopping = new AbortController();
  const { signal } = stopping;

  /** Hooks write to the ledger by themselves. The hosts' logs are read only while a page is open. */
  const readLogs = (): void => {
    if (reading || Date.now() - readAt < IMPORT_EVERY_MS) return;
    reading = importHistory(ledger, { signal })
      .then(() => scanForRedos(ledger, { signal }))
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
