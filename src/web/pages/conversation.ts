import { basename } from 'node:path';
import { html } from 'hono/html';
import { clip, count, dollars, listSome, number } from '../../core/text.js';
import { modelLabel } from '../../insight/dispatch-query.js';
import { conversationFigures, type TurnFigures } from '../../insight/report/conversations.js';
import { compact } from '../../insight/report/figures-text.js';
import { countDispatches } from '../../ledger/find-dispatches.js';
import { LOSS_NAMES } from '../../views/report/bill.js';
import type { Query } from '../address.js';
import { hostTitle } from '../filter-bar.js';
import type { PageData } from '../page-data.js';
import { behind, type Content, card, chart, empty, fold, type Html, type Page, stats, table, time } from '../parts.js';
import { causesCard, detailCards } from './bill.js';
import { NotFound } from './failure.js';

const [DEAREST_TURNS, MOST_TURNS] = [8, 2000];

function eventOf({ afterCompaction, lostTo, arrived }: TurnFigures): string {
  const names = arrived.map(({ tool, subject }) =>
    tool ? `${tool} ${clip(subject ?? '', 60)}`.trim() : 'a worker’s report',
  );
  return [
    afterCompaction && 'After a compaction',
    lostTo && `Cache lost: ${LOSS_NAMES[lostTo].toLowerCase()}`,
    names.length > 0 && `Read the result of ${listSome([...new Set(names)], 3)}`,
  ]
    .filter(Boolean)
    .join('. ');
}

function turnsTable(turns: readonly (readonly [number, TurnFigures])[]): Html {
  const rows = turns.map(([index, turn]) => [
    html`Turn ${number(index + 1)}<small>${eventOf(turn)}</small>`,
    time(turn.at),
    modelLabel(turn.model),
    compact(turn.context),
    dollars(turn.usd),
  ]);
  return table(['Turn', 'When?', 'Model?', '#Context', '#Cost'], rows);
}

function turnCards(turns: readonly TurnFigures[]): Content {
  const round = (usd: number): number => Math.round(usd * 1e5) / 1e5;
  const contexts = turns.map(({ context }) => context);
  const compactions = turns.flatMap(({ afterCompaction }, index) => (afterCompaction ? index + 1 : []));
  const costs = turns.map((turn) => [turn.carriedUsd, turn.freshUsd, turn.outputUsd, turn.lostUsd].map(round));
  const parts = ['Context carried', 'New input', 'Output', 'Cache lost'];
  const numbered = [...turns.entries()];
  const dearest = numbered.toSorted(([, a], [, b]) => (b.usd ?? 0) - (a.usd ?? 0)).slice(0, DEAREST_TURNS);
  const all = turns.length > MOST_TURNS ? `The first ${number(MOST_TURNS)} turns` : 'Every turn';
  const unpriced = turns.filter(({ usd }) => usd === null).length;
  return [
    card('Context, turn by turn', chart('turnContexts', { contexts, compactions }, 'Prompt tokens at each turn'), {
      note: `Prompt tokens.${compactions.length > 0 ? ' A dashed line is a compaction.' : ''}`,
      wide: true,
    }),
    card(
      'Cost, turn by turn',
      [
        unpriced < turns.length && chart('turnCosts', { parts, costs }, 'The cost of each turn, by part', parts),
        html`<h3>The dearest turns</h3>`,
        turnsTable(dearest),
        turns.length > DEAREST_TURNS && fold('turns', all, turnsTable(numbered.slice(0, MOST_TURNS))),
      ],
      { wide: true, note: unpriced > 0 ? `No price is known for ${count(unpriced, 'turn')}.` : undefined },
    ),
  ];
}

export function conversationPage({ ledger, prices }: PageData, { id = '' }: Query): Page {
  const figures = conversationFigures(ledger, prices, id);
  if (!figures) throw new NotFound('conversation');
  const { host, project, bill, turns } = figures;
  const [first, last] = [turns[0], turns.at(-1)];
  const handedOut = countDispatches(ledger, { conditions: [['session = ?', id]] });
  const peak = turns.reduce((most, { context }) => Math.max(most, context), 0);
  const isPart = turns.some(({ usd }) => usd === null);
  const { estimatedUsd, count: compactions } = bill.compactions;
  const whole = { conversation: id, since: '', until: '', project: '', host: '' };
  return {
    title: `A conversation${project ? ` in ${basename(project)}` : ''}`,
    lead: html`${hostTitle(host)} · <code>${id}</code>${first && last && html` · ${time(first.at)} to ${time(last.at)}`}`,
    body: html`${stats([
      [
        'The controller’s cost',
        isPart && bill.totalUsd === 0 ? 'unknown' : `${dollars(bill.totalUsd)}${isPart ? '+' : ''}`,
        `over all its dates${estimatedUsd > 0 ? `; ${dollars(estimatedUsd)} is an estimate` : ''}`,
      ],
      ['Turns', first ? number(turns.length) : 'unknown', first && count(compactions, 'compaction')],
      [
        'Largest context',
        first ? compact(peak) : 'unknown',
        first && `tokens, from ${compact(first.context)} at the start`,
      ],
      [
        'Dispatches',
        handedOut > 0 ? behind(whole, number(handedOut)) : '0',
        handedOut > 0 && 'their cost is not counted here',
      ],
    ])}<div class="grid">${[
      first
        ? turnCards(turns)
        : empty('No turns to show', 'The ledger has its usage, and no log of its turns was read.'),
      bill.totalUsd > 0 && causesCard(bill, 'By cause'),
      detailCards(bill, id),
    ]}</div>`,
  };
}
