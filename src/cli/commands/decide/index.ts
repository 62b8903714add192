import { join } from 'node:path';
import { type Command, Option } from 'commander';
import { withCachedBundle } from '../../../system/cached-bundle.js';
import { waybillHome } from '../../../system/home.js';
import { packageRoot } from '../../../system/package-root.js';
import { examples, withExitCode } from '../../output.js';
import type { decideAction as Action } from './bundle.js';
import type { DecideFlags } from './flags.js';

export function define(command: Command): void {
  command
    .argument('[file]', 'a decision file')
    .option('--now <time>', 'the time that the rules see (default: now)')
    .option('--explain', "add a model's note, which can't change the result")
    .option('--worker <name>', "who writes the note (default: the ladder's cheapest)")
    .option('--policy <file>', 'the policy that defines the worker')
    .addOption(new Option('--replay <id>', 'decide again from a stored decision').conflicts(['now', 'explain', 'test']))
    .addOption(new Option('--test', "run the file's own tests").conflicts(['now', 'explain']))
    .option('--all', 'show every row of a long ranking')
    .option('--json', 'print JSON')
    .addHelpText(
      'after',
      examples('waybill decide postpone.yaml', 'waybill decide postpone.yaml --explain --worker haiku'),
    )
    .action(withExitCode(launchDecide));
}

/** Scripts call `decide` in loops, so it is a bundle of its own. The workers stay outside it. */
function launchDecide(file: string | undefined, flags: DecideFlags): Promise<number> {
  const cache = { home: waybillHome(), name: 'decide' };
  return withCachedBundle(
    join(packageRoot, 'dist/decide.cjs'),
    cache,
    ({ decideAction }: { decideAction: typeof Action }) =>
      decideAction(file, flags, async (plan) => (await import('./note.js')).noteWriter(plan, flags)),
  );
}
