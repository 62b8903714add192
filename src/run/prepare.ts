import { appendFileSync, existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { WaybillError } from '../core/errors.js';
import { listSome } from '../core/text.js';
import type { Context } from '../dispatch/context.js';
import { COMMAND_KEYS, type Frozen, freezeContract } from '../evidence/freeze.js';
import { pathOutside } from '../evidence/items.js';
import { probeContract } from '../evidence/probe.js';
import { isInside, projectRoot, realPath } from '../system/project.js';
import { exclusionsOf, findDependencies } from '../tree/dependencies.js';
import { recoverTrees } from '../tree/journal.js';
import { removeExpired } from '../tree/retention.js';
import { checkOptions } from './job.js';
import type { Submission, Work } from './request.js';
import { createStore, storeAt } from './tree/store.js';
import type { Source } from './tree/worktree.js';
import type { Workshop } from './workshop.js';

export function repositoryAround(cwd: string): string {
  const root = projectRoot(cwd);
  if (existsSync(join(root, '.git'))) return root;
  throw new WaybillError(`${root} is not in a git repository, and workers need a worktree`, {
    hint: 'Run `git init` in the project. No commit is needed.',
  });
}

export async function freezeWork(context: Context, submission: Submission, { contract }: Work): Promise<Frozen> {
  const { policy, file } = context.inForce;
  const { cwd, byModel } = submission;
  const root = projectRoot(cwd);
  const refuseStray = (path: string | undefined): void => {
    if (byModel && path !== undefined)
      throw new WaybillError(`\`${path}\` lies outside the project`, { hint: `Name only paths under ${root}.` });
  };
  // The hook lets such work go on unchecked, under the host's permissions. Here there are none to fall back on.
  const folder = realPath(resolve(cwd, contract.cwd ?? '.'));
  refuseStray(isInside(root, root, folder) ? undefined : folder);
  if (byModel && contract.items) refuseStray(pathOutside(contract.items, folder, root));
  await recoverTrees(context.ledger.home, context.env, context.tellUser);
  removeExpired(context.ledger);
  const ownFiles = [file, submission.file].flatMap((path) => path ?? []);
  const allow = byModel ? policy.checks.allow : null;
  const frozen = await freezeContract(contract, { from: cwd, root, allow, ownFiles, env: context.env });
  if (byModel) refuseStray(frozen.items.find((item) => !isInside(root, folder, item)));
  return frozen;
}

/** Takes the snapshot, and sets up the store in `folder` that worktrees are made from. */
export async function openSource(
  root: string,
  folder: string,
  { env }: Workshop,
): Promise<Source & { snapshot: string }> {
  const store = storeAt(folder, env);
  const [{ snapshot, commit }, dependencies] = await Promise.all([
    createStore(store, root),
    findDependencies(root, env),
  ]);
  appendFileSync(join(folder, 'info/exclude'), exclusionsOf(dependencies));
  return { store, commit, dependencies, snapshot };
}

/** Runs the check and the guard before the work, in a worktree: a check may write, and the user's tree is not its place. */
export function probeInWorktree(
  frozen: Frozen,
  source: Source,
  workshop: Workshop,
  checking: Parameters<typeof checkOptions>[2],
): Promise<Frozen> {
  return workshop.withBench(async (bench) => {
    const { root } = bench.worktree;
    await bench.worktree.checkOut(source, source.commit);
    const absent = ['.', ...frozen.fileItems].filter((item) => !existsSync(resolve(root, frozen.cwd, item)));
    if (absent.length > 0) {
      const names = absent[0] === '.' ? [frozen.cwd] : absent;
      throw new WaybillError(`a worktree would not hold ${listSome(names, 3)}`, {
        hint: 'It holds what git tracks or could add in this repository. List ignored files that workers must read in .worktreeinclude.',
      });
    }
    const probed = await probeContract(frozen, root, checkOptions(workshop, bench, checking));
    const slow = COMMAND_KEYS.find((key) => probed.skipped[key] && !frozen.skipped[key]);
    if (!slow) return probed;
    throw new WaybillError(`the ${slow} \`${frozen.contract[slow]}\` ran out of time before the work`, {
      code: 'blocked',
      hint: 'Give it longer with --check-timeout.',
    });
  });
}
