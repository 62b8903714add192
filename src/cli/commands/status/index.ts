import { join } from 'node:path';
import type { Command } from 'commander';
import { withCachedBundle } from '../../../system/cached-bundle.js';
import { waybillHome } from '../../../system/home.js';
import { packageRoot } from '../../../system/package-root.js';
import { examples } from '../../output.js';
import type * as bundle from './bundle.js';

export function define(command: Command): void {
  command
    .option('--long', 'list what runs, what waits, the last verdicts and every window of quota')
    .option('--json', 'print JSON')
    .addHelpText('after', "\nGiven the JSON of Claude Code's status line on stdin, it records the quota in it.")
    .addHelpText('after', examples('waybill status', 'waybill status --long'))
    .action(launchStatus);
}

/** A status line calls it all day long, so it is a bundle of its own. */
function launchStatus(flags: bundle.StatusFlags): Promise<void> {
  const cache = { home: waybillHome(), name: 'status' };
  return withCachedBundle(join(packageRoot, 'dist/status.cjs'), cache, ({ statusAction }: typeof bundle) =>
    statusAction(flags),
  );
}
