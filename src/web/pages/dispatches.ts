import { basename } from 'node:path';
import { html } from 'hono/html';
import { clip, count, dollars, number, oneLine } from '../../core/text.js';
import { type Dispatch, describeDispatch } from '../../dispatch/describe.js';
import { filterOf, modelLabel } from '../../insight/dispatch-query.js';
import { verdictWord } from '../../insight/dispatch-text.js';
import { dispatches } from '../../ledger/dispatches.js';
import { countDispatches, findDispatches, matchingIds } from '../../ledger/find-dispatches.js';
import { type Query, scopeIn } from '../address.js';
import type { PageData } from '../page-data.js';
import { badge, type Content, empty, type Html, link, nothingMatches, type Page, table, time } from '../parts.js';
import { lastTurnCosts } from './coverage.js';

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

export function badges(dispatch: Dispatch): Html {
  return html`<span class="badges">${badge(verdictWord(dispatch))}${dispatch.unapplied && badge('not applied')}</span>`;
}

function rowOf(dispatch: Dispatch, floorUsd?: number): Content[] {
  const { id, role, attempts, model, arm, project, startedAt } = dispatch;
  const ran = new Set(
    attempts.map((attempt) => modelLabel(attempt.model.ran ?? attempt.worker ?? model.ran ?? 'unknown')),
  );
  const models = [...ran].join(' → ') || '–';
  const cost =
    dispatch.costUsd === null && floorUsd
      ? html`${dollars(floorUsd)}+<small>last turn only</small>`
      : dollars(dispatch.costUsd);
  const about = [project && basename(project), role, dispatch.class, arm === 'holdout' && 'held out'];
  return [
    html`${link('dispatch', { id }, nameOf(dispatch))}<small>${about.filter(Boolean).join(' · ')}</small><small class="phone">${time(startedAt)} · ${models}</small>`,
    time(startedAt),
    models,
    badges(dispatch),
    String(attempts.length),
    attempts.length === 0 ? '–' : cost,
  ];
}

export function dispatchesPage(data: PageData, query: Query): Page {
  const { ledger, prices } = data;
  const title = 'Dispatches';
  const filter = filterOf(ledger, prices, scopeIn(query), query);
  const ids = filter.search || filter.conditions?.length ? matchingIds(ledger, filter) : null;
  const total = ids?.length ?? countDispatches(ledger, filter);
  if (total === 0) {
    const advice = 'Run `waybill init` and let your agent start a subagent, or hand out a contract with `waybill run`.';
    const body = countDispatches(ledger) > 0 ? nothingMatches('dispatch') : empty('No dispatches yet', advice);
    return { title, body };
  }
  const { pager, ...window } = paging('dispatches', query, total);
  const found =
    ids?.slice(window.offset, window.offset + window.limit).flatMap((id) => dispatches.get(ledger, id) ?? []) ??
    findDispatches(ledger, { ...filter, ...window });
  const floors = lastTurnCosts(
    data,
    found.map(({ id }) => id),
  );
  const rows = found.map((row) => rowOf(describeDispatch(ledger, prices, row), floors.get(row.id)));
  return {
    title,
    lead: `${count(total, 'dispatch', 'dispatches')}, newest first`,
    body: html`<section class="card list">${table(['Dispatch', 'When?', 'Ran on?', 'State', '#Tries?', '#Cost'], rows)}</section>${pager}`,
  };
}
