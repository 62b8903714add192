import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { html } from 'hono/html';
import { dollars, shellQuote } from '../../core/text.js';
import { isNarrowed } from '../../insight/scope.js';
import type { LeverId } from '../../insight/tune/proposal.js';
import type { Gain, Lever, Tuning } from '../../insight/tune/tune.js';
import { projectRoot } from '../../system/project.js';
import { ABOUT_RANGES, adviceOf, basisOf, gainText } from '../../views/tune.js';
import { CARRIED, type Query, scopeIn } from '../address.js';
import { hostTitle } from '../filter-bar.js';
import { type PageData, pricesStamp } from '../page-data.js';
import {
  badge,
  behind,
  bullets,
  type Content,
  card,
  commands,
  empty,
  type Html,
  link,
  nothingMatches,
  type Page,
  prose,
  sentence,
  time,
} from '../parts.js';

const TITLES: Record<LeverId, string> = {
  window: 'When the context is compacted',
  cache: 'How long the cache lasts',
  tools: 'Tools that are never used',
  output: 'A cap on tool output',
  inherited: 'Workers that name no model',
  rung: 'A rung below break-even',
};

type Applying = (levers?: string) => string;

/** The command weighs the same history as the page. A project's settings are changed from its folder. */
function applying(query: Query, root: string | null): Applying {
  const flags = CARRIED.flatMap((key) =>
    query[key] && !(root && query[key] === root) ? [`--${key}`, shellQuote(query[key])] : [],
  );
  return (levers) =>
    [root && `cd ${shellQuote(root)} &&`, 'waybill tune --apply', levers, ...flags, !root && '--user']
      .filter(Boolean)
      .join(' ');
}

function gainOf(gain: Gain, billUsd: number): Content {
  const { usd } = gain;
  if (!usd || (usd.low === 0 && usd.high === 0)) return null;
  const amounts = [...new Set([usd.low, usd.high].map((end) => dollars(Math.round(end * 100) / 100 || 0)))].join(
    ' to ',
  );
  return html`<p class="gain"><b>${gainText(gain, billUsd)}</b> <span class="note">would be saved, or ${amounts}</span></p>`;
}

function leverCard(lever: Lever, { billUsd }: Tuning, apply: Applying): Html {
  const { id, changes } = lever;
  const lines = changes.map((change) => {
    const own = change.applies && changes.length > 1 ? ` (${gainText(change, billUsd)})` : '';
    const whose =
      change.host && (changes.length > 1 || change.host !== 'claude-code') ? `${hostTitle(change.host)}${own}: ` : '';
    return `${whose}${change.summary} ${change.caution ?? ''}`;
  });
  const evidence =
    id === 'inherited'
      ? behind({ only: 'inherited' }, 'See the dispatches')
      : id === 'rung'
        ? link('savings', {}, 'See the rungs')
        : link('bill', {}, 'See the bill');
  return html`<section class="card lever"><header><h2>${TITLES[id]}</h2>${badge(adviceOf(lever))}<span class="note">${evidence}</span></header>
${gainOf(lever, billUsd)}${lines.map((line) => html`<p>${prose(line)}</p>`)}
${changes.some(({ applies }) => applies) && commands([{ command: apply(id), does: '' }])}</section>`;
}

function summaryCard(tuning: Tuning, apply: Applying): Html {
  const { combined, billUsd } = tuning;
  const isAdvised = combined.levers.length > 0;
  return card(
    isAdvised ? 'The recommended levers together' : 'Nothing is recommended',
    [
      isAdvised && gainOf(combined, billUsd),
      bullets([...basisOf(tuning), ...(billUsd > 0 ? [ABOUT_RANGES] : [])], 'cautions'),
      isAdvised && commands([{ command: apply(), does: 'It shows each change, and asks first' }]),
    ],
    { wide: true },
  );
}

export function tunePage({ ledger, replays }: PageData, query: Query): Page {
  const title = 'Tune';
  const { project } = scopeIn(query);
  const root = project && isAbsolute(project) && existsSync(project) ? projectRoot(project) : null;
  const options = Object.fromEntries(CARRIED.map((key) => [key, query[key]]));
  const applied = ledger.get('SELECT count(*), max(undoneAt) FROM tunings');
  const replay = replays.latest({ options, root }, [pricesStamp(ledger.home), applied]);
  if (!replay) return { title, body: empty('Replaying your history…', 'The levers will appear here in a moment.') };
  const { outcome, at } = replay;
  if ('failure' in outcome)
    return { title, body: card('The levers could not be weighed', html`<p>${sentence(outcome.failure)}</p>`) };
  const { tuning } = outcome;
  if (tuning.billUsd === 0 && isNarrowed(query)) return { title, body: nothingMatches('priced conversation') };
  const apply = applying(query, root);
  const levers = tuning.levers.toSorted((a, b) => Number(b.recommended) - Number(a.recommended));
  return {
    title,
    lead: html`What your history would have cost under other settings, against ${root ? 'this project’s' : 'your own'} present ones. Worked out at ${time(at)}.`,
    body: html`<div class="grid">${summaryCard(tuning, apply)}${levers.map((lever) => leverCard(lever, tuning, apply))}</div>`,
  };
}
