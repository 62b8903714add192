import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { messageOf, WaybillError } from '../core/errors.js';
import { choicesIn } from '../insight/choices.js';
import { buildReport } from '../insight/report/report.js';
import { buildSavings } from '../insight/savings/savings.js';
import { scopeOf } from '../insight/scope.js';
import { Ledger } from '../ledger/ledger.js';
import { sweepKilledWork } from '../run/state.js';
import { dashboardApp } from './app.js';
import { currentData, openToRead } from './page-data.js';

export interface DashboardOptions {
  /** Any free one when it is left out. */
  port?: number;
  /** Called whenever an open page asks for news. */
  onWatched?: () => void;
}

/** Serves the ledger in `home` on loopback. Pages are made over a connection that can't write to it. */
export async function serveDashboard(
  home: string,
  { port = 0, onWatched }: DashboardOptions = {},
): Promise<{ url: string; close(): Promise<void> }> {
  // Only a connection that can write creates or migrates a ledger, and abandons what was killed.
  const sweeper = new Ledger(home);
  const ledger = openToRead(home);
  const data = currentData(ledger);
  // Sums all history that has no kept sums yet, so that no page has to.
  for (const build of [buildReport, buildSavings]) build(ledger, data.prices, scopeOf({}));
  choicesIn(ledger);
  const token = randomBytes(24).toString('base64url');
  const app = dashboardApp(data, { token, onWatched, beforeReading: () => sweepKilledWork(sweeper) });
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  try {
    await once(server.listen(port, '127.0.0.1'), 'listening');
  } catch (error) {
    ledger.close();
    sweeper.close();
    const taken = (error as NodeJS.ErrnoException).code === 'EADDRINUSE';
    throw new WaybillError(`can't listen on port ${port}: ${taken ? 'it is in use' : messageOf(error)}`, {
      code: taken ? 'blocked' : 'bad-input',
      hint: 'Give another --port, or none.',
    });
  }
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/${token}/`,
    async close() {
      server.close().closeAllConnections();
      await Promise.all([once(server, 'close'), data.replays.close()]);
      ledger.close();
      sweeper.close();
    },
  };
}
