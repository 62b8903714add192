import { join } from 'node:path';
import { withCachedBundle } from '../../../system/cached-bundle.js';
import { waybillHome } from '../../../system/home.js';
import { packageRoot } from '../../../system/package-root.js';
import { journalsIn } from '../../../tree/journals.js';
import type { statusAction as Action, StatusFlags } from './bundle.js';

/** A status line calls it all day long, so it runs from compiled code. */
export function launchStatus(flags: StatusFlags): Promise<void> {
  const cache = { home: waybillHome(), name: 'status' };
  return withCachedBundle(
    join(packageRoot, 'dist/status.cjs'),
    cache,
    ({ statusAction }: { statusAction: typeof Action }) => statusAction(flags),
  );
}

/** False, with nothing printed, when it is for the whole command to answer: its help, its error, or an apply to settle. */
export async function launch(args: string[]): Promise<boolean> {
  if (args.some((arg) => arg !== '--json' && arg !== '--long')) return false;
  if (journalsIn(waybillHome()).length > 0) return false;
  return launchStatus({ json: args.includes('--json'), long: args.includes('--long') }).then(
    () => true,
    () => false,
  );
}
