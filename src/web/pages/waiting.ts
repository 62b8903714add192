import { basename } from 'node:path';
import { html } from 'hono/html';
import { count, dollars } from '../../core/text.js';
import { describeDispatch } from '../../dispatch/describe.js';
import { waysForward } from '../../insight/ways-forward.js';
import { attemptsOf } from '../../ledger/attempts.js';
import type { DispatchRow } from '../../ledger/dispatches.js';
import { countDispatches, findDispatches, NEEDS_A_PERSON } from '../../ledger/find-dispatches.js';
import { type Query, scopeIn } from '../address.js';
import type { PageData } from '../page-data.js';
import { bullets, commands, empty, type Html, link, type Page, prose, sentence, time } from '../parts.js';
import { badges, nameOf, paging } from './dispatches.js';

const MOST_PROBLEMS = 3;

function waitingCard({ ledger, prices }: PageData, row: DispatchRow): Html {
  const dispatch = describeDispatch(ledger, prices, row);
  const { id, why, attempts, project, next } = dispatch;
  const { unapplied, ways } = waysForward(ledger, dispatch);
  // The last attempt of a batch may be one that passed.
  const failed = attemptsOf(ledger, id).findLast(({ judgement }) => judgement && judgement.verdict !== 'accepted');
  const { questions = [], problems = [] } = (next === 'person' && failed?.judgement) || {};
  const points = [
    ...questions.map((text) => `Question: ${text}`),
    ...problems.map(({ item, text }) => (item && !text.includes(item) ? `\`${item}\` ${text}` : text)),
  ];
  const about = [project && basename(project), count(attempts.length, 'attempt'), `cost ${dollars(dispatch.costUsd)}`];
  return html`<section class="card"><header><h2>${link('dispatch', { id }, nameOf(dispatch))}</h2>${badges(dispatch)}
<span class="note">${time(dispatch.startedAt)} · ${about.filter(Boolean).join(' · ')}</span></header>
${why && html`<p>${sentence(why)}</p>`}${bullets(points.slice(0, MOST_PROBLEMS), 'cautions')}
${unapplied && html`<p><b>${prose(unapplied)}</b></p>`}${commands(ways)}</section>`;
}

export function waitingPage(data: PageData, query: Query): Page {
  const title = 'Waiting for a person';
  const conditions = [NEEDS_A_PERSON];
  const filter = { ...scopeIn(query), conditions };
  const total = countDispatches(data.ledger, filter);
  const hidden = countDispatches(data.ledger, { conditions }) - total;
  const outside =
    hidden > 0 &&
    html`<p class="notice">${count(hidden, 'dispatch waits', 'dispatches wait')} outside this filter. <a href="waiting">Show all</a></p>`;
  if (total === 0) {
    const advice =
      'A dispatch stops here when the top of the ladder fails too, when its budget runs out, or when its patch is not applied. To be told of the first two, set `notify` in the policy.';
    return { title, body: [outside, empty(outside ? 'Nothing matches' : 'Nothing waits for you', advice)] };
  }
  const { pager, ...window } = paging('waiting', query, total);
  const cards = findDispatches(data.ledger, { ...filter, ...window }).map((row) => waitingCard(data, row));
  return {
    title,
    lead: 'Work that stopped for you, and work that is done but not applied.',
    body: html`${outside}<div class="stack">${cards}</div>${pager}`,
  };
}
