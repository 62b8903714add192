import { join } from 'node:path';
import { withCachedBundle } from '../../../system/cached-bundle.js';
import { waybillHome } from '../../../system/home.js';
import { packageRoot } from '../../../system/package-root.js';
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
