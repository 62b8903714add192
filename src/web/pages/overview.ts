import { html } from 'hono/html';
import { count, dollars, number } from '../../core/text.js';
import { CLASSES } from '../../core/vocabulary.js';
import { modelLabel, NONE } from '../../insight/dispatch-query.js';
import { type QuotaSeries, quotaHistory } from '../../insight/quota-history.js';
import type { Tally } from '../../insight/report/cells.js';
import { compact, costOf, percent, usageCost } from '../../insight/report/figures-text.js';
import { buildReport, type Report } from '../../insight/report/report.js';
import { groupBy, ratio, sum } from '../../insight/report/sums.js';
import { address, type Query, scopeIn } from '../address.js';
import { hostTitle } from '../filter-bar.js';
import type { PageData } from '../page-data.js';
import {
  behind,
  type Content,
  card,
  chart,
  empty,
  fold,
  type Html,
  link,
  meter,
  nothingMatches,
  type Page,
  stats,
  table,
  toneOf,
} from '../parts.js';
import { allUsage, atLeast, controllersShare, coverageOf, meanCost } from './coverage.js';
import { findingsCard } from './findings.js';
import { quotaCards } from './quota.js';

const [MOST_MODELS, MOST_ROLES] = [7, 8];
const SPENDERS = {
  controller: 'Controllers',
  dispatch: 'Workers',
  workflow: 'Workflow agents',
  unmatched: 'Workers of no known dispatch',
  side: 'Compactions and side calls',
};
const figures = (id: string, body: Content): Html => fold(id, 'Figures', body);

export function overviewPage({ ledger, prices }: PageData, query: Query): Page {
  const scope = scopeIn(query);
  return overviewOf(buildReport(ledger, prices, scope, process.env), quotaHistory(ledger, scope));
}

