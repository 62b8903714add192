import { count, dollars, number } from '../../core/text.js';
import type { Tally } from '../../insight/report/cells.js';
import { compact, costOf, meanOf, percent, usageCost } from '../../insight/report/figures-text.js';
import type { Report } from '../../insight/report/report.js';
import { ratio } from '../../insight/report/sums.js';
import { type Block, type Section, table } from '../document.js';
import { billBlocks } from './bill.js';
import { quotaBlocks } from './quota.js';
import { dispatchCount, headline, modelTable, roleTable, usageTable, verdictsText } from './shared.js';

const MOST_TOOLS = 10;
const SPENDERS = {
  controller: "Controllers' own turns",
  dispatch: 'Dispatches',
  workflow: 'Workflow agents (ungated)',
  unmatched: 'Workers that match no dispatch (ungated)',
  side: 'Compactions and side questions',
};

const when = (condition: unknown, ...blocks: string[]): string[] => (condition ? blocks : []);

function dispatchBlocks(report: Report): Block[] {
  const { cheap, twoStage } = report.dispatches;
  return [
    ...modelTable(report),
    `Began on Haiku or Sonnet: ${number(cheap.count)} (${percent(cheap.share)}).`,
    ...when(twoStage.count, `Stages of two-stage audits: ${number(twoStage.count)} (${percent(twoStage.share)}).`),
    ...roleTable(report),
    'A mean is over the dispatches whose cost is known. Rows hold different work, so a gap between means is not a saving.',
  ];
}

function routingBlocks({ routing }: Report): Block[] {
  const line = (name: string, tally: Tally): string[] => [name, number(tally.count), costOf(tally)];
  const rule = (row: { rule: string | null; observed: boolean }): string =>
    `${row.rule ?? 'none'}${row.observed ? ' (observed)' : ''}`;
  return [
    ...table(
      ['How it was routed', 'Dispatches', 'Cost'],
      [
        line("Inherited the parent's model", routing.inherited),
        line('Inherited Opus or Fable', routing.inheritedDear),
        ...(routing.dearByDefault.count > 0
          ? [line("Opus or Fable, perhaps by an agent's file", routing.dearByDefault)]
          : []),
        line('Ungated', routing.ungated),
        ...(routing.ignoredGate.count > 0 ? [line('Denied, but the host ignored the gate', routing.ignoredGate)] : []),
        ...routing.notHonoured.map((row) => line(`Not honoured: chose ${row.chosen}, ran ${row.ran}`, row)),
      ],
    ),
    ...table(
      ['Rerouted by rule', 'From', 'To', 'Dispatches', 'Cost'],
      routing.rerouted.map((row) => [
        rule(row),
        row.from ?? 'unknown',
        row.to ?? 'unknown',
        number(row.count),
        costOf(row),
      ]),
      3,
    ),
    ...table(
      ['Denied by rule', 'Dispatches'],
      routing.denied.map((row) => [rule(row), number(row.count)]),
    ),
    ...when(
      routing.drifted,
      `In ${dispatchCount(routing.drifted)} a worker changed its model. Each response is priced by its own.`,
    ),
  ];
}

function outcomeBlocks(report: Report): Block[] {
  const { falseDone, sendBacks, escalations, endings } = report.outcomes;
  const among = (figure: { count: number; of: number } | null): string =>
    figure ? `${number(figure.count)} in ${dispatchCount(figure.of)} judged by a contract` : 'not recorded';
  const ended = endings.map(({ ending, count: amount }) => `${number(amount)} ${ending ?? 'not recorded'}`);
  return [
    `Verdicts: ${verdictsText(report)}.`,
    `False "done": ${falseDone ? `${number(falseDone.count)} of ${count(falseDone.of, 'checked attempt')} (${percent(ratio(falseDone.count, falseDone.of))})` : 'not recorded'}.`,
    `Send-backs: ${among(sendBacks)}.`,
    `Escalations: ${among(escalations)}.`,
    ...when(ended.length, `How attempts ended, which is no verdict on the work: ${ended.join(', ')}.`),
    ...table(
      ['Escalated from', 'To', 'Times'],
      (escalations?.moves ?? []).map(({ from, to, count: times }) => [
        from ?? 'unknown',
        to ?? 'unknown',
        number(times),
      ]),
      2,
    ),
  ];
}

function routeBlocks({ routes }: Report): Block[] {
  const { offsiteNormalExit: exits, mismatch, offsiteEarlier } = routes;
  const line = (route: string, source: string, tally: Tally): string[] => [
    route,
    source,
    number(tally.count),
    costOf(tally),
    meanOf(tally),
  ];
  const lines = [
    line('Local', 'the hook', routes.local),
    line('Local', "hosts' logs only", routes.localFromLogs),
    line('Offsite', "Waybill's runs", routes.offsite),
    ['Sent offsite', 'the gate', number(routes.sentOffsite), '-', '-'],
    line('Sent offsite, run locally', "hosts' logs", routes.sentOffsiteRunLocally),
  ];
  return [
    ...table(['Route', 'Counted by', 'Dispatches', 'Cost', 'Mean'], lines, 2),
    'Sources count differently, so these lines are never summed.',
    ...(mismatch
      ? [
          `Mismatch of ${number(Math.abs(mismatch.difference))}: Waybill ran ${number(mismatch.runs)}, and the gate sent ${number(mismatch.sentByGate)}. No offsite share is given.`,
        ]
      : []),
    ...when(
      exits.of,
      `Offsite workers exited normally in ${number(exits.count)} of ${number(exits.of)} (${percent(exits.share)}). That is an exit status, not acceptance.`,
    ),
    ...when(offsiteEarlier, `Before this period: ${number(offsiteEarlier ?? 0)} offsite.`),
  ];
}

