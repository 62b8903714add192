import { html } from 'hono/html';
import { GROUPS } from '../../insight/dispatch-groups.js';
import { modelLabel } from '../../insight/dispatch-query.js';
import type { Report } from '../../insight/report/report.js';
import { address, type Query } from '../address.js';
import { card, fold, type Html, link, prose } from '../parts.js';

const IN_VIEW = 4;

/** The page that shows what a finding is about. */
function placeOf(id: string, { routing, unknown }: Report): [page: string, query: Query, words: string] {
  const listed = (query: Query): [string, Query, string] => ['dispatches', query, 'See the dispatches'];
  if (id === 'waiting') return ['waiting', {}, 'See what waits'];
  if (id === 'mismatch') return listed({ only: 'offsite' });
  if (id === 'not-honoured') return listed({ only: id, beganOn: modelLabel(routing.notHonoured[0]?.ran ?? '') });
  if (id === 'unpriced') return listed({ model: modelLabel(unknown.unpriced[0]?.model ?? '') });
  return id in GROUPS ? listed({ only: id }) : ['bill', {}, 'See the bill'];
}

export function findingsCard(report: Report): Html {
  const items = report.findings.map(({ id, text, command }) => {
    const [page, query, words] = placeOf(id, report);
    const href = address(page, query);
    const levers = command.startsWith('waybill tune') && html` · ${link('tune', {}, 'See the levers')}`;
    return html`<li>${prose(text)} ${href && html`<a href="${href}">${words}</a>${levers}`}</li>`;
  });
  const list = (some: readonly Html[]): Html => html`<ul class="cautions">${some}</ul>`;
  const rest = items.slice(IN_VIEW);
  return card(
    'Act on',
    [list(items.slice(0, IN_VIEW)), rest.length > 0 && fold('findings', `${rest.length} more`, list(rest))],
    {
      wide: true,
    },
  );
}
