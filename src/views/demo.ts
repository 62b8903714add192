import { readReport } from '../core/report/report.js';
import { count, listSome } from '../core/text.js';
import type { DispatchDetail } from '../dispatch/describe.js';
import type { Demo } from '../run/demo.js';
import { digestOf } from '../run/digest.js';
import { formatDispatchList } from './dispatch.js';
import { paragraphs } from './prose.js';

type Attempt = DispatchDetail['attempts'][number];

/** The story of the demo's dispatch. Every figure in it is read from the ledger. */
export function formatDemo({ contractText, result, detail }: Demo): string {
  if (result.verdict !== 'accepted' || !result.run) return digestOf(result);
  const { changedFiles, counts } = result.run;
  const [ledgerRow] = formatDispatchList([result], 1).split('\n\n');
  return paragraphs(
    `Waybill demo: rename a function in ${count(counts.items, 'file')}, and take no worker's word for it.\nThe two workers are scripts, not models. The gate, checks and ledger are real.`,
    contractText.trimEnd().replace(/^/gm, '    '),
    `This contract's check fails now, so it can prove the work: start cheap.`,
    detail.attempts.map((attempt, index) => tell(attempt, index, counts.items)).join('\n'),
    `Only now are the project's ${count(changedFiles, 'file')} changed. The ledger keeps every try:\n${ledgerRow}`,
    'Next: `waybill report` prices your own subagents. `waybill init` gates them.',
  );
}

function tell({ worker, reason, items, report, evidence, verdict }: Attempt, index: number, total: number): string {
  const given = items?.length ?? total;
  const { rows, strangers } = readReport(report ?? '', items ?? []);
  const claimed = items ? [...rows.values()].filter(({ status }) => status === 'done').length : strangers.length;
  const opening = {
    first: `${worker} gets ${given} files`,
    escalation: `One rung up: ${worker} gets only those ${given}`,
  }[reason as string];
  return [
    `${index + 1}. ${opening ?? `Sent back once: ${worker} gets those ${given} with the evidence`}, and reports ${claimed} done.`,
    `   ${verdict?.toUpperCase()}: ${whatWasFound(evidence, total)}.`,
  ].join('\n');
}

function whatWasFound(evidence: Attempt['evidence'], total: number): string {
  const { failing = [], weakened = [] } = evidence ?? {};
  const removed = weakened.find(({ kind }) => kind === 'test-removed');
  if (removed) return `the checks pass, but it deleted a test from ${removed.path}`;
  if (failing.length > 0) return `Waybill's own check fails on ${failing.length}: ${listSome(failing, 1)}`;
  return `Waybill's own check passes on all ${total}, and so does the guard`;
}