function controllerBlocks({ controller }: Report): Block[] {
  const { turns, reread, reports, meanContext, tools } = controller;
  const bytes = (size: number): string =>
    size < 1e6 ? `${(size / 1e3).toFixed(1)} kB` : `${(size / 1e6).toFixed(1)} MB`;
  return [
    `${count(turns, 'turn')} re-read ${compact(reread.tokens)} tokens of context, which is ${percent(reread.costShare)} of their cost.`,
    ...when(
      reports.count,
      `Workers' reports, in characters: median ${number(reports.median ?? 0)}, 95th percentile ${number(reports.p95 ?? 0)}, longest ${number(reports.longest ?? 0)}.`,
    ),
    ...table(
      ['Context, in tokens', 'Main', 'Conversations', 'Worker', 'Conversations'],
      [
        ...controller.contextByTurn.map((row) => [
          `Median at turn ${number(row.turn)}${row.turn === 1 ? ' (base)' : ''}`,
          compact(row.main),
          number(row.mainConversations),
          compact(row.worker),
          number(row.workerConversations),
        ]),
        ['Mean of all turns', compact(meanContext.main), '', compact(meanContext.worker), ''],
      ],
    ),
    ...table(
      ['Own tool calls', 'Calls', 'Output'],
      tools.slice(0, MOST_TOOLS).map((row) => [row.tool, number(row.calls), bytes(row.outputBytes)]),
    ),
    ...table(
      ['Near-identical commands that it could hand out', 'Session', 'In a row'],
      controller.commandRuns.map((run) => [run.example, run.session.slice(0, 8), number(run.commands)]),
      2,
    ),
  ];
}

function unknownList({ unknown, dispatches }: Report): string[] {
  const { hostTotals: host, notRecorded, lastTurns } = unknown;
  const missing = Object.entries(notRecorded).filter(([, amount]) => amount > 0);
  return [
    ...unknown.unpriced.map(({ model, tokens }) => `${model} has no known price for ${count(tokens, 'token')}.`),
    ...when(
      unknown.noWorkerLog,
      `${dispatchCount(unknown.noWorkerLog)} left no worker log or usage, so the cost is unknown.`,
    ),
    ...when(
      lastTurns.tokens,
      `The host told of some such workers' last turns: ${count(lastTurns.tokens, 'token')}, ${lastTurns.pricedUsd > 0 ? `or ${dollars(lastTurns.pricedUsd)}+, which is in the dispatches' cost as a lower bound` : 'with no model to price them by'}. A whole run takes several times that.`,
    ),
    ...when(
      unknown.partialResponses,
      `${count(unknown.partialResponses, 'response')} never had a final count logged, so output is a lower bound.`,
    ),
    ...when(
      unknown.partialWorkers,
      `${count(unknown.partialWorkers, 'worker')} left only progress records, which lack the last turn.`,
    ),
    ...when(
      missing.length,
      `Never recorded, of ${dispatchCount(dispatches.ran.count)}: ${missing.map(([field, amount]) => `the ${field} of ${number(amount)}`).join(', ')}.`,
    ),
    'Hosts leave some billed calls out of their logs, so every total is a floor. A + marks a cost with a part that is unknown or unpriced.',
    ...(host
      ? [
          `For ${count(host.sessions, 'session')} the host's own total is ${dollars(host.hostUsd)}, and the logged responses come to ${dollars(host.loggedUsd)}.`,
        ]
      : []),
  ];
}

export function fullSections(report: Report): Section[] {
  const { findings, dispatches, usage, controller, bill } = report;
  const spenders = usage.bySpender.map((row) => [SPENDERS[row.spender], number(row.requests), usageCost(row)]);
  const sections: (Section | false)[] = [
    { blocks: [headline(report)] },
    findings.length > 0 && { title: 'Act on', blocks: [findings.map(({ text }) => text)] },
    bill.totalUsd > 0 && { title: "The controllers' bill", blocks: billBlocks(bill) },
    dispatches.ran.count > 0 && { title: 'Dispatches', blocks: dispatchBlocks(report) },
    dispatches.total > 0 && { title: 'Routing', blocks: routingBlocks(report) },
    dispatches.total > 0 && { title: 'Outcomes', blocks: outcomeBlocks(report) },
    dispatches.total > 0 && { title: 'Routes', blocks: routeBlocks(report) },
    controller.turns > 0 && { title: "The controller's own work", blocks: controllerBlocks(report) },
    usage.requests > 0 && {
      title: 'All usage',
      blocks: [...usageTable(report), ...table(['Spent by', 'Requests', 'Cost'], spenders)],
    },
    report.quota.length > 0 && { title: 'Plan quota', blocks: quotaBlocks(report) },
    { title: 'Not known', blocks: [unknownList(report)] },
  ];
  return sections.filter((section) => section !== false);
}
