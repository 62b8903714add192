import { type Command, Option } from 'commander';
import { WaybillError } from '../../core/errors.js';
import { CLASSES, DISPATCH_VERDICTS } from '../../core/vocabulary.js';
import { type ScopeOptions, scopeOf } from '../../insight/scope.js';
import { countDispatches, dispatchNamed } from '../../ledger/find-dispatches.js';
import { type Log, withLog } from '../../library/log.js';
import { formatDispatch, formatDispatchList } from '../../views/dispatch.js';
import { wholeNumber, withScopeOptions } from '../flags.js';
import { examples, print, printJson } from '../output.js';

const SHOWN = 20;

interface LogFlags extends ScopeOptions {
  waiting?: boolean;
  verdict?: string;
  class?: string;
  search?: string;
  limit?: number;
  report?: boolean;
  json?: boolean;
}

export function define(command: Command): void {
  withScopeOptions(command)
    .argument('[id]', 'a dispatch, or the start of its id')
    .option('--waiting', 'only those that wait for a person')
    .addOption(new Option('--verdict <verdict>', 'only those with this verdict').choices(DISPATCH_VERDICTS))
    .addOption(new Option('--class <class>', 'only those of this class').choices(CLASSES))
    .option('--search <text>', 'only those whose role, description or prompt holds it')
    .option('-n, --limit <count>', 'how many (default: 20, or all with --json)', wholeNumber(1))
    .addOption(new Option('--report', "with an id: only the worker's last answer, whole").conflicts('json'))
    .option('--json', 'print JSON')
    .addHelpText('after', examples('waybill log --project . --since 7d', 'waybill log --waiting', 'waybill log d4k2'))
    .action((id: string | undefined, flags: LogFlags) =>
      withLog({}, (log) => (id === undefined ? list(log, flags) : show(log, id, flags))),
    );
}

function show({ ledger, inFull }: Log, id: string, flags: LogFlags): void {
  const dispatch = inFull(dispatchNamed(ledger, id));
  if (flags.json) printJson(dispatch);
  else if (flags.report) print(dispatch.attempts.findLast(({ report }) => report)?.report ?? 'No answer was recorded.');
  else print(formatDispatch(dispatch));
}

function list(log: Log, flags: LogFlags): void {
  const { ledger } = log;
  if (flags.report)
    throw new WaybillError('`--report` needs a dispatch', { hint: 'For example: waybill log d4k2 --report' });
  const scope = scopeOf(flags);
  const filter = { ...flags, ...scope, host: scope.host };
  const listed = log.list({ ...filter, limit: flags.limit ?? (flags.json ? undefined : SHOWN) });
  if (flags.json) printJson(listed);
  else if (listed.length > 0) print(formatDispatchList(listed, countDispatches(ledger, filter)));
  else if (flags.waiting) print('Nothing waits for a person.');
  else if (countDispatches(ledger) > 0) print('No dispatch matches.');
  else
    print(
      "No dispatches yet. `waybill report` reads past ones from your agents' logs,\nand `waybill init` records new ones.",
    );
}
