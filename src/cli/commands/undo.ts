import type { Command } from 'commander';
import { dispatchNamed } from '../../ledger/find-dispatches.js';
import { Ledger } from '../../ledger/ledger.js';
import { waybillHome } from '../../system/home.js';
import { removeExpired } from '../../tree/retention.js';
import { undoDispatch } from '../../tree/undo.js';
import { formatUndoing } from '../../views/changes.js';
import { EXIT, examples, print, printJson, tellUser, withExitCode } from '../output.js';
import { stopSignal } from '../stop-signal.js';

interface UndoFlags {
  json?: boolean;
}

export function define(command: Command): void {
  command
    .argument('<id>', "a dispatch, the start of its id, or a turn's id from the screen")
    .option('--json', 'print JSON')
    .addHelpText('after', examples('waybill undo d4k2'))
    .action(withExitCode(undoAction));
}

async function undoAction(named: string, { json }: UndoFlags): Promise<number> {
  const ledger = new Ledger(waybillHome());
  // What a controller's turn lost is recorded under an id that is no dispatch's.
  const isTurn = /^t\w+$/.test(named);
  const id = isTurn ? named : dispatchNamed(ledger, named).id;
  removeExpired(ledger);
  const undoing = await undoDispatch({ ledger, env: process.env, tellUser }, id, stopSignal());
  if (json) printJson({ id, ...undoing });
  else print(formatUndoing(id, undoing));
  if (undoing.undone) return EXIT.done;
  return undoing.blocked ? EXIT.blocked : EXIT.no;
}
