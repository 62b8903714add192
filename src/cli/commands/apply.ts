import type { Command } from 'commander';
import { listSome, oneLine } from '../../core/text.js';
import { Ledger } from '../../ledger/ledger.js';
import { applyKept } from '../../run/apply.js';
import { resultOf } from '../../run/digest.js';
import { waybillHome } from '../../system/home.js';
import { removeExpired } from '../../tree/retention.js';
import { formatApplied } from '../../views/changes.js';
import { wholeNumber } from '../flags.js';
import { EXIT, examples, print, printJson, tellUser, warn, withExitCode } from '../output.js';
import { stopSignal } from '../stop-signal.js';

interface ApplyFlags {
  attempt?: number;
  json?: boolean;
}

export function define(command: Command): void {
  command
    .argument('<id>', 'a dispatch, or the start of its id')
    .option('--attempt <n>', "one attempt's patch, counted as `waybill log ID` shows them", wholeNumber(1))
    .option('--json', 'print JSON')
    .addHelpText('after', examples('waybill apply d4k2', 'waybill apply d4k2 --attempt 2'))
    .action(withExitCode(applyAction));
}

async function applyAction(id: string, { attempt, json }: ApplyFlags): Promise<number> {
  const ledger = new Ledger(waybillHome());
  removeExpired(ledger);
  const context = { ledger, env: process.env, tellUser };
  const applied = await applyKept(context, id, { attempt, signal: stopSignal() });
  const { dispatchId, ...application } = applied;
  const { verdict, violations, conflict, blocked } = application;
  if (json) printJson({ ...resultOf({ ledger }, dispatchId), application });
  else print(formatApplied(applied, attempt));
  if (conflict) return blocked ? EXIT.blocked : EXIT.no;
  if (verdict !== 'accepted')
    warn(`Its verdict is ${verdict ?? 'unknown'}, so check it yourself: waybill log ${dispatchId}`);
  if (violations.length > 0) warn(`It changes what its contract forbade: ${oneLine(listSome(violations, 5))}`);
  return EXIT.done;
}
