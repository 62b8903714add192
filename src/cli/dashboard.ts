import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type DashboardOptions, serveDashboard } from '../web/server.js';
import { print, warn } from './output.js';
import { stopSignal } from './stop-signal.js';

/** Serves the ledger in `home` until Ctrl-C. A browser is opened only from a terminal. */
export async function showDashboard(home: string, options: DashboardOptions & { open?: boolean } = {}): Promise<void> {
  const stopped = once(stopSignal(), 'abort');
  const { url, close } = await serveDashboard(home, options);
  print(`Waybill is at ${url}`);
  warn('The address is the key to your prompts, and works until you press Ctrl-C.');
  // Other users can read a program's arguments, so the browser is given a private file that leads to the address.
  const door = join(home, `dashboard-${process.pid}.html`);
  try {
    if (options.open !== false && process.stdout.isTTY) {
      writeFileSync(door, `<!doctype html><meta http-equiv="refresh" content="0; url=${url}">`, { mode: 0o600 });
      spawn(process.platform === 'darwin' ? 'open' : 'xdg-open', [door], { stdio: 'ignore', detached: true })
        .on('error', () => warn('Found no browser to start. Open the address yourself.'))
        .unref();
    }
    await stopped;
  } finally {
    rmSync(door, { force: true });
    await close();
  }
}
