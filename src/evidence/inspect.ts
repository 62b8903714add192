import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { isWaybillError } from '../core/errors.js';
import { listSome } from '../core/text.js';
import type { CheckRun, Inspection } from '../core/verdict/evidence.js';
import { weighChanges } from './changes.js';
import { type CheckOptions, runCheck } from './check.js';
import { type CommandKey, describeSkipped, type Frozen, refusals } from './freeze.js';
import { NOTHING_READ, type Reading, readWork, type Work } from './read-work.js';
import { changedPaths, snapshotTree } from './snapshot.js';

export interface Inspected extends Inspection, Pick<Reading, 'uncovered' | 'own' | 'files'> {
  weakened: Reading['weakened'];
  unchanged: string[];
  /** What the runners reported before the work. */
  testsBefore: NonNullable<Frozen['tests']>;
  /** The snapshot of the work, taken before any check ran. */
  tree: string | null;
  changed: string[];
}

/** Gathers Waybill's own evidence on an attempt: what changed, and what the check and the guard say now. */
export async function inspectWork(frozen: Frozen, work: Work, options: CheckOptions): Promise<Inspected> {
  const { root, base } = work;
  const doubts: string[] = [];
  let tree: string | null = null;
  let changed: string[] = [];
  let reading = NOTHING_READ;
  try {
    tree = base && (await snapshotTree(root, options));
    if (base && tree) {
      changed = await changedPaths(root, base, tree, options);
      reading = await readWork(frozen, work, { base, tree, changed }, options);
    }
  } catch (error) {
    if (!isWaybillError(error)) throw error;
    doubts.push(`the changes could not be read: ${error.message}`);
  }
  const { violations, tampered } = weighChanges(frozen, work, changed);
  if (tampered.length > 0)
    doubts.push(`someone other than the worker changed what is protected: ${listSome(tampered, 5)}`);

  // With a protected file changed, the command may no longer be the one that was allowed.
  const unsafe = doubts.length > 0 || violations.some(({ kind }) => kind === 'protected');
  const skipped = { ...refusals({ ...frozen, items: [...work.items] }, root), ...frozen.skipped };
  doubts.push(...reading.doubts, ...describeSkipped(skipped), ...(work.hold ? [`nothing is run: ${work.hold}`] : []));
  const cwd = join(root, frozen.cwd);
  const files = new Set(frozen.fileItems);
  const missing = work.items.filter((item) => files.has(item) && !existsSync(resolve(cwd, item)));
  // A host makes its worktrees from a commit, so an uncommitted item was never there for the worker.
  const changedFolders = new Set(
    missing.length > 0
      ? changed.flatMap((path) => path.split('/').map((_, index, parts) => join(root, ...parts.slice(0, index + 1))))
      : [],
  );
  const neverThere = new Set(work.shared ? [] : missing.filter((item) => !changedFolders.has(resolve(cwd, item))));
  if (neverThere.size > 0) doubts.push(`the worker's tree never held ${listSome([...neverThere], 5)}`);
  const items = work.items.filter((item) => !neverThere.has(item));
  const run = async (key: CommandKey): Promise<CheckRun | null> => {
    const command = frozen.contract[key];
    return command && !skipped[key] && !unsafe && !work.hold
      ? runCheck(command, { frozen, root, items, report: work.answer }, options)
      : null;
  };

  return {
    ...reading,
    weakened: [...reading.weakened],
    notes: [...reading.notes],
    testsBefore: { ...frozen.tests },
    vanished: missing.filter((item) => !neverThere.has(item) && !reading.mayVanish(item)),
    check: await run('check'),
    guard: await run('guard'),
    violations,
    doubts,
    guardWasRed: frozen.guardWasRed ?? false,
    siblingWriting: work.siblingWriting ?? false,
    tree,
    changed,
  };
}
