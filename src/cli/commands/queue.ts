import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { WaybillError } from '../../core/errors.js';
import { oneLine } from '../../core/text.js';
import { serveQueue } from '../../run/queue/serve.js';
import { policyInForce } from '../asking.js';
import { wholeNumber } from '../flags.js';
import { examples, warn } from '../output.js';
import { stopSignal } from '../stop-signal.js';

interface ServeFlags {
  queue?: string;
  worker?: string[];
  parallel: number;
  lease: number;
  project?: string;
  policy?: string;
}

export function define(command: Command): void {
  command
    .addHelpText('after', examples('waybill queue serve redis://build-box:6379'))
    .command('serve')
    .description("Run this machine's workers for `waybill run --queue`")
    .argument('[url]', 'the Redis or Valkey server')
    .option('--queue <url>', 'the same, spelt as `waybill run` does')
    .option('--worker <names...>', "the workers to offer (default: the policy's ladder and its own workers)")
    .option('--parallel <n>', 'jobs at once, for each worker', wholeNumber(1), 2)
    .option(
      '--lease <seconds>',
      'how long this machine may be silent before its job goes to another',
      wholeNumber(1),
      30,
    )
    .option('--project <folder>', 'a checkout whose node_modules and the like the jobs may use')
    .option('--policy <file>', 'the policy that defines the workers')
    .addHelpText('after', examples('waybill queue serve redis://build-box:6379 --worker batch'))
    .action(serveAction);
}

async function serveAction(given: string | undefined, flags: ServeFlags): Promise<void> {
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
