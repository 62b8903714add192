import { basename } from 'node:path';
import { html } from 'hono/html';
import { labelResult } from '../../consult/labels/result.js';
import { clip, number } from '../../core/text.js';
import { withInterval } from '../../insight/savings/describe.js';
import { isNarrowed } from '../../insight/scope.js';
import { listAudits } from '../../ledger/audits.js';
import { listDecisions } from '../../ledger/decisions.js';
import { listLabelChecks } from '../../ledger/labels.js';
import { type Query, scopeIn } from '../address.js';
import type { PageData } from '../page-data.js';
import { badge, card, empty, link, nothingMatches, type Page, table, time } from '../parts.js';

const [MOST, MOST_LABEL_CHECKS] = [100, 10];
const known = (value: number | null | undefined): string => (typeof value === 'number' ? number(value) : 'unknown');
const newest = (rows: readonly unknown[]): { note?: string } =>
  rows.length === MOST ? { note: `The newest ${MOST}.` } : {};

export function advicePage(data: PageData, query: Query): Page {
  const scope = scopeIn(query);
  const audits = listAudits(data.ledger, MOST, scope).map(
    ({ id, question, screen, judge, status, startedAt, counts, missedAtMost }) => [
      html`${link('audit', { id }, clip(question, 140))} ${status !== 'done' && badge('unfinished')}<small>${screen} screens, ${judge} judges</small>`,
      time(startedAt),
      ...[counts?.items, counts?.findings, missedAtMost].map(known),
    ],
  );
  const decisions = listDecisions(data.ledger, MOST, scope).map(
    ({ id, question, file, decidedAt, pick, tied, candidates, gaps }) => [
      link('decision', { id }, clip(question ?? basename(file), 140)),
      time(decidedAt),
      html`${pick === null ? 'no pick' : html`<code>${clip(pick, 60)}</code>`} ${tied > 1 && badge('tie')}`,
      ...[candidates, gaps].map(known),
    ],
  );
  const checks = listLabelChecks(data.ledger, MOST_LABEL_CHECKS, scope).flatMap(({ id, at, worker }) => {
    const result = labelResult(data, id);
    return result
      ? [
          [
            worker,
            time(at),
            number(result.labels.length),
            withInterval(result.overClaim),
            withInterval(result.underClaim),
          ],
        ]
      : [];
  });
  return {
    title: 'Audits and decisions',
    body: html`<div class="stack">${[
      audits.length > 0
        ? card(
            'Audits',
            table(['Question', 'When?', '#Items?', '#Findings', '#Missed at most'], audits),
            newest(audits),
          )
        : isNarrowed(query)
          ? nothingMatches('audit')
          : empty(
              'No audits yet',
              'Run `waybill audit FILE`. A cheap model screens every item, a dear one judges, and a blind sample bounds what was missed.',
            ),
      decisions.length > 0
        ? card('Decisions', table(['Question', 'When?', 'Pick', '#Candidates?', '#Gaps'], decisions), newest(decisions))
        : isNarrowed(query)
          ? nothingMatches('decision')
          : empty(
              'No decisions yet',
              'Run `waybill decide FILE` to have written rules pick from a table, with every gap named.',
            ),
      checks.length > 0 &&
        card(
          'Checks of the class labels',
          table(['Observer', 'When?', '#Sampled?', '#Over-claim', '#Under-claim'], checks),
          {
            note: 'Model-labelled, blind. Over-claim is the share of mechanical work that the observer calls judgment.',
          },
        ),
    ]}</div>`,
  };
}