export function overviewOf(report: Report, quota: readonly QuotaSeries[] = []): Page {
  const { scope, usage, dispatches, findings } = report;
  if (dispatches.total + usage.requests === 0 && (scope.project || quota.length === 0)) {
    const body =
      scope.since || scope.until || scope.project || scope.host
        ? nothingMatches('dispatch or usage')
        : empty(
            'Nothing recorded yet',
            'Run `waybill init` in a project and use your agent as usual. Each subagent that it starts will appear here.',
            'To look around first, run `waybill demo --ui`.',
          );
    return { title: 'Overview', body };
  }
  const days = [...new Set([usage.byDay[0]?.day, usage.byDay.at(-1)?.day])].join(' to ');
  return {
    title: 'Overview',
    lead: [
      days && `${days} (${scope.timezone})`,
      scope.project,
      scope.host && hostTitle(scope.host),
      'API-equivalent dollars',
    ]
      .filter(Boolean)
      .join(' · '),
    body: html`${headline(report)}<div class="grid">${[
      knowsModels(report) && sharesCard(report),
      usage.byDay.length > 0 && daysCard(report),
      findings.length > 0 && findingsCard(report),
      quotaCards(quota, report.quota),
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

/** Shares and costs leave out what the gate denied, so their lists do too. */
function ranOnly({ dispatches: { total, ran } }: Report): Query {
  return total > ran.count ? { only: 'ran' } : {};
}

function headline(report: Report): Html {
  const { dispatches, outcomes, unknown } = report;
  const { falseDone } = outcomes;
  const { total, ran, cheap } = dispatches;
  const noModel = unknown.notRecorded.model;
  return stats([
    [
      'Dispatches',
      behind({}, number(total)),
      knowsModels(report) && [
        behind({ only: 'cheap' }, `${noModel > 0 ? 'At least ' : ''}${percent(cheap.share)} began on Haiku or Sonnet`),
        noModel > 0 && html`; ${behind({ beganOn: NONE, ...ranOnly(report) }, `${number(noModel)} logged no model`)}`,
      ],
    ],
    ['Their cost', behind(ranOnly(report), costOf(ran)), meanCost(report)],
    ['All usage', link('bill', {}, allUsage(report)), controllersShare(report)],
    [
      'False “done” caught',
      falseDone ? behind({ only: 'false-done' }, number(falseDone.count)) : html`<small>not recorded</small>`,
      falseDone ? behind({ only: 'checked' }, `of ${count(falseDone.of, 'checked attempt')}`) : 'no check has run',
    ],
  ]);
}

function sharesCard(report: Report): Html {
  const rows = report.dispatches.byModel.map((row) => {
    const key = row.model ? modelLabel(row.model) : NONE;
    const [began, paid] = [{ beganOn: key, ...ranOnly(report) }, { model: key }];
    return { ...row, model: row.model ? key : 'not recorded', began, paid };
  });
  const drawn = rows.slice(0, MOST_MODELS).map(({ model, share, costShare, began, paid }) => ({
    model,
    share: share ?? 0,
    costShare,
    began: address('dispatches', began),
    paid: address('dispatches', paid),
  }));
  const { count: ran, costed } = report.dispatches.ran;
  const notes = [
    rows.length > MOST_MODELS && `The ${MOST_MODELS} dearest of ${number(rows.length)}.`,
    costed < ran &&
      `Shares of cost are of logged usage. The cost is known for ${number(costed)} of ${number(ran)} dispatches.`,
  ];
  return card(
    'Where the work and the money went',
    [
      chart('shares', drawn, 'Each model’s share of dispatches beside its share of cost', [
        'Share of dispatches',
        'Share of cost',
      ]),
      figures(
        'models',
        table(
          ['Model', '#Dispatches', '#Share?', '#Cost', '#Cost share'],
          rows.map((row) => [
            row.model,
            behind(row.began, number(row.count)),
            behind(row.began, percent(row.share)),
            behind(row.paid, [row.count > 0 ? costOf(row) : dollars(row.costUsd), coverageOf(row)]),
            behind(row.paid, percent(row.costShare)),
          ]),
        ),
      ),
    ],
    { note: notes.filter(Boolean).join(' ') },
  );
}

function daysCard({ usage: { byDay: days }, unknown: { noWorkerLog } }: Report): Html {
  const undated = { since: '', until: '' };
  const data = { days, controllers: address('bill', undated), workers: address('dispatches', undated) };
  return card('Cost over time', [
    noWorkerLog > 0 && html`<p class="note">Without ${count(noWorkerLog, 'worker')} that left no usage.</p>`,
    chart('days', data, 'Cost over time, controllers and workers stacked', ['Controllers', 'Workers']),
    figures(
      'days',
      table(
        ['Day', '#Controllers', '#Workers'],
        days
          .toReversed()
          .map(({ day, controllerUsd, workersUsd }) => [
            day,
            link('bill', { since: day, until: day }, dollars(controllerUsd)),
            behind({ since: day, until: day }, dollars(workersUsd)),
          ]),
      ),
    ),
  ]);
}

function heatCell(cell: Tally, dearest: number): Html {
  const heat = Math.round(4 + 30 * (ratio(cell.costUsd ?? 0, dearest) ?? 0));
  return html`<span class="heat" style="--heat:${heat}%"><b>${number(cell.count)}</b> ${costOf(cell)}${coverageOf(cell)}</span>`;
}

function totalOf(cells: readonly Tally[]): string {
  const total = (key: 'count' | 'costed' | 'short' | 'costUsd'): number => sum(cells, (cell) => cell[key] ?? 0);
  const costUsd = cells.some((cell) => cell.costUsd !== null) ? total('costUsd') : null;
  return costOf({ count: total('count'), costed: total('costed'), short: total('short'), costUsd });
}

function rolesCard(report: Report): Html {
  const roles = groupBy(report.dispatches.byRoleAndClass, ({ role }) => role);
  const shown = roles.slice(0, MOST_ROLES);
  const dearest = Math.max(...shown.flat().map(({ costUsd }) => costUsd ?? 0));
  const classes = CLASSES.filter((name) => shown.flat().some((cell) => cell.class === name));
  const hasTotals = shown.some((group) => group.length > 1);
  const rows = shown.map((group) => {
    const ofRole = { role: group[0].role ?? NONE, ...ranOnly(report) };
    const cells = classes.map((name) => {
      const cell = group.find((each) => each.class === name);
      return cell
        ? behind({ ...ofRole, class: name }, heatCell(cell, dearest))
        : html`<span class="heat none">–</span>`;
    });
    const total = hasTotals && html`<small>${totalOf(group)} in all</small>`;
    return [html`${behind(ofRole, group[0].role ?? 'no role')}${total}`, ...cells];
  });
  const more = roles.length > MOST_ROLES ? `, ${MOST_ROLES} of ${number(roles.length)}` : '';
  return card(
    'Role by class',
    html`<div class="matrix">${table(['Role', ...classes.map((name) => `#${name}`)], rows)}</div>`,
    { note: `Dispatches and their cost. The dearest roles first${more}.` },
  );
}

function verdictsCard({ outcomes: { verdicts, sendBacks, escalations }, dispatches }: Report): Html {
  const rows = verdicts.map(({ verdict: judged, count: amount }) => {
    const verdict = judged ?? 'not judged';
    return [
      verdict,
      meter(amount / dispatches.total, toneOf(verdict), address('dispatches', { verdict })),
      behind({ verdict }, number(amount)),
    ];
  });
  const note =
    sendBacks && escalations
      ? html`${behind({ only: 'sent-back' }, count(sendBacks.count, 'send-back'))} and ${behind({ only: 'escalated' }, count(escalations.count, 'escalation'))}.`
      : 'Send-backs and escalations were not recorded.';
  return card('Verdicts', [html`<p class="note">${note}</p>`, table(['Verdict', 'Share', '#Dispatches'], rows)]);
}

function spendersCard({ usage, unknown, controller: { baseContext, meanContext, reread } }: Report): Html {
  const rows = usage.bySpender.map((row) => {
    const page = row.spender === 'dispatch' ? 'dispatches' : 'bill';
    const missing = row.spender === 'dispatch' ? unknown.noWorkerLog : 0;
    return [
      html`${SPENDERS[row.spender]}${missing > 0 && html`<small>without ${number(missing)} that left no usage</small>`}`,
      meter(
        ratio(row.pricedUsd, usage.pricedUsd) ?? 0,
        ['controller', 'side'].includes(row.spender) ? 'busy' : 'workers',
        address(page),
      ),
      number(row.requests),
      link(page, {}, missing > 0 ? atLeast(usageCost(row)) : usageCost(row)),
    ];
  });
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
  return card('Context per turn', [
    html`<p class="note">Median prompt tokens, of ${link('bill', {}, 'the conversations')} that got that far.</p>`,
    chart('context', contextByTurn, 'Median prompt tokens by turn', ['Controllers', 'Workers']),
    figures(
      'context',
      table(
        ['Turn', '#Controller', '#Conversations?', '#Worker', '#Conversations?'],
        contextByTurn.map((row) => [
          number(row.turn),
          compact(row.main),
          number(row.mainConversations),
          compact(row.worker),
          number(row.workerConversations),
        ]),
      ),
    ),
  ]);
}

function unknowns({ unknown: { noWorkerLog, unpriced, partialResponses, partialWorkers } }: Report): Content {
  const gaps = [
    noWorkerLog > 0 && `the cost of ${count(noWorkerLog, 'dispatch', 'dispatches')}`,
    partialWorkers > 0 && `the last turn of ${count(partialWorkers, 'worker')}`,
    unpriced.length > 0 && `the price of ${count(unpriced.length, 'model')}`,
    partialResponses > 0 && `the full output of ${count(partialResponses, 'response')}`,
  ].filter(Boolean);
  return gaps.length > 0 && html`<p class="note">Not known: ${gaps.join(', ')}. A + marks a lower bound.</p>`;
}
