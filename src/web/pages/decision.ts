import { html } from 'hono/html';
import { clip, number } from '../../core/text.js';
import { storedDecision } from '../../decide/decide.js';
import { describeGap, formatFigure, headline, reasonsOf } from '../../decide/describe.js';
import type { Query } from '../address.js';
import type { PageData } from '../page-data.js';
import { bullets, card, type Page, table, time, verbatim } from '../parts.js';
import { NotFound } from './failure.js';

const MOST_ROWS = 100;
const first = (rows: readonly unknown[]): { note?: string } =>
  rows.length > MOST_ROWS ? { note: `The first ${MOST_ROWS} of ${number(rows.length)}.` } : {};

export function decisionPage({ ledger }: PageData, { id = '' }: Query): Page {
  const decision = storedDecision(ledger, id);
  if (!decision) throw new NotFound('decision');
  const { question, ranking, rankedBy, excluded, gaps, assumptions, note } = decision;
  const ranked = ranking
    .slice(0, MOST_ROWS)
    .map(({ key, figures }) => [
      html`<code>${key}</code>`,
      ...rankedBy.map((rule) => formatFigure(figures[rule.id] ?? null, rule.type)),
    ]);
  const ruledOut = excluded.slice(0, MOST_ROWS).map((each) => [html`<code>${each.key}</code>`, reasonsOf(each)]);
  return {
    title: clip(question ?? 'Decision', 300),
    lead: html`As of ${time(decision.now)}, by the rules <code>${decision.ruleHash.slice(0, 12)}</code>`,
    body: html`<div class="grid">${[
      card(headline(decision), [bullets(gaps.map(describeGap), 'cautions'), bullets(assumptions)], { wide: true }),
      ranking.length > 0 &&
        card('Ranking', table(['Candidate', ...rankedBy.map((rule) => `#${rule.id}`)], ranked), first(ranking)),
      excluded.length > 0 && card('Excluded', table(['Candidate', 'By'], ruledOut), first(excluded)),
      note &&
        card(`A note from ${note.worker}`, verbatim(note.text), { wide: true, note: 'It had no part in the result.' }),
    ]}</div>`,
  };
}
