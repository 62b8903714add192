import { leavesItemUnquoted, readsReport } from '../core/contract/shell.js';
import { WaybillError } from '../core/errors.js';
import { clip } from '../core/text.js';
import type { CheckRun } from '../core/verdict/evidence.js';
import { type CheckOptions, OUT_OF_TIME, runCheck } from './check.js';
import { type CommandKey, type Frozen, skipAll } from './freeze.js';

/**
 * Runs the check and the guard before the work, in the tree at `root`. A check earns trust by failing here.
 * Items that pass are left out as done. A fault is thrown as `bad-input`.
 */
export async function probeContract(frozen: Frozen, root: string, options: CheckOptions): Promise<Frozen> {
  const subject = { frozen, root, items: frozen.items, report: '' };
  const probe = async (key: CommandKey): Promise<CheckRun | null> => {
    const command = frozen.contract[key];
    if (!command || frozen.skipped[key]) return null;
    const run = await runCheck(command, subject, options);
    if (run.error === null || run.error === OUT_OF_TIME) return run;
    throw new WaybillError(`the ${key} \`${command}\` can't run: ${run.error}`, {
      // With no exit code of its own, the command is not at fault: the sandbox failed, or the run was stopped.
      code: run.failures.length > 0 ? 'bad-input' : 'blocked',
      hint: run.failures.length > 0 ? 'Correct the command, and name only programs that are installed.' : undefined,
    });
  };
  const tooSlow = "it needs more than the policy's checks.timeoutSeconds; hand long work to `waybill run`";

  const spaced = frozen.items.find((item) => /\s/.test(item));
  if (spaced && !frozen.skipped.check && leavesItemUnquoted(frozen.contract.check ?? '')) {
    throw new WaybillError(`the check would split the item \`${spaced}\` at its space`, {
      hint: 'Write "$ITEM", in double quotes.',
    });
  }
  const check = await probe('check');
  if (check?.error) return skipAll(frozen, tooSlow);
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
  const probed = {
    ...frozen,
    items: frozen.items.filter((item) => !isDone(item)),
    alreadyDone: frozen.items.filter(isDone),
  };

  const guard = await probe('guard');
  if (guard?.error) return { ...probed, skipped: { ...probed.skipped, guard: tooSlow } };
  // A guard that reads the answer is red for want of one, and that excuses nothing later.
  return { ...probed, guardWasRed: Boolean(guard?.failures.length) && !readsReport(guard?.command) };
}
