// A green command is evidence only if it could have been red. These spoil the merged work on purpose, to find out.
import { lstatSync, writeFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { mentionsItem, readsReport } from '../core/contract/shell.js';
import { stepsOf } from '../core/contract/steps.js';
import { seededRandom } from '../core/statistics/random.js';
import { listSome } from '../core/text.js';
import { unmatched } from '../core/verdict/baseline.js';
import { type CheckRun, passed } from '../core/verdict/evidence.js';
import type { Judgement } from '../core/verdict/judge.js';
import { runCheck } from '../evidence/check.js';
import { isAmongTests } from '../inspect/tools.js';
import { shownName } from '../system/file-names.js';
import { changesBetween } from '../system/tree-diff.js';
import { builtOutputs, causeOfBlindness } from './causes.js';
import { type Job, setUp } from './job.js';
import { checkAll, type MergedResult, optionsFor } from './merge.js';
import { undone, withChanges } from './tree/trees.js';

const SOURCE = /(?<!\.d)\.([cm]?[jt]sx?|py|go|rs|java|kt|scala|rb|php|cs|swift|c|cc|cpp|vue|svelte|ex)$/;
/** No language takes this for code. PHP needs its tag to try. */
const BROKEN = '<?php ) waybill broke this file to see whether the guard notices (\n<script> ) ( </script>\n';

/** The same result, or an unverified one if its guard has not tested the work. */
export async function unlessBlind(job: Job, merged: MergedResult): Promise<MergedResult> {
  const couldApply = merged.judgement.verdict === 'accepted' || merged.itemized;
  const reason = couldApply && (await blindGuard(job, merged));
  if (!reason) return merged;
  const judgement: Judgement = { ...merged.judgement, verdict: 'unverified', reason, problems: [] };
  return { ...merged, judgement, itemized: false };
}

/** Runs the guard with every changed source file broken, and says so if it stays green. */
async function blindGuard(job: Job, { tree, inspection }: MergedResult): Promise<string | null> {
  const { frozen, source } = job;
  const { guard, changed } = inspection;
  // A broken test would turn the guard red, though it ran against other code.
  const paths = changed.filter((path) => SOURCE.test(path) && !isAmongTests(path));
  if (!guard || paths.length === 0 || readsReport(guard.command)) return null;
  return job.pool.withLease(async (lease) => {
    await lease.worktree.checkOut(source, tree);
    const { root, env } = lease.worktree;
    const broken = paths.filter((path) => lstatSync(join(root, path), { throwIfNoEntry: false })?.isFile());
    for (const path of broken) writeFileSync(join(root, path), BROKEN);
    const options = optionsFor(job, lease);
    if (broken.length === 0 || !(await setUp(frozen, root, options))) return null;

    const runs: CheckRun[] = [];
    for (const step of stepsOf(guard.command))
      runs.push(await runCheck(step, { frozen, root, items: frozen.items, report: '', before: guard.tests }, options));
    // A linter sees the source, while the tests beside it may run a copied build that nothing builds again.
    const builds = /build|make|tsc(?!.*noEmit)/.test(`${frozen.contract.setup} ${guard.command}`);
    const suites = runs.filter(({ tests }) => tests);
    const witnesses = !builds && suites.length > 0 && builtOutputs(source.dependencies).length > 0 ? suites : runs;
    if (!witnesses.every((run) => isAsBefore(run, guard))) return null;
    const cause = causeOfBlindness(guard.command, broken, { frozen, dependencies: source.dependencies, root, env });
    return `the guard \`${guard.command}\` stays green with ${listSome(broken, 3)} broken, so it has not tested the work. Likely cause: ${cause}`;
  });
}

function isAsBefore(run: CheckRun, { oldFailures = [] }: CheckRun): boolean {
  const failed = run.tests?.failed;
  return passed(run) || (failed !== undefined && !failed.cutShort && unmatched(failed.names, oldFailures).length === 0);
}

/** Reverts one changed file of accepted work, drawn at random. Returns its path if the check does not notice. */
export async function unnoticedRevert(job: Job, { tree, inspection: { moves } }: MergedResult): Promise<string | null> {
  const { frozen, source } = job;
  const changes = await changesBetween(source.store, job.plan.snapshot, tree);
  // Half of a move, taken back, is no earlier state of anything.
  const moving = new Set([...moves].flat().map((name) => posix.join(frozen.cwd, name)));
  const standing = changes.filter(({ path }) => !moving.has(path));
  // A check need not notice what was done besides its items.
  const items = new Set(frozen.fileItems.map((item) => posix.join(frozen.cwd, item)));
  const ofItems = standing.filter(({ path }) => items.has(path));
  const [change] = seededRandom(job.id).sample(ofItems.length > 0 ? ofItems : standing, 1);
  if (!change) return null;
  return job.pool.withLease(async (lease) => {
    await lease.worktree.checkOut(source, await withChanges(source.store, tree, [undone(change)]));
    const { root } = lease.worktree;
    const options = optionsFor(job, lease);
    if (!(await setUp(frozen, root, options))) return null;
    // The file's own item is the likeliest to notice, and spares a pass over all the others.
    const own = frozen.items.filter((item) => posix.join(frozen.cwd, item) === change.path);
    const quick = own.length > 0 && mentionsItem(frozen.contract.check ?? '');
    if (quick && !passed(await checkAll(job, { root, moves, items: own }, options))) return null;
    return passed(await checkAll(job, { root, moves }, options)) ? shownName(change.path) : null;
  });
}
