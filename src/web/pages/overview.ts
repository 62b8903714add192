import { html } from 'hono/html';
import { count, dollars, number } from '../../core/text.js';
import { CLASSES } from '../../core/vocabulary.js';
import { shortModel } from '../../insight/dispatch-text.js';
import { compact, costOf, percent, usageCost } from '../../insight/report/figures-text.js';
import { buildReport, type Report } from '../../insight/report/report.js';
import { groupBy, ratio } from '../../insight/report/sums.js';
import { scopeOf } from '../../insight/scope.js';
import type { PageData } from '../page-data.js';
import {
  bullets,
  type Content,
  card,
  chart,
  empty,
  fold,
  type Html,
  meter,
  type Page,
  periods,
  type Query,
  stats,
  table,
  toneOf,
} from '../parts.js';

const [MOST_MODELS, MOST_ROLES, MOST_FINDINGS] = [7, 8, 3];
const SPENDERS = {
  controller: 'Controllers',
  dispatch: 'Workers',
  workflow: 'Workflow agents',
  unmatched: 'Workers of no known dispatch',
  side: 'Compactions and side calls',
};
const figures = (id: string, body: Content): Html => fold(id, 'Figures', body);

export function overviewPage({ ledger, prices }: PageData, query: Query): Page {
  return { ...overviewOf(buildReport(ledger, prices, scopeOf(query))), tab: './', controls: periods('./', query) };
}

export function overviewOf(report: Report): Page {
  const { scope, usage, dispatches, findings } = report;
  if (dispatches.total + usage.requests === 0) {
    const body =
      scope.since || scope.until || scope.project
        ? empty('Nothing in this period', 'Choose a longer one.')
        : empty(
            'Nothing recorded yet',
            'Run `waybill init` in a project and use your agent as usual. Each subagent that it starts will appear here.',
            'To look around first, run `waybill demo --ui`.',
          );
    return { title: 'Overview', body };
  }
  const days = [...new Set([usage.byDay[0]?.day, usage.byDay.at(-1)?.day])].join(' to ');
  const texts = findings.map(({ text }) => text);
  const rest = texts.slice(MOST_FINDINGS);
  return {
    title: 'Overview',
    lead: [days && `${days} (${scope.timezone})`, scope.project, 'API-equivalent dollars'].filter(Boolean).join(' · '),
    body: html`${headline(report)}<div class="grid">${[
      knowsModels(report) && sharesCard(report),
      usage.byDay.length > 0 && daysCard(report),
      texts.length > 0 &&
        card(
          'Act on',
          [
            bullets(texts.slice(0, MOST_FINDINGS), 'cautions'),
            rest.length > 0 && fold('findings', `${rest.length} more`, bullets(rest, 'cautions')),
          ],
          { wide: true },
        ),
      dispatches.ran.count > 0 && rolesCard(report),
      dispatches.total > 0 && verdictsCard(report),
      usage.bySpender.length > 0 && spendersCard(report),
      report.controller.contextByTurn.length > 0 && contextCard(report),
    ]}</div>${unknowns(report)}`,
  };
}

function knowsModels({ dispatches }: Report): boolean {
  return dispatches.byModel.some(({ model }) => model !== null);
}

function headline(report: Report): Html {
  const { dispatches, usage, controller, outcomes } = report;
  const { falseDone } = outcomes;
  const { total, ran, cheap } = dispatches;
  return stats([
    ['Dispatches', number(total), knowsModels(report) && `${percent(cheap.share)} began on Haiku or Sonnet`],
    ['Their cost', costOf(ran), ran.meanUsd !== null && `${dollars(ran.meanUsd)} each, on average`],
    [
      'All usage',
      usage.requests > 0 ? usageCost(usage) : 'unknown',
      controller.costShare !== null && `${percent(controller.costShare)} is the controllers’ own`,
    ],
    [
      'False “done” caught',
      falseDone ? number(falseDone.count) : html`<small>not recorded</small>`,
      falseDone ? `in ${count(falseDone.of, 'checked attempt')}` : 'no check has run',
    ],
  ]);
}

function sharesCard({ dispatches }: Report): Html {
  const rows = dispatches.byModel.map((row) => ({ ...row, model: shortModel(row.model ?? 'not recorded') }));
  const drawn = rows
    .slice(0, MOST_MODELS)
    .map(({ model, share, costShare }) => ({ model, share: share ?? 0, costShare }));
  return card('Where the work and the money went', [
    chart('shares', drawn, 'Each model’s share of dispatches beside its share of cost', [
      'Share of dispatches',
      'Share of cost',
    ]),
    figures(
      'models',
      table(
        ['Model', '#Dispatches', '#Share', '#Cost', '#Cost share'],
        rows.map((row) => [
          row.model,
          number(row.count),
          percent(row.share),
          dollars(row.costUsd),
          percent(row.costShare),
        ]),
      ),
    ),
  ]);
}

