// Commands that run from compiled code.
import { join } from 'node:path';
import { loadBuiltBundle, withCachedBundle } from '../system/cached-bundle.js';
import { waybillHome } from '../system/home.js';
import { packageRoot } from '../system/package-root.js';
import { journalsIn } from '../tree/journals.js';
import { launchStatus } from './commands/status/launch.js';
import type * as Main from './main.js';
import type * as PlainVerify from './verify/plain.js';

/** False, with nothing printed, when it is for the whole command line to answer: its help, its error, or an apply to settle. */
type Shortcut = (args: string[]) => Promise<boolean>;

const bundleOf = (command: string): string => join(packageRoot, `dist/${command}.cjs`);

const verify: Shortcut = (args) =>
  withCachedBundle(bundleOf('verify'), { home: waybillHome(), name: 'verify' }, ({ answer }: typeof PlainVerify) =>
    answer(args),
  );

const status: Shortcut = async (args) => {
  if (args.some((arg) => arg !== '--json' && arg !== '--long')) return false;
  if (journalsIn(waybillHome()).length > 0) return false;
  return launchStatus({ json: args.includes('--json'), long: args.includes('--long') }).then(
    () => true,
    () => false,
  );
};

async function whole(command: string): Promise<true> {
  await loadBuiltBundle<typeof Main>(bundleOf(command)).main();
  return true;
}

export const shortcuts: ReadonlyMap<string, Shortcut> = new Map([
  ['verify', verify],
  ['status', status],
  ['report', () => whole('report')],
  ['run', () => whole('run')],
]);
