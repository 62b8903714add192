// Whether a guard was red before the work matters only once it is red after it. By then that state is a snapshot.
import { existsSync, lstatSync, readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { isWaybillError } from '../core/errors.js';
import { type CheckRun, passed } from '../core/verdict/evidence.js';
import { runCheck } from '../evidence/check.js';
import type { Frozen } from '../evidence/freeze.js';
import { runGuard } from '../evidence/guard.js';
import { checkOutSnapshot, type TreeOptions } from '../evidence/snapshot.js';
import { git } from '../system/git.js';
import { withTemporaryFolder } from '../system/reaper.js';
import { findDependencies } from './dependencies.js';
import { copyDependencies } from './dependency-copy.js';
import { environmentFor } from './relocation.js';

/** No snapshot holds these, though in a plain folder nothing says that they are ignored. */
const PACKAGES = ['node_modules', '.venv', 'venv'];
/** Other ignored files come along too, as long as they are few. */
const IGNORED_LIMITS = { files: 2000, bytes: 50e6 };

/** Runs a guard in a temporary copy of the snapshot or commit `base`. */
export async function runGuardOn(
  frozen: Frozen,
  base: string,
  options: TreeOptions,
  command = frozen.contract.guard ?? '',
): Promise<CheckRun> {
  try {
    return await withCopyOf(frozen, base, options, (copy, inCopy) => runOnCopy(frozen, command, copy, inCopy));
  } catch (error) {
    if (!isWaybillError(error)) throw error;
    return { command, perItem: false, failures: [], error: error.message };
  }
}

/** A private copy of the snapshot or commit `base` with the project's packages, for as long as `use` lasts. */
export function withCopyOf<T>(
  { root, privacy }: Pick<Frozen, 'root' | 'privacy'>,
  base: string,
  options: TreeOptions,
  use: (copy: string, inCopy: TreeOptions) => Promise<T>,
): Promise<T> {
  return withTemporaryFolder(options.env, 'waybill-before-', async (scratch) => {
    const copy = join(scratch, 'tree');
    await checkOutSnapshot(root, base, copy, options);
    if (existsSync(join(root, '.git'))) await giveHistory(root, copy, scratch, options);
    const left = { ...IGNORED_LIMITS };
    const ignored = (privacy?.ignored ?? []).filter(
      (path) => !path.startsWith('.claude/') && fits(join(root, path), left),
    );
    const dependencies = await findDependencies(root, options.env, [...PACKAGES, ...ignored]);
    await copyDependencies(dependencies, copy);
    return use(copy, { ...options, env: environmentFor(dependencies, copy, options.env) });
  });
}

/** Runs the contract's `setup` first. `options` are those that came with the copy. */
export async function runOnCopy(
  frozen: Frozen,
  command: string,
  copy: string,
  options: TreeOptions,
): Promise<CheckRun> {
  const subject = { frozen, root: copy, items: frozen.items, report: '' };
  const { setup, check } = frozen.contract;
  if (setup && !passed(await runCheck(setup, subject, options)))
    return { command, perItem: false, failures: [], error: `the setup \`${setup}\` fails` };
  return (command === check ? runCheck : runGuard)(command, subject, options);
}

/** Tests and linters often ask git. The copy gets a repository of its own, which borrows the project's objects. */
async function giveHistory(root: string, copy: string, scratch: string, options: TreeOptions): Promise<void> {
  await git(['clone', '--quiet', '--shared', '--no-checkout', '--template=', root, 'clone'], {
    ...options,
    cwd: scratch,
  });
  renameSync(join(scratch, 'clone/.git'), join(copy, '.git'));
  await git(['reset', '--quiet'], { ...options, cwd: copy });
}

/** Takes what is at `path` out of `left`, if it all fits. */
function fits(path: string, left: typeof IGNORED_LIMITS): boolean {
  let { files, bytes } = left;
  for (const queue = [path]; queue.length > 0; ) {
    const next = queue.pop() as string;
    const stat = lstatSync(next, { throwIfNoEntry: false });
    files--;
    bytes -= stat?.size ?? 0;
    if (files < queue.length || bytes < 0) return false;
    if (stat?.isDirectory()) for (const name of readdirSync(next)) queue.push(join(next, name));
  }
  Object.assign(left, { files, bytes });
  return true;
}
