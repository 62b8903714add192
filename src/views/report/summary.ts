import { count, number } from '../../core/text.js';
import { compact } from '../../insight/report/figures-text.js';
import type { Report } from '../../insight/report/report.js';
import { sum } from '../../insight/report/sums.js';
import type { Section } from '../document.js';
import { billInBrief } from './bill.js';
import { quotaInBrief } from './quota.js';
import { dispatchCount, headline, modelTable, roleTable, usageTable, verdictsText } from './shared.js';

const [MOST_FINDINGS, MOST_MODELS, MOST_ROLES] = [3, 5, 4];

function listed(label: string, parts: (string | false)[]): string[] {
  const present = parts.filter(Boolean);
  return present.length > 0 ? [`${label}: ${present.join(', ')}.`] : [];
}

function inBrief(report: Report): string[] {
  const { routing, outcomes, routes, controller, unknown } = report;
  const some = (amount: number, what: string): string | false => amount > 0 && `${number(amount)} ${what}`;
  const total = (rows: { count: number; observed?: boolean }[], observed = false): number =>
    sum(rows, (row) => (Boolean(row.observed) === observed ? row.count : 0));
  const { main, worker } = controller.baseContext;
  const unpriced = sum(unknown.unpriced, ({ tokens }) => tokens);
  const lastTurns = unknown.lastTurns.tokens > 0 ? ` (at least ${compact(unknown.lastTurns.tokens)} tokens)` : '';
  const escalations = outcomes.escalations
    ? count(outcomes.escalations.count, 'escalation')
    : 'escalations not recorded';
  return [
    ...billInBrief(report.bill),
    ...listed('Routing', [
      some(routing.inherited.count, 'inherited a model'),
      some(total(routing.rerouted), 'rerouted'),
      some(total(routing.notHonoured), 'not honoured'),
      some(routing.ungated.count, 'ungated'),
      some(routes.offsite.count, 'offsite'),
    ]),
    ...listed('Observed only', [
      some(total(routing.rerouted, true), 'would be rerouted'),
      some(total(routing.denied, true), 'would be denied'),
    ]),
    ...listed(
      'Outcomes',
      report.dispatches.total > 0
        ? [verdictsText(report), some(outcomes.waiting, 'waiting for a person'), escalations]
        : [],
    ),
    ...listed('Controller', [
      controller.turns > 0 && count(controller.turns, 'turn'),
      main !== null && `base context ${compact(main)} tokens${worker === null ? '' : ` (worker ${compact(worker)})`}`,
    ]),
    ...listed('Plan quota', quotaInBrief(report)),
    ...listed('Not known', [
      unknown.noWorkerLog > 0 && `the cost of ${dispatchCount(unknown.noWorkerLog)}${lastTurns}`,
      unknown.partialWorkers > 0 && `the last turn of ${count(unknown.partialWorkers, 'worker')}`,
      unpriced > 0 && `the price of ${compact(unpriced)} tokens`,
      unknown.partialResponses > 0 && `the full output of ${count(unknown.partialResponses, 'response')}`,
    ]),
  ];
}

/** One screen: what to act on, where the dispatches went, and a line for each other section. */
export function summarySections(report: Report): Section[] {
  const { findings, dispatches } = report;
  const tables =
    dispatches.ran.count > 0
      ? [...modelTable(report, MOST_MODELS), ...roleTable(report, MOST_ROLES)]
      : usageTable(report, MOST_MODELS);
  const more =
    findings.length > MOST_FINDINGS
      ? `${count(findings.length - MOST_FINDINGS, 'more finding')} and every table`
      : 'every table';
  return [
    { blocks: [headline(report)] },
    ...(findings.length > 0
      ? [{ title: 'Act on', blocks: [findings.slice(0, MOST_FINDINGS).map(({ text }) => text)] }]
      : []),
    { blocks: [...tables, ...inBrief(report), `A + marks a lower bound. Add --full for ${more}.`] },
  ];
}
