import type { Command } from 'commander';
import { wholeNumber } from '../flags.js';
import { examples } from '../output.js';

export interface ServeFlags {
  queue?: string;
  worker?: string[];
  parallel: number;
  lease: number;
  project?: string;
  policy?: string;
}

export function addQueueCommand(program: Command): void {
  program
    .command('queue')
    .description('Take work from other machines')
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
    .action(async (url: string | undefined, flags: ServeFlags) => {
      await (await import('../actions/queue.js')).serveAction(url, flags);
    });
}
