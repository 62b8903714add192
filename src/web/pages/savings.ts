import { html } from 'hono/html';
import { LEAST_HELD_OUT } from '../../core/statistics/saving.js';
import { number } from '../../core/text.js';
import type { Redo, RedoFigures } from '../../insight/redos/list.js';
import {
  armRows,
  cautionsOf,
  conclusionOf,
  HOW_TO_MEASURE,
  NOTHING_ROUTED,
  outcomeName,
  redoSummary,
  rungRows,
  settingOf,
  withInterval,
} from '../../insight/savings/describe.js';
import { WINDOW_BASIS, windowConclusion, windowRows, windowSetting } from '../../insight/savings/describe-window.js';
import { buildSavings, type RuleSaving } from '../../insight/savings/savings.js';
import type { WindowSaving } from '../../insight/savings/window.js';
import { isNarrowed } from '../../insight/scope.js';
import type { AftermathRow } from '../../ledger/aftermaths.js';
import { observedSections } from '../../views/tune.js';
import { type Query, scopeIn } from '../address.js';
import type { PageData } from '../page-data.js';
import {
  badge,
  behind,
  bullets,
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
  prose,
  table,
  time,
  toneOf,
  verbatim,
} from '../parts.js';
import { nameOf } from './dispatches.js';

const REDOS_IN_VIEW = 3;
/** The rows that count only some of an arm. */
const NARROWER: Record<string, string> = { 'False "done"': ',false-done', 'Silently redone': ',redone' };

export function redoEvidence({
  evidence,
  quotes,
  byDispatch,
}: Pick<AftermathRow, 'evidence' | 'quotes' | 'byDispatch'>): Content {
  return [
    html`<p>${evidence} ${byDispatch && link('dispatch', { id: byDispatch }, 'See that dispatch')}</p>`,
    quotes?.length ? verbatim(quotes.join('\n')) : null,
  ];
}

function ruleCard(rule: RuleSaving, index: number): Html {
  const { verdict, saving, holdout } = rule;
  const held = holdout?.accepted?.of ?? 0;
  const conclusion = conclusionOf(rule);
  const outcomes = rule.routed.outcomes.map((share, place) => [
    outcomeName(share.outcome, rule),
    ...[share, holdout?.outcomes[place]].flatMap((each) => (each ? [number(each.count), withInterval(each)] : [])),
  ]);
  const arms = armRows(rule).map(([label, ...cells]) => [
    label,
    ...cells.map((cell, arm) =>
      behind({ rule: rule.rule, only: `${arm === 0 ? 'routed' : 'held-out'}${NARROWER[label ?? ''] ?? ''}` }, cell),
    ),
  ]);
  return html`<section class="card rule">
<header><h2>${behind({ rule: rule.rule }, rule.rule)}</h2>${badge(verdict)}<span class="note">${settingOf(rule)}</span></header>
<div class="halves"><div>
<p class="conclusion">${prose(conclusion)}</p>
${saving && chart('saving', { ...saving, tone: toneOf(verdict) }, conclusion)}
${holdout && held < LEAST_HELD_OUT && meter(held / LEAST_HELD_OUT)}
${bullets([...cautionsOf(rule), ...(holdout ? [] : [HOW_TO_MEASURE])], 'cautions')}
</div><div>
${table(['Arm', '#Routed', ...(holdout ? ['#Held out'] : [])], arms)}
${rule.rungs.length > 0 && fold(`rungs-${index}`, 'Rungs', table(['Rung', '#Tries', '#Passed', '#Cost of a try'], rungRows(rule)), rule.rungs.length > 1)}
${fold(`outcomes-${index}`, 'Outcomes', table(['Outcome', '#Routed', '#Share', ...(holdout?.dispatches ? ['#Held out', '#Share'] : [])], outcomes))}
</div></div></section>`;
}

function windowCard(window: WindowSaving): Html {
  const { verdict, saving } = window;
  const conclusion = windowConclusion(window);
  return html`<section class="card rule">
<header><h2>The window</h2>${badge(verdict)}<span class="note">${windowSetting(window)}</span></header>
<div class="halves"><div>
<p class="conclusion">${prose(conclusion)}</p>
${saving && chart('saving', { ...saving, tone: toneOf(verdict) }, conclusion)}
${bullets([WINDOW_BASIS], 'cautions')}
</div><div>
${table(['Arm', '#Lower window', '#Held out'], windowRows(window))}
</div></div></section>`;
}

function redosCard(redos: RedoFigures): Html {
  const entry = (redo: Redo): Html =>
    html`<article class="entry"><header><h3>${link('dispatch', { id: redo.dispatchId }, nameOf({ ...redo, id: redo.dispatchId, role: null }))}</h3>${badge(redo.suspected ? 'suspected' : redo.kind)}<span class="note">${time(redo.at)}</span></header>${redoEvidence(redo)}</article>`;
  const rest = redos.latest.slice(REDOS_IN_VIEW);
  return card(
    'Silent redos',
    [
      redos.latest.slice(0, REDOS_IN_VIEW).map(entry),
      rest.length > 0 && fold('redos', `${rest.length} more`, rest.map(entry)),
      redos.found > 0 && html`<p>${behind({ only: 'redone' }, 'See all that were found')}</p>`,
    ],
    {
      note: `Work that was done again with no send-back or escalation to say so. ${redoSummary(redos)}`,
    },
  );
}

export function savingsPage({ ledger, prices }: PageData, query: Query): Page {
  const { rules, windows, tunings, redos } = buildSavings(ledger, prices, scopeIn(query));
  const none = isNarrowed(query)
    ? nothingMatches('dispatch that a rule sent to a cheaper model')
    : empty('No saving to measure yet', NOTHING_ROUTED, HOW_TO_MEASURE);
  return {
    title: 'Savings',
    lead: 'Each rule against a random holdout, with all rework charged. Brackets hold 95% intervals.',
    body: html`<div class="stack">${[
      rules.length > 0 ? rules.map(ruleCard) : none,
      windows.map(windowCard),
      observedSections(tunings).map(({ title, blocks }) =>
        card(
          title,
          bullets(
            blocks.flat().filter((line) => typeof line === 'string'),
            'cautions',
          ),
        ),
      ),
      (!isNarrowed(query) || redos.observed > 0) && redosCard(redos),
    ]}</div>`,
  };
}
