import { html } from 'hono/html';
import { count, dollars } from '../../core/text.js';
import { describeDispatch } from '../../dispatch/describe.js';
import { attemptsOf } from '../../ledger/attempts.js';
import { countDispatches, findDispatches } from '../../ledger/find-dispatches.js';
import type { PageData } from '../page-data.js';
import { badge, bullets, empty, link, type Page, type Query, time } from '../parts.js';
import { sentence } from './dispatch.js';
import { nameOf, paging } from './dispatches.js';

const MOST_PROBLEMS = 3;

export function waitingPage({ ledger, prices }: PageData, query: Query): Page {
  const page = { title: 'Waiting for a person', tab: 'waiting' } as const;
  const total = countDispatches(ledger, { waiting: true });
  if (total === 0) {
    const advice =
      'A dispatch stops here when the top of the ladder fails too, or its budget runs out. To be told when one does, set `notify` in the policy.';
    return { ...page, body: empty('Nothing waits for you', advice) };
  }
  const { pager, ...window } = paging('waiting', query, total);
  const cards = findDispatches(ledger, { waiting: true, ...window }).map((row) => {
    const dispatch = describeDispatch(ledger, prices, row);
    const { id, why, attempts } = dispatch;
    const { questions = [], problems = [] } = attemptsOf(ledger, id).at(-1)?.judgement ?? {};
    const points = [
      ...questions.map((text) => `Question: ${text}`),
      ...problems.map(({ item, text }) => (item ? `\`${item}\` ${text}` : text)),
    ];
    return html`<section class="card"><header><h2>${link('dispatch', { id }, nameOf(dispatch))}</h2>${badge(dispatch.verdict ?? 'waiting')}
<span class="note">${time(dispatch.startedAt)} · ${count(attempts.length, 'attempt')} · ${dollars(dispatch.costUsd)}</span></header>
${why && html`<p>${sentence(why)}</p>`}${bullets(points.slice(0, MOST_PROBLEMS), 'cautions')}
<pre class="command">waybill resolve ${id} --note "what you did"</pre></section>`;
  });
  return {
    ...page,
    lead: 'Sending the same work again is denied until you resolve it.',
    body: html`<div class="stack">${cards}</div>${pager}`,
  };
}
