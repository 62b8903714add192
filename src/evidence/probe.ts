import { leavesItemUnquoted, readsReport } from '../core/contract/shell.js';
import { WaybillError } from '../core/errors.js';
import { clip } from '../core/text.js';
import type { CheckRun, CommandKey } from '../core/verdict/evidence.js';
import { type CheckOptions, OUT_OF_TIME, runCheck } from './check.js';
import { type Frozen, skipAll } from './freeze.js';
import { runGuard } from './guard.js';

export const TOO_SLOW =
  "it needs more time than the policy's checks.timeoutSeconds or the host allows; hand long work to `waybill run`";

/** Runs the check and the guard before the work, in the tree at `root`. A fault is thrown as `bad-input`. */
export async function probeContract(listed: Frozen, root: string, options: CheckOptions): Promise<Frozen> {
  const frozen = await probeCheck(listed, root, options);
  return withGuardBefore(frozen, await probe(frozen, 'guard', root, options));
}

export function withGuardBefore(frozen: Frozen, guard: CheckRun | null): Frozen {
  if (guard?.error) return { ...frozen, skipped: { ...frozen.skipped, guard: TOO_SLOW } };
  // A guard that reads the answer is red for want of one, and that excuses nothing later.
  const guardWasRed = Boolean(guard?.failures.length) && !readsReport(guard?.command);
  return { ...frozen, guardWasRed, ...(guard?.tests && { tests: { ...frozen.tests, guard: guard.tests } }) };
}

/** A check earns trust by failing before the work. Items that pass are left out as done. */
export async function probeCheck(frozen: Frozen, root: string, options: CheckOptions): Promise<Frozen> {
  const spaced = frozen.items.find((item) => /\s/.test(item));
  if (spaced && !frozen.skipped.check && leavesItemUnquoted(frozen.contract.check ?? '')) {
    throw new WaybillError(`the check would split the item \`${spaced}\` at its space`, {
      hint: 'Write "$ITEM", in double quotes.',
    });
  }
  const check = await probe(frozen, 'check', root, options);
  if (check?.error) return skipAll(frozen, TOO_SLOW);
  if (check?.failures.length === 0) {
    throw new WaybillError(
      `the check \`${check.command}\` passes before the work, so it can't show that the work was done`,
      {
        hint: check.missingFile
          ? `It printed "${clip(check.missingFile, 200)}". Correct that path.`
          : 'Move it to `guard`, and give a `check` that fails now. If the work is done already, there is nothing to send.',
      },
    );
  }
  const failing = new Set(check?.failures.map(({ item }) => item));
  const isDone = (item: string): boolean => check?.perItem === true && !failing.has(item);
  return {
    ...frozen,
    items: frozen.items.filter((item) => !isDone(item)),
    alreadyDone: frozen.items.filter(isDone),
    ...(check?.tests && { tests: { check: check.tests } }),
  };
}

/** Null for a command that is absent or may not run. One that can't run is thrown. */
export async function probe(
  frozen: Frozen,
  key: CommandKey,
  root: string,
  options: CheckOptions,
): Promise<CheckRun | null> {
  const command = frozen.contract[key];
  if (!command || frozen.skipped[key]) return null;
  const run = await (key === 'guard' ? runGuard : runCheck)(
    command,
    { frozen, root, items: frozen.items, report: '', isProbe: true },
    options,
  );
  if (run.error === null || run.error === OUT_OF_TIME) return run;
  throw new WaybillError(`the ${key} \`${command}\` can't run: ${run.error}`, {
    // With no exit code of its own, the command is not at fault: the sandbox failed, or the run was stopped.
    code: run.failures.length > 0 ? 'bad-input' : 'blocked',
    hint: run.failures.length > 0 ? 'Correct the command, and name only programs that are installed.' : undefined,
  });
}
