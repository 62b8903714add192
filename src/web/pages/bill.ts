import { basename } from 'node:path';
import { html } from 'hono/html';
import { clip, count, dollars, number } from '../../core/text.js';
import type { BillFigures, Cause } from '../../insight/report/bill-figures.js';
import { dearestConversations } from '../../insight/report/conversations.js';
import { compact, percent } from '../../insight/report/figures-text.js';
import { buildReport, type Report } from '../../insight/report/report.js';
import { ratio, sum } from '../../insight/report/sums.js';
import { isNarrowed, type Scope } from '../../insight/scope.js';
import { countDispatches } from '../../ledger/find-dispatches.js';
import { billBlocks, CAUSE_NAMES } from '../../views/report/bill.js';
import { type Query, scopeIn } from '../address.js';
import { hostTitle } from '../filter-bar.js';
import type { PageData } from '../page-data.js';
import {
  behind,
  bullets,
  type Content,
  card,
  empty,
  type Html,
  link,
  meter,
  nothingMatches,
  type Page,
  stats,
  table,
  time,
} from '../parts.js';
import { allUsage, controllersShare } from './coverage.js';

const MOST_CONVERSATIONS = 20;
const MEANINGS: Record<Cause, string> = {
  'base-context': 'The system prompt, tools and instruction files, sent with every turn',
  'tool-output': 'What tools gave back, paid for again at each later turn',
  reports: 'What workers reported, paid for again at each later turn',
  conversation: 'Your prompts and the controller’s earlier replies, carried from turn to turn',
  'cache-lost': 'Context that was sent afresh because the cache no longer held it',
  output: 'What the controller wrote and thought',
  compactions: 'Summing up a full context',
  advisers: 'Calls to another model inside a turn',
  'not-explained': 'Its turns are in no log that could be traced',
};
/** The terminal's tables that are shown as they are, by their first column. */
const DETAILS: Record<string, [title: string, column: string]> = {
  'Base context': ['What the base context holds', 'Part'],
  'Output carried, of': ['Tool output carried', 'Tool'],
  'Cache lost to': ['Why the cache was lost', 'Cause'],
};

export function causesCard(bill: BillFigures, title: string): Html {
  const parts = bill.parts.filter(({ usd }) => usd > 0);
  const rows = parts.map(({ cause, usd, share }) => [
    html`<b>${CAUSE_NAMES[cause]}</b><small>${MEANINGS[cause]}</small>`,
    meter(share ?? 0, cause === 'not-explained' ? 'plain' : 'busy'),
    percent(share),
    dollars(usd),
  ]);
  const cautions = billBlocks(bill).filter((block) => typeof block === 'string');
  const total = [html`<b>Total</b>`, '', '', html`<b>${dollars(bill.totalUsd)}</b>`];
  return card(title, [table(['Cause', '?', '#Share', '#Cost'], [...rows, total]), bullets(cautions, 'cautions')], {
    wide: true,
  });
}

/** `within` is the conversation that the bill is of, if it is of one. */
export function detailCards(bill: BillFigures, within?: string): Content {
  const tables = billBlocks(bill).flatMap((block) => (typeof block === 'object' && 'rows' in block ? block : []));
  const calls = bill.dearestCalls.map(({ tool, subject, session, at, tokens, usd }) => [
    html`${within ? tool : link('conversation', { id: session }, tool)}<small>${subject ? clip(subject, 140) : time(at)}</small>`,
    compact(tokens),
    dollars(usd),
  ]);
  return [
    tables.map(({ columns: [first, ...others], rows }) => {
      const [title, column] = DETAILS[first?.title ?? ''] ?? [];
      return title && card(title, table([column ?? '', ...others.map((each) => `#${each.title}`)], rows));
    }),
    calls.length > 0 &&
      card('The dearest calls', table(['Call', '#Tokens', '#Cost'], calls), {
        note: 'With all that carrying the result went on to cost.',
      }),
  ];
}

function conversationsCard({ ledger, prices }: PageData, scope: Scope): Content {
  const dearest = dearestConversations(ledger, prices, scope, MOST_CONVERSATIONS);
  const rows = dearest.map(({ session, host, project, startedAt, turns, usd }) => {
    const handedOut = countDispatches(ledger, { ...scope, conditions: [['session = ?', session]] });
    return [
      html`${link('conversation', { id: session }, `${project ? basename(project) : 'No project'} · ${session.slice(0, 8)}`)}<small class="phone">${time(startedAt)}</small>`,
      time(startedAt),
      hostTitle(host),
      number(turns),
      handedOut > 0 ? behind({ conversation: session }, number(handedOut)) : '0',
      link('conversation', { id: session }, dollars(usd)),
    ];
  });
  const note = 'The controller’s own turns in these dates. Open one to see its context and cost turn by turn.';
  const columns = ['Conversation', 'Began about?', 'Host?', '#Turns', '#Dispatches?', '#Cost'];
  return rows.length > 0 && card('The dearest conversations', table(columns, rows), { note, wide: true });
}

function headline(report: Report): Html {
  const { usage, controller, unknown } = report;
  const workers = usage.bySpender.filter(({ spender }) => spender !== 'controller' && spender !== 'side');
  const workersUsd = sum(workers, ({ pricedUsd }) => pricedUsd);
  const isPart = unknown.noWorkerLog + unknown.partialWorkers > 0 || workers.some(({ costUsd }) => costUsd === null);
  const sideUsd = usage.bySpender.find(({ spender }) => spender === 'side')?.pricedUsd;
  const { reread } = controller;
  return stats([
    [
      'All usage',
      allUsage(report),
      [count(usage.requests, 'request'), sideUsd ? `; ${dollars(sideUsd)} is compactions and side calls` : ''],
    ],
    [
      'Controllers’ turns',
      controller.turns > 0 ? dollars(controller.pricedUsd) : html`<small>none logged</small>`,
      controllersShare(report),
    ],
    [
      'Workers',
      behind({}, isPart && workersUsd === 0 ? 'unknown' : `${dollars(workersUsd)}${isPart ? '+' : ''}`),
      unknown.noWorkerLog > 0
        ? behind({ only: 'no-usage' }, `without the ${number(unknown.noWorkerLog)} that left no usage`)
        : `${percent(ratio(workersUsd, usage.pricedUsd))} of all usage`,
    ],
    [
      'Re-reading context',
      reread.costShare === null ? html`<small>unknown</small>` : dollars(reread.pricedUsd),
      reread.costShare !== null && `${percent(reread.costShare)} of the controllers’ turns`,
    ],
  ]);
}

export function billPage(data: PageData, query: Query): Page {
  const scope = scopeIn(query);
  const report = buildReport(data.ledger, data.prices, scope);
  const { bill, usage, unknown } = report;
  const title = 'The bill';
  if (usage.requests === 0) {
    const advice = 'Use Claude Code, Codex or Gemini CLI as usual. Waybill reads their logs while this page is open.';
    return { title, body: isNarrowed(query) ? nothingMatches('usage') : empty('No usage yet', advice) };
  }
  const unpriced =
    unknown.unpriced.length > 0 ? ` It leaves out ${count(unknown.unpriced.length, 'model')} with no price.` : '';
  return {
    title,
    lead: `Where the money went, in API-equivalent dollars. A controller is the agent that you talk to.${unpriced}`,
    body: html`${headline(report)}<div class="grid">${[
      bill.totalUsd > 0 && causesCard(bill, 'The controllers’ cost, by cause'),
      detailCards(bill),
      conversationsCard(data, scope),
    ]}</div>`,
  };
}
