import { setMaxListeners } from 'node:events';
import { WaybillError } from '../core/errors.js';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Workers run in process groups of their own, which Ctrl-C does not reach: this signal ends them. */
export function stopSignal(hint?: string): AbortSignal {
  const controller = new AbortController();
  // Every call in flight listens to it.
  setMaxListeners(0, controller.signal);
  for (const name of SIGNALS)
    process.once(name, () => controller.abort(new WaybillError('stopped', { code: 'blocked', hint })));
  return controller.signal;
}
