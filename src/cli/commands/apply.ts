import { type Command, Option } from 'commander';
import { listSome, oneLine } from '../../core/text.js';
import { Ledger } from '../../ledger/ledger.js';
import { applyKept } from '../../run/apply.js';
import { resultOf } from '../../run/digest.js';
import { branchKept } from '../../run/review/branch.js';
import { waybillHome } from '../../system/home.js';
import { removeExpired } from '../../tree/retention.js';
import { formatApplied, formatBranched } from '../../views/changes.js';
import { wholeNumber } from '../flags.js';
import { EXIT, examples, print, printJson, tellUser, warn, withExitCode } from '../output.js';
import { stopSignal } from '../stop-signal.js';

interface ApplyFlags {
  attempt?: number;
  skipConflicts?: boolean;
  branch?: string;
  json?: boolean;
}

export function define(command: Command): void {
  command
    .argument('<id>', 'a dispatch, or the start of its id')
    .argument('[paths...]', "only these files, folders or globs; '!PATH' leaves one out")
    .option('--attempt <n>', "one attempt's patch, counted as `waybill log ID` shows them", wholeNumber(1))
    .option('--skip-conflicts', 'leave the files that collide with your edits, and apply the others')
    .addOption(
      new Option('--branch <name>', 'commit to a new branch, and leave the working tree alone').conflicts(
        'skipConflicts',
      ),
    )
    .option('--json', 'print JSON')
    .addHelpText(
      'after',
      examples(
        'waybill apply d4k2',
        'waybill apply d4k2 src/cart',
        'waybill apply d4k2 --branch rename',
        'waybill apply d4k2 --attempt 2',
      ),
    )
    .action(withExitCode(applyAction));
}

async function applyAction(id: string, paths: string[], flags: ApplyFlags): Promise<number> {
  const { attempt, skipConflicts, branch, json } = flags;
  const ledger = new Ledger(waybillHome());
  removeExpired(ledger);
  const context = { ledger, env: process.env, tellUser };
  const request = { attempt, paths, cwd: process.cwd(), signal: stopSignal() };
  const done =
    branch === undefined
      ? await applyKept(context, id, { ...request, skipConflicts })
      : await branchKept(context, id, { ...request, branch });
  const { dispatchId, ...application } = done;
  const { verdict, violations, conflict, blocked } = application;
  if (json) printJson({ ...resultOf({ ledger }, dispatchId), application });
  else print('branch' in done ? formatBranched(done) : formatApplied(done, attempt, paths));
  if (conflict) return blocked ? EXIT.blocked : EXIT.no;
  if (verdict !== 'accepted')
    warn(`Its verdict is ${verdict ?? 'unknown'}, so check it yourself: waybill log ${dispatchId}`);
  if (violations.length > 0) warn(`It changes what its contract forbade: ${oneLine(listSome(violations, 5))}`);
  return EXIT.done;
}
