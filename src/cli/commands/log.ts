import { type Command, Option } from 'commander';
import { WaybillError } from '../../core/errors.js';
import { count } from '../../core/text.js';
import { CLASSES, DISPATCH_VERDICTS } from '../../core/vocabulary.js';
import { GROUP_NAMES } from '../../insight/dispatch-groups.js';
import { type DispatchQuery, filterOf } from '../../insight/dispatch-query.js';
import { type ScopeOptions, scopeOf } from '../../insight/scope.js';
import { waysForward } from '../../insight/ways-forward.js';
import { countDispatches, dispatchNamed, STATES } from '../../ledger/find-dispatches.js';
import { type Log, withLog } from '../../library/log.js';
import { formatDispatch, formatDispatchList } from '../../views/dispatch.js';
import { wholeNumber, withScopeOptions } from '../flags.js';
import { examples, print, printJson } from '../output.js';

const SHOWN = 20;

interface LogFlags extends ScopeOptions, DispatchQuery {
  waiting?: boolean;
  limit?: number;
  report?: boolean;
  json?: boolean;
}

export function define(command: Command): void {
  withScopeOptions(command)
    .argument('[id]', 'a dispatch, or the start of its id')
    .option('--waiting', 'only those that wait for a person')
    .option('--state <state>', `only those listed as: ${STATES.map((state) => state.replace(' ', '-')).join(', ')}`)
    .addOption(new Option('--verdict <verdict>', 'only those with this verdict').choices(DISPATCH_VERDICTS))
    .addOption(new Option('--class <class>', 'only those of this class').choices(CLASSES))
    .option('--model <model>', 'only those that ran on it in any attempt: a name, or a part such as opus')
    .option('--began-on <model>', 'only those whose first attempt ran on it')
    .option('--role <role>', 'only those of this role, such as Explore')
    .option('--rule <rule>', 'only those that this rule decided')
    .option('--only <group>', `only those behind a figure of the report: ${GROUP_NAMES.join(', ')}`)
    .option('--conversation <id>', "only those of one conversation, by the host's id")
    .option('--part-of <id>', 'only those of one audit or consultation')
    .option('--search <words>', 'only those whose role, description or prompt holds every word, in any order')
    .option('-n, --limit <count>', 'how many (default: 20, or all with --json)', wholeNumber(1))
    .addOption(new Option('--report', "with an id: only the worker's last answer, whole").conflicts('json'))
    .option('--json', 'print JSON')
    .addHelpText(
      'after',
      examples(
        'waybill log --project . --since 7d',
        'waybill log --model opus --role Explore',
        'waybill log --waiting',
        'waybill log d4k2',
      ),
    )
    .action((id: string | undefined, flags: LogFlags) =>
      withLog({}, (log) => (id === undefined ? list(log, flags) : show(log, id, flags))),
    );
}

function show({ ledger, inFull }: Log, id: string, flags: LogFlags): void {
  const dispatch = inFull(dispatchNamed(ledger, id));
  if (flags.json) printJson(dispatch);
  else if (flags.report) print(dispatch.attempts.findLast(({ report }) => report)?.report ?? 'No answer was recorded.');
  else print(formatDispatch(dispatch, waysForward(ledger, dispatch)));
}

function list(log: Log, flags: LogFlags): void {
  const { ledger, prices } = log;
  if (flags.report)
    throw new WaybillError('`--report` needs a dispatch', { hint: 'For example: waybill log d4k2 --report' });
  const scope = scopeOf(flags);
  const filter = { ...filterOf(ledger, prices, scope, flags), waiting: flags.waiting };
  const listed = log.list({ ...filter, limit: flags.limit ?? (flags.json ? undefined : SHOWN) });
  if (flags.json) {
    printJson(listed);
    return;
  }
  if (listed.length > 0) print(formatDispatchList(listed, countDispatches(ledger, filter)));
  else if (flags.waiting) print('Nothing waits for a person.');
  else if (countDispatches(ledger) > 0) print('No dispatch matches.');
  else
    print(
      "No dispatches yet. `waybill report` reads past ones from your agents' logs,\nand `waybill init` records new ones.",
    );
  const unapplied = countDispatches(ledger, { ...scope, state: 'not applied' });
  if (unapplied > listed.filter((dispatch) => dispatch.unapplied).length)
    print(`The work of ${count(unapplied, 'run')} is not applied: \`waybill log --state not-applied\``);
}
