// Whether a guard was red before the work matters only once it is red after it. By then that state is a snapshot.
import { existsSync, mkdtempSync, realpathSync, renameSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { isWaybillError } from '../core/errors.js';
import type { CheckRun } from '../core/verdict/evidence.js';
import { runCheck } from '../evidence/check.js';
import type { Frozen } from '../evidence/freeze.js';
import { checkOutSnapshot, type TreeOptions } from '../evidence/snapshot.js';
import { git } from '../system/git.js';
import { findDependencies, lendDependencies } from './dependencies.js';

/** No snapshot holds these, though in a plain folder nothing says that they are ignored. */
const PACKAGES = ['node_modules', '.venv', 'venv'];
/** The copy borrows the project's packages, which these tools would otherwise reinstall to point at the copy. */
const NO_REINSTALL = [
  'UV_NO_SYNC=1',
  'npm_config_verify_deps_before_run=false',
  'pnpm_config_verify_deps_before_run=false',
];

/** Runs the guard in a temporary copy of the snapshot or commit `base`. */
export async function runGuardOn(frozen: Frozen, base: string, options: TreeOptions): Promise<CheckRun> {
  const command = frozen.contract.guard ?? '';
  try {
    return await withCopyOf(frozen, base, options, (copy) => runOnCopy(frozen, command, copy, options));
  } catch (error) {
    if (!isWaybillError(error)) throw error;
    return { command, perItem: false, failures: [], error: error.message };
  }
}

/** A copy of the snapshot or commit `base` that borrows the project's packages, for as long as `use` lasts. */
export async function withCopyOf<T>(
  { root, privacy }: Pick<Frozen, 'root' | 'privacy'>,
  base: string,
  options: TreeOptions,
  use: (copy: string) => Promise<T>,
): Promise<T> {
  const scratch = realpathSync(mkdtempSync(join(options.env.TMPDIR ?? tmpdir(), 'waybill-before-')));
  const copy = join(scratch, 'tree');
  try {
    await checkOutSnapshot(root, base, copy, options);
    if (existsSync(join(root, '.git'))) await giveHistory(root, copy, scratch, options);
    const ignored = [...PACKAGES, ...(privacy?.ignored ?? [])].filter((path) => !path.startsWith('.claude/'));
    lendDependencies(await findDependencies(root, options.env, ignored), copy);
    return await use(copy);
  } finally {
    await rm(scratch, { recursive: true, force: true }).catch(() => {});
  }
}

export function runOnCopy(frozen: Frozen, command: string, copy: string, options: TreeOptions): Promise<CheckRun> {
  // An editable install would import the worker's code from the project.
  const sources = [copy, join(copy, frozen.cwd)].flatMap((folder) => [join(folder, 'src'), folder]);
  const pythonPath = `PYTHONPATH=${[...sources, options.env.PYTHONPATH ?? []].flat().join(delimiter)}`;
  const wrap = (argv: readonly string[]): string[] => ['env', pythonPath, ...NO_REINSTALL, ...argv];
  return runCheck(command, { frozen, root: copy, items: frozen.items, report: '' }, { ...options, wrap });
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
