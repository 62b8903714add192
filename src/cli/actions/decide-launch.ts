import { join } from 'node:path';
import { withCachedBundle } from '../../system/cached-bundle.js';
import { waybillHome } from '../../system/home.js';
import { packageRoot } from '../../system/package-root.js';
import type { DecideFlags } from '../commands/decide.js';
import type * as action from './decide.js';

/** Scripts call `decide` in loops, so it is a bundle of its own. The workers stay outside it. */
export function launchDecide(file: string | undefined, flags: DecideFlags): Promise<number> {
  const cache = { home: waybillHome(), name: 'decide' };
  return withCachedBundle(join(packageRoot, 'dist/decide.cjs'), cache, ({ decideAction }: typeof action) =>
    decideAction(file, flags, async (plan) => (await import('./decide-note.js')).noteWriter(plan, flags)),
  );
}
