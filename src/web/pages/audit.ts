import { html } from 'hono/html';
import { describeCost } from '../../ask/cost.js';
import { describeBound, headline } from '../../audit/describe.js';
import { type AuditedItem, auditResult } from '../../audit/result.js';
import { clip, number } from '../../core/text.js';
import type { Query } from '../address.js';
import type { PageData } from '../page-data.js';
import { badge, behind, bullets, type Content, card, type Page, stats, table } from '../parts.js';
import { NotFound } from './failure.js';

const MOST_ITEMS = 500;

export function auditPage(data: PageData, { id = '' }: Query): Page {
  const result = auditResult(data, id);
  if (!result) throw new NotFound('audit');
  const { counts, stages, gaps } = result;
  const items = (title: string, rows: readonly AuditedItem[]): Content =>
    rows.length > 0 &&
    card(
      title,
      table(
        ['Item', 'Via?', 'Why'],
        rows.slice(0, MOST_ITEMS).map(({ item, via, why }) => [html`<code>${item}</code>`, via, why]),
      ),
      {
        note:
          rows.length > MOST_ITEMS
            ? `The first ${MOST_ITEMS}. \`waybill audit --show ${id} --csv\` has them all.`
            : undefined,
      },
    );
  const stageRows = Object.entries(stages).map(([name, stage]) => [
    name,
    stage.worker,
    number(stage.items),
    behind({ partOf: id }, describeCost(stage)),
  ]);
  const [opening = '', ...details] = clip(result.question, 1000).split(/(?<=\?)\s/);
  return {
    title: clip(opening, 300),
    lead: html`${details.length > 0 && html`${details.join(' ')}<br>`}${!result.finished && badge('unfinished')} <b>${headline(result)}</b>`,
    body: [
      stats([
        ['Items', number(counts.items), `screened by ${stages.screen.worker}`],
        [
          'Judged',
          number(stages.judge.items),
          `${number(counts.flagged)} flagged, ${number(counts.sampled)} sampled blind`,
        ],
        ['Findings', number(counts.findings), `ruled by ${stages.judge.worker}`],
        ['Missed at most', number(result.missedAtMost), 'with 95% confidence'],
      ]),
      html`<div class="grid">${card('What the screen may have missed', [html`<p>${describeBound(result).join(' ')}</p>`, bullets(gaps, 'cautions')])}${card('Stages', table(['Stage', 'Worker', '#Answered', '#Cost'], stageRows))}</div>`,
      html`<div class="stack">${[items('Findings', result.findings), items('Unsure, for a person', result.unsure), items('Unresolved', result.unresolved)]}</div>`,
    ],
  };
}
