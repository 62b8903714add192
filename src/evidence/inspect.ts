import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { isWaybillError } from '../core/errors.js';
import { listSome } from '../core/text.js';
import { type CheckRun, type CommandKey, type Inspection, passed } from '../core/verdict/evidence.js';
import { weighChanges } from './changes.js';
import { type CheckOptions, type CheckSubject, runCheck } from './check.js';
import { describeSkipped, type Frozen, refusals } from './freeze.js';
import { againstBaseline, runGuard } from './guard.js';
import { type Moves, movesOf, runFollowing } from './moved-items.js';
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
  moves: Moves;
}

/** Gathers Waybill's own evidence on an attempt: what changed, and what the contract's commands say now. */
export async function inspectWork(frozen: Frozen, work: Work, options: CheckOptions): Promise<Inspected> {
  const { root, base } = work;
  const cwd = join(root, frozen.cwd);
  const files = new Set(frozen.fileItems);
  const absent = work.items.filter((item) => files.has(item) && !existsSync(resolve(cwd, item)));
  const doubts: string[] = [];
  let tree: string | null = null;
  let changed: string[] = [];
  let moves: Moves = new Map();
  let reading = NOTHING_READ;
  try {
    tree = base && (work.tree ?? (await snapshotTree(root, options)));
    if (base && tree) {
      changed = await changedPaths(root, base, tree, options);
      moves = await movesOf(frozen, absent, { root, base, tree }, options);
      reading = await readWork(frozen, work, { base, tree, changed, moves }, options);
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
  const missing = absent.filter((item) => !moves.has(item));
  // A host makes its worktrees from a commit, so an uncommitted item was never there for the worker.
  const changedFolders = new Set(
    missing.length > 0
      ? changed.flatMap((path) => path.split('/').map((_, index, parts) => join(root, ...parts.slice(0, index + 1))))
      : [],
  );
  const neverThere = new Set(work.shared ? [] : missing.filter((item) => !changedFolders.has(resolve(cwd, item))));
  if (neverThere.size > 0) doubts.push(`the worker's tree never held ${listSome([...neverThere], 5)}`);
  const subject = { frozen, root, items: work.items.filter((item) => !neverThere.has(item)), report: work.answer };
  const commandFor = (key: CommandKey): string | undefined =>
    skipped[key] || unsafe || work.hold ? undefined : frozen.contract[key];

  return {
    ...reading,
    weakened: [...reading.weakened],
    notes: [...reading.notes],
    testsBefore: { ...frozen.tests },
    vanished: missing.filter((item) => !neverThere.has(item) && !reading.mayVanish(item)),
    ...(await runCommands(commandFor, { ...subject, moves, files: reading.files, partial: work.partial }, options)),
    violations,
    doubts,
    guardWasRed: frozen.guardWasRed ?? false,
    siblingWriting: work.siblingWriting ?? false,
    tree,
    changed,
    moves,
  };
}

async function runCommands(
  commandFor: (key: CommandKey) => string | undefined,
  { moves, files, partial, ...subject }: CheckSubject & Pick<Inspected, 'moves' | 'files'> & Pick<Work, 'partial'>,
  options: CheckOptions,
): Promise<Pick<Inspection, CommandKey>> {
  const { frozen, root } = subject;
  const run = async (key: CommandKey, how: typeof runCheck): Promise<CheckRun | null> => {
    const command = commandFor(key);
    return command ? how(command, { ...subject, before: frozen.tests?.[key] }, options) : null;
  };
  // The user's own tree is theirs to set up.
  const setup = (root !== frozen.root && (await run('setup', runCheck))) || undefined;
  if (setup && !passed(setup)) return { setup, check: null, guard: null };
  const check = await run('check', (command, own) => runFollowing(command, own, moves, options));
  const guard = await run('guard', runGuard);

  const checkStands = !check || passed(check) || (partial && check.perItem && !check.error);
  // Until the guard has been tried on the state before the work, any failure that it names may be an old one.
  const guardStands =
    !guard ||
    passed(againstBaseline(guard, frozen.tests?.guard, { files, mayShrink: true }) ?? guard) ||
    (frozen.guardWasRed === null && guard.tests?.failed);
  const finalGuard = (checkStands && guardStands && (await run('finalGuard', runGuard))) || undefined;
  return { setup, check, guard, finalGuard };
}
