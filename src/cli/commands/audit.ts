import { type Command, Option } from 'commander';
import { auditCsv } from '../../audit/describe.js';
import { type AuditResult, auditResult } from '../../audit/result.js';
import { WaybillError } from '../../core/errors.js';
import { count } from '../../core/text.js';
import { listAudits } from '../../ledger/audits.js';
import { Ledger } from '../../ledger/ledger.js';
import { loadPrices } from '../../ledger/prices/prices.js';
import { auditDocument, projectDocument } from '../../library/audit.js';
import { waybillHome } from '../../system/home.js';
import { formatAudit, formatProjection } from '../../views/audit.js';
import { stageProgress } from '../asking.js';
import { wholeNumber } from '../flags.js';
import { EXIT, examples, print, printJson, warn, withExitCode } from '../output.js';
import { stopSignal } from '../stop-signal.js';

interface AuditFlags {
  screen?: string;
  judge?: string;
  sample?: number;
  seed?: string;
  fresh?: boolean;
  dryRun?: boolean;
  show?: string;
  policy?: string;
  json?: boolean;
  csv?: boolean;
}

export function define(command: Command): void {
  command
    .argument('[file]', 'an audit file')
    .option('--screen <worker>', "in place of the file's screen")
    .option('--judge <worker>', "in place of the file's judge")
    .option('--sample <n>', 'how many unflagged items the judge also gets', wholeNumber(0))
    .option('--seed <seed>', 'draw another sample')
    .option('--fresh', 'start anew, and do not resume an unfinished run')
    .addOption(new Option('--dry-run', 'show the items and the projected cost, and call no worker').conflicts('csv'))
    .addOption(
      new Option('--show <id>', 'print a stored audit, and call no worker').conflicts([
        'screen',
        'judge',
        'sample',
        'seed',
        'fresh',
        'dryRun',
      ]),
    )
    .option('--policy <file>', 'the policy that defines the workers')
    .option('--json', 'print JSON')
    .addOption(new Option('--csv', 'print a row for every item').conflicts('json'))
    .addHelpText(
      'after',
      examples(
        'waybill audit billing.yaml --dry-run',
        'waybill audit billing.yaml',
        'waybill audit billing.yaml --sample 150 --csv > result.csv',
      ),
    )
    .action(withExitCode(auditAction));
}

async function auditAction(file: string | undefined, flags: AuditFlags): Promise<number> {
  if ((file === undefined) === (flags.show === undefined)) {
    throw new WaybillError('name an audit file or `--show ID`, and not both', {
      hint: 'For example: waybill audit billing.yaml',
    });
  }
  if (file !== undefined && flags.dryRun) return dryRun(file, flags);
  const result = file === undefined ? stored(flags.show ?? '') : await run(file, flags);
  if (flags.json) printJson(result);
  else print(flags.csv ? auditCsv(result) : formatAudit(result));
  if (flags.csv) for (const gap of result.gaps) warn(gap);
  const { findings, unsure, unresolved } = result.counts;
  if (!result.finished) return EXIT.blocked;
  return findings + unsure + unresolved > 0 ? EXIT.no : EXIT.done;
}

async function dryRun(file: string, { screen, judge, sample, seed, policy, json }: AuditFlags): Promise<number> {
  const overrides = { screen, judge, sample, seed };
  const projection = await projectDocument({ file }, { author: 'person', policy, onNotice: warn }, { overrides });
  if (json) printJson(projection);
  else print(formatProjection(projection));
  return EXIT.done;
}

function run(file: string, { screen, judge, sample, seed, fresh, policy }: AuditFlags): Promise<AuditResult> {
  const progress = stageProgress();
  const signal = stopSignal('What was answered is kept. Run the same command to go on.');
  return auditDocument(
    { file },
    { author: 'person', policy, signal, onNotice: warn, onProgress: progress.update },
    {
      overrides: { screen, judge, sample, seed },
      fresh,
      onStart({ id, resumed }, plan) {
        const who = `screened by ${plan.screen.name}, judged by ${plan.judge.name}`;
        warn(`${resumed ? 'Resuming' : 'Starting'} audit ${id}: ${count(plan.items.length, 'item')}, ${who}.`);
      },
    },
  ).finally(progress.stop);
}

function stored(id: string): AuditResult {
  const ledger = new Ledger(waybillHome());
  const result = auditResult({ ledger, prices: loadPrices(ledger.home) }, id);
  if (result) return result;
  const latest = listAudits(ledger, 5).map((audit) => audit.id);
  throw new WaybillError(`no audit has the id \`${id}\``, {
    hint: latest.length > 0 ? `The latest are ${latest.join(', ')}.` : 'None is stored yet.',
  });
}
