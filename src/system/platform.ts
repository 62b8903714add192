import { WaybillError } from '../core/errors.js';

/** Checks run in `/bin/sh`, and workers are ended by their process group. Windows has neither. */
export function refuseNativeWindows(): void {
  if (process.platform !== 'win32') return;
  throw new WaybillError('Waybill does not run on native Windows, and needs WSL', {
    code: 'blocked',
    hint: 'Run `wsl --install`, then install Node, your agent CLI and Waybill inside WSL.',
  });
}
