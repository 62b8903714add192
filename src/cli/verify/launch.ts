import { join } from 'node:path';
import { withCachedBundle } from '../../system/cached-bundle.js';
import { waybillHome } from '../../system/home.js';
import { packageRoot } from '../../system/package-root.js';
import type * as Plain from './plain.js';

/** Runs a plain `verify` from compiled code. False, with nothing printed, when it is for the whole command to answer. */
export function launch(args: string[]): Promise<boolean> {
  const cache = { home: waybillHome(), name: 'verify' };
  return withCachedBundle(join(packageRoot, 'dist/verify.cjs'), cache, (plain: typeof Plain) => plain.answer(args));
}
