import { html } from 'hono/html';
import { clip, dollars, number, oneLine } from '../../core/text.js';
import { CLASSES, DISPATCH_VERDICTS } from '../../core/vocabulary.js';
import { type Dispatch, describeDispatch } from '../../dispatch/describe.js';
import { shortModel, verdictWord } from '../../insight/dispatch-text.js';
import { dispatches } from '../../ledger/dispatches.js';
import { countDispatches, findDispatches, matchingIds } from '../../ledger/find-dispatches.js';
import type { PageData } from '../page-data.js';
import { badge, type Content, empty, type Html, link, type Page, type Query, table, time } from '../parts.js';

const PAGE_SIZE = 50;

export function nameOf({ description, role, id }: Pick<Dispatch, 'description' | 'role' | 'id'>): string {
  return clip(oneLine(description || role || id), 140);
}

/** The rows of the page that `query` asks for, and the links to its neighbours. */
export function paging(page: string, query: Query, total: number): { limit: number; offset: number; pager: Html } {
  const last = Math.max(1, Math.ceil(total / PAGE_SIZE));
  const current = Math.min(last, Math.max(1, Number.parseInt(query.page ?? '', 10) || 1));
  const offset = (current - 1) * PAGE_SIZE;
  const to = (target: number, text: string): Content =>
    target >= 1 && target <= last && link(page, { ...query, page: String(target) }, text);
  const range = `${number(offset + 1)} to ${number(Math.min(total, offset + PAGE_SIZE))} of ${number(total)}`;
  return {
    limit: PAGE_SIZE,
    offset,
    pager: html`<nav class="pager" aria-label="Paging"><span>${range}</span>${to(current - 1, 'Newer')}${to(current + 1, 'Older')}</nav>`,
  };
}

function choice(name: string, label: string, values: readonly string[], query: Query): Html {
  const options = values.map((value) => html`<option ${value === query[name] && 'selected'}>${value}</option>`);
  return html`<select id="${name}" name="${name}" aria-label="${label}"><option value="">Any ${label.toLowerCase()}</option>${options}</select>`;
}

function rowOf(dispatch: Dispatch): Content[] {
  const { id, role, attempts, model, arm } = dispatch;
  const ran = new Set(
    attempts.map((attempt) => shortModel(attempt.model.ran ?? attempt.worker ?? model.ran ?? 'unknown')),
  );
  const about = [role, dispatch.class, arm === 'holdout' && 'held out'].filter(Boolean).join(' · ');
  return [
    html`${link('dispatch', { id }, nameOf(dispatch))}<small>${about}</small>`,
    time(dispatch.startedAt),
    [...ran].join(' → ') || '–',
    badge(verdictWord(dispatch)),
    String(attempts.length),
    attempts.length === 0 ? '–' : dollars(dispatch.costUsd),
  ];
}

export function dispatchesPage({ ledger, prices }: PageData, query: Query): Page {
  const filter = { search: query.search?.trim().slice(0, 200), verdict: query.verdict, class: query.class };
  const isFiltered = Object.values(filter).some(Boolean);
  const ids = filter.search ? matchingIds(ledger, filter) : null;
  const total = ids?.length ?? countDispatches(ledger, filter);
  const page = { title: 'Dispatches', tab: 'dispatches' } as const;
  if (total === 0 && !isFiltered) {
    return {
      ...page,
      body: empty(
        'No dispatches yet',
        'Run `waybill init` and let your agent start a subagent, or hand out a contract with `waybill run`.',
      ),
    };
  }
  const { pager, ...window } = paging('dispatches', query, total);
  const found =
    ids?.slice(window.offset, window.offset + window.limit).flatMap((id) => dispatches.get(ledger, id) ?? []) ??
    findDispatches(ledger, { ...filter, ...window });
  const rows = found.map((row) => rowOf(describeDispatch(ledger, prices, row)));
  return {
    ...page,
    controls: html`<form action="dispatches" role="search">
<input type="search" id="search" name="search" value="${filter.search}" placeholder="Search prompts and roles" aria-label="Search">
${choice('verdict', 'Verdict', DISPATCH_VERDICTS, query)}${choice('class', 'Class', CLASSES, query)}
<button>Filter</button>${isFiltered && link('dispatches', {}, 'Clear')}</form>`,
    body:
      total === 0
        ? empty('No dispatch matches', 'Try fewer words, or clear the filter.')
        : html`<section class="card list">${table(['Dispatch', 'When?', 'Ran on?', 'Verdict', '#Tries?', '#Cost'], rows)}</section>${pager}`,
  };
}
