import { auditCsv } from '../../audit/describe.js';
import { loadAudit } from '../../audit/load.js';
import { type AuditResult, auditResult } from '../../audit/result.js';
import { runAudit } from '../../audit/run.js';
import { WaybillError } from '../../core/errors.js';
import { count } from '../../core/text.js';
import { listAudits } from '../../ledger/audits.js';
import { Ledger } from '../../ledger/ledger.js';
import { loadPrices } from '../../ledger/prices/prices.js';
import { waybillHome } from '../../system/home.js';
import { openAsker, policyInForce, stageProgress } from '../asking.js';
import type { AuditFlags } from '../commands/audit.js';
import { EXIT, print, printJson, warn } from '../output.js';
import { formatAudit } from '../views/audit.js';

export async function auditAction(file: string | undefined, flags: AuditFlags): Promise<number> {
  if ((file === undefined) === (flags.show === undefined)) {
    throw new WaybillError('name an audit file or `--show ID`, and not both', {
      hint: 'For example: waybill audit billing.yaml',
    });
  }
  const result = file === undefined ? stored(flags.show ?? '') : await run(file, flags);
  if (flags.json) printJson(result);
  else print(flags.csv ? auditCsv(result) : formatAudit(result));
  if (flags.csv) for (const gap of result.gaps) warn(gap);
  const { findings, unsure, unresolved } = result.counts;
  if (!result.finished) return EXIT.blocked;
  return findings + unsure + unresolved > 0 ? EXIT.no : EXIT.done;
}

async function run(file: string, { screen, judge, sample, seed, fresh, policy }: AuditFlags): Promise<AuditResult> {
  const inForce = await policyInForce({ policy });
  const plan = await loadAudit(file, {
    inForce,
    env: process.env,
    cwd: process.cwd(),
    overrides: { screen, judge, sample, seed },
  });
  const progress = stageProgress();
  try {
    return await runAudit(openAsker(inForce, 'What was answered is kept. Run the same command to go on.'), plan, {
      fresh,
      onStart: ({ id, resumed }) =>
        warn(
          `${resumed ? 'Resuming' : 'Starting'} audit ${id}: ${count(plan.items.length, 'item')}, screened by ${plan.screen.name}, judged by ${plan.judge.name}.`,
        ),
      onProgress: progress.update,
    });
  } finally {
    progress.stop();
  }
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
