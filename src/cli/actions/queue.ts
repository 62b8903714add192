import { existsSync } from 'node:fs';
import { WaybillError } from '../../core/errors.js';
import { oneLine } from '../../core/text.js';
import { serveQueue } from '../../run/queue/serve.js';
import { policyInForce } from '../asking.js';
import type { ServeFlags } from '../commands/queue.js';
import { warn } from '../output.js';
import { stopSignal } from '../stop-signal.js';

export async function serveAction(given: string | undefined, flags: ServeFlags): Promise<void> {
  const { queue: url = given, worker: workers, parallel, lease: leaseSeconds, project } = flags;
  if (!url)
    throw new WaybillError('name the queue', { hint: 'For example: waybill queue serve redis://build-box:6379' });
  if (project && !existsSync(project)) throw new WaybillError('no such folder', { location: { file: project } });
  const inForce = await policyInForce(flags);
  const onEvent = (line: string): void => warn(oneLine(line));
  await serveQueue({
    url,
    inForce,
    env: process.env,
    workers,
    parallel,
    leaseSeconds,
    project,
    signal: stopSignal(),
    onEvent,
  });
}
