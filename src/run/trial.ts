// Tries a contract's commands in a worktree before any worker is paid: a check may write, and the user's tree is not its place.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { WaybillError } from '../core/errors.js';
import { clipMiddle, count, listSome } from '../core/text.js';
import { whyNoBaseline } from '../core/verdict/baseline.js';
import { type CheckRun, COMMAND_KEYS } from '../core/verdict/evidence.js';
import { OUT_OF_TIME } from '../evidence/check.js';
import type { Frozen } from '../evidence/freeze.js';
import { probe, probeCheck, withGuardBefore } from '../evidence/probe.js';
import { isInside, realPath } from '../system/project.js';
import { causesOfRed, type Scene, withheldVariables } from './causes.js';
import { checkOptions } from './job.js';
import type { WorktreePool } from './tree/pool.js';
import type { Source } from './tree/worktree.js';

const OUTPUT_SHOWN = 2500;

export interface Trial {
  frozen: Frozen;
  notices: string[];
}

/** Throws `bad-input` where no work could be accepted, with the command's output and the likely cause. */
export function tryInWorktree(
  listed: Frozen,
  source: Source,
  pool: WorktreePool,
  checking: Parameters<typeof checkOptions>[1],
): Promise<Trial> {
  return pool.withLease(async (lease) => {
    await lease.worktree.checkOut(source, source.commit);
    const { root } = lease.worktree;
    const options = checkOptions(lease, checking);
    const scene = { frozen: listed, dependencies: source.dependencies, root, env: options.env };
    refuseUnreachable(listed, root);
    const setup = await probe(listed, 'setup', root, options);
    if (setup?.error === OUT_OF_TIME) throw tooSlow('setup', setup.command);
    if (setup?.failures.length)
      throw await redBeforeTheWork(`the setup \`${setup.command}\` fails in a worktree`, setup, scene);

    const checked = await probeCheck(listed, root, options);
    const guard = await probe(checked, 'guard', root, options);
    const frozen = withGuardBefore(checked, guard);
    const slow = COMMAND_KEYS.find((key) => frozen.skipped[key] && !listed.skipped[key] && key !== 'setup');
    if (slow) throw tooSlow(slow, frozen.contract[slow]);
    // Such a guard says that the work is to turn it green.
    const isTheTask = guard?.command === frozen.contract.check;
    const baseline = guard && frozen.guardWasRed && !isTheTask ? [await acceptBaseline(guard, scene)] : [];
    const withheld = await withheldVariables(scene, guard);
    return { frozen, notices: [...baseline, ...withheld] };
  });
}

function refuseUnreachable({ cwd, fileItems, root: project }: Frozen, root: string): void {
  const absent = ['.', ...fileItems].filter((item) => !existsSync(resolve(root, cwd, item)));
  if (absent.length > 0) {
    throw new WaybillError(`a worktree would not hold ${listSome(absent[0] === '.' ? [cwd] : absent, 3)}`, {
      hint: 'It holds what git tracks or could add in this repository. List ignored files that workers must read in .worktreeinclude.',
    });
  }
  const outside = fileItems.find((item) => !isInside(root, resolve(root, cwd), item));
  if (outside === undefined) return;
  throw new WaybillError(
    `the item \`${outside}\` leads out of the project, to ${realPath(resolve(project, cwd, outside))}`,
    {
      hint: 'No worktree holds a private copy of that. Take it out of `items`.',
    },
  );
}

/** The notice for a red guard that can still judge the work. Any other is thrown. */
async function acceptBaseline(guard: CheckRun, scene: Scene): Promise<string> {
  const red = `the guard \`${guard.command}\` is red before the work, in a worktree`;
  const unusable = whyNoBaseline(guard.tests);
  if (unusable) throw await redBeforeTheWork(`${red}, and ${unusable}`, guard, scene);
  // Tests that fail only for what the worktree lacks would be excused, whatever the work did to them.
  if ((await causesOfRed(guard, scene)).seen.length > 0) throw await redBeforeTheWork(red, guard, scene);
  const { names = [] } = guard.tests?.failed ?? {};
  return `${red}, with ${count(names.length, 'failure')}: ${listSome(names, 3)}. The work must add no failure, and run no fewer tests`;
}

async function redBeforeTheWork(what: string, run: CheckRun, scene: Scene): Promise<WaybillError> {
  const { seen, guessed } = await causesOfRed(run, scene);
  const output = clipMiddle(run.failures[0]?.output ?? '', OUTPUT_SHOWN);
  const shown = output ? `It printed:\n${output.replace(/^/gm, '  | ')}` : 'It printed nothing.';
  return new WaybillError(`${what}. No worker was started. ${shown}`, {
    hint: (seen.length > 0 ? seen : guessed).join('\n  '),
  });
}

function tooSlow(key: string, command = ''): WaybillError {
  return new WaybillError(`the ${key} \`${command}\` ran out of time before the work`, {
    code: 'blocked',
    hint: 'Give it longer with --check-timeout.',
  });
}