function daysCard({ usage: { byDay } }: Report): Html {
  return card('Cost over time', [
    chart('days', byDay, 'Cost over time, controllers and workers stacked', ['Controllers', 'Workers']),
    figures(
      'days',
      table(
        ['Day', '#Controllers', '#Workers'],
        byDay.toReversed().map((row) => [row.day, dollars(row.controllerUsd), dollars(row.workersUsd)]),
      ),
    ),
  ]);
}

function rolesCard({ dispatches: { byRoleAndClass: cells } }: Report): Html {
  const dearest = Math.max(...cells.map(({ costUsd }) => costUsd ?? 0));
  const roles = groupBy(cells, ({ role }) => role);
  const rows = roles.slice(0, MOST_ROLES).map((group) => [
    group[0].role ?? 'no role',
    ...CLASSES.map((name) => {
      const cell = group.find((each) => each.class === name);
      const heat = Math.round(4 + 30 * (ratio(cell?.costUsd ?? 0, dearest) ?? 0));
      return cell
        ? html`<span class="heat" style="--heat:${heat}%"><b>${number(cell.count)}</b> ${costOf(cell)}</span>`
        : html`<span class="heat none">–</span>`;
    }),
  ]);
  const more = roles.length > MOST_ROLES ? ` The ${MOST_ROLES} dearest of ${number(roles.length)} roles.` : '';
  return card(
    'Role by class',
    html`<div class="matrix">${table(['Role', ...CLASSES.map((name) => `#${name}`)], rows)}</div>`,
    { note: `Dispatches and their cost, shaded by cost.${more}` },
  );
}

function verdictsCard({ outcomes: { verdicts, sendBacks, escalations }, dispatches }: Report): Html {
  const rows = verdicts.map(({ verdict, count: amount }) => [
    verdict ?? 'not judged',
    meter(amount / dispatches.total, toneOf(verdict ?? '')),
    number(amount),
  ]);
  const note =
    sendBacks && escalations
      ? `${count(sendBacks.count, 'send-back')} and ${count(escalations.count, 'escalation')}.`
      : 'Send-backs and escalations were not recorded.';
  return card('Verdicts', table(['Verdict', 'Share', '#Dispatches'], rows), { note });
}

function spendersCard({ usage, controller: { baseContext, meanContext, reread } }: Report): Html {
  const rows = usage.bySpender.map((row) => [
    SPENDERS[row.spender],
    meter(
      ratio(row.pricedUsd, usage.pricedUsd) ?? 0,
      ['controller', 'side'].includes(row.spender) ? 'busy' : 'workers',
    ),
    number(row.requests),
    usageCost(row),
  ]);
  const prompts = Object.entries({ 'First turn, median': baseContext, 'Any turn, mean': meanContext }).map(
    ([name, { main, worker }]) => [name, compact(main), compact(worker)],
  );
  const note =
    reread.costShare === null
      ? undefined
      : `Re-reading context is ${percent(reread.costShare)} of the controllers’ cost.`;
  return card(
    'Controller beside workers',
    [
      table(['Spent by', 'Share', '#Requests?', '#Cost'], rows),
      table(['Prompt tokens', '#Controller', '#Worker'], prompts),
    ],
    { note },
  );
}

function contextCard({ controller: { contextByTurn } }: Report): Html {
  return card(
    'Context per turn',
    [
      chart('context', contextByTurn, 'Median prompt tokens by turn', ['Controllers', 'Workers']),
      figures(
        'context',
        table(
          ['Turn', '#Controller', '#Conversations', '#Worker', '#Conversations'],
          contextByTurn.map((row) => [
            number(row.turn),
            compact(row.main),
            number(row.mainConversations),
            compact(row.worker),
            number(row.workerConversations),
          ]),
        ),
      ),
    ],
    { note: 'Median prompt tokens, of the conversations that got that far.' },
  );
}

function unknowns({ unknown: { noWorkerLog, unpriced, partialResponses } }: Report): Content {
  const gaps = [
    noWorkerLog > 0 && `the cost of ${count(noWorkerLog, 'dispatch', 'dispatches')}`,
    unpriced.length > 0 && `the price of ${count(unpriced.length, 'model')}`,
    partialResponses > 0 && `the full output of ${count(partialResponses, 'response')}`,
  ].filter(Boolean);
  return gaps.length > 0 && html`<p class="note">Not known: ${gaps.join(', ')}. A + marks a lower bound.</p>`;
}
