import type { Command } from 'commander';
import { count, listSome } from '../../core/text.js';
import { scopeOf } from '../../insight/scope.js';
import { Ledger } from '../../ledger/ledger.js';
import { countPrunable, type Pruned, prune } from '../../ledger/prune.js';
import { sweepKilledWork } from '../../run/state.js';
import { waybillHome } from '../../system/home.js';
import { removeExpired } from '../../tree/retention.js';
import { confirm } from '../confirm.js';
import { EXIT, examples, print, printJson, withExitCode } from '../output.js';

interface PruneFlags {
  until: string;
  yes?: boolean;
  json?: boolean;
}

export function define(command: Command): void {
  command
    .requiredOption('--until <time>', 'to the end of this day, or to this time: 2026-09-21, 90d')
    .option('-y, --yes', "don't ask")
    .option('--json', 'print JSON')
    .addHelpText('after', examples('waybill prune --until 90d'))
    .action(withExitCode(pruneAction));
}

async function pruneAction({ until, yes, json }: PruneFlags): Promise<number> {
  const before = scopeOf({ until }).until as number;
  const ledger = new Ledger(waybillHome());
  await sweepKilledWork(ledger);
  if (!yes && !(await confirm(`Erase ${describePruned(countPrunable(ledger, before))}?`))) return EXIT.no;
  const pruned = prune(ledger, before);
  removeExpired(ledger);
  if (json) printJson(pruned);
  else print(`Erased ${describePruned(pruned)}.`);
  return EXIT.done;
}

function describePruned({ dispatches, audits, decisions, labelChecks, unapplied }: Pruned): string {
  const whole = `${count(audits, 'audit')}, ${count(decisions, 'decision')} and ${count(labelChecks, 'label check')}`;
  const lost = unapplied.length > 0 ? ` (work never applied: ${listSome(unapplied, 5)})` : '';
  return `the text and patches of ${count(dispatches, 'dispatch', 'dispatches')}${lost}, with ${whole}`;
}
