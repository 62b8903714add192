import { rm } from 'node:fs/promises';
import { abandonDispatch, sweep } from '../dispatch/lifecycle.js';
import type { Ledger } from '../ledger/ledger.js';
import { isRunning, type RunRow, runs } from './records.js';

/** Closes the books of runners that were killed, and removes any folder that outlived one, as after a power cut. */
export async function sweepKilledRuns(ledger: Ledger): Promise<void> {
  const killed = (): RunRow[] => runs.where(ledger, 'pid IS NOT NULL').filter((run) => !isRunning(run));
  if (killed().length === 0) return;
  const swept = ledger.transaction(() =>
    killed().flatMap(({ dispatchId, folder }) => {
      abandonDispatch(ledger, dispatchId, 'its runner was killed');
      runs.update(ledger, dispatchId, { pid: null, folder: null });
      return folder ?? [];
    }),
  );
  // The killed runner's reaper may be at it too.
  await Promise.allSettled(swept.map((folder) => rm(folder, { recursive: true, force: true })));
}

/** For whatever lists dispatches, so that none reads `running` once its runner or its host is gone. */
export async function sweepKilledWork(ledger: Ledger): Promise<void> {
  await sweepKilledRuns(ledger);
  sweep(ledger);
}
