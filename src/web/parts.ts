import { html } from 'hono/html';
import { printable } from '../core/text.js';
import { localTime } from '../insight/dispatch-text.js';
import type { Way } from '../insight/ways-forward.js';
import { address, type Query } from './address.js';
import type { ChartData } from './chart-data.js';

// `html` escapes every value that is not itself made by `html`. No page uses `raw`.

export type Tab = './' | 'bill' | 'dispatches' | 'savings' | 'tune' | 'advice' | 'waiting';
export type Html = ReturnType<typeof html>;
export type Content = Html | string | false | null | undefined | Content[];

export interface Page {
  title: string;
  lead?: Content;
  body: Content;
}

const TONES: Record<string, string[]> = {
  good: ['accepted', 'saves', 'recommended', 'passes', 'done'],
  bad: ['refuted', 'costs more', 'would cost more', 'fails', 'denied', 'overwrite', 're-dispatch'],
  warn: [
    'incomplete',
    'blocked',
    'waiting',
    'suspected',
    'unfinished',
    'not applied',
    'may cost more',
    'below break-even',
  ],
  busy: ['running'],
};

export function toneOf(word: string): string {
  return Object.keys(TONES).find((tone) => TONES[tone]?.includes(word)) ?? 'plain';
}

export function badge(word: string): Html {
  return html`<span class="badge ${toneOf(word)}">${word}</span>`;
}

/** A sentence whose backticks mark code. */
export function prose(text: string): Html {
  const parts = printable(text).split(/`([^`]+)`/);
  return html`${parts.map((part, index) => (index % 2 ? html`<code>${part}</code>` : part))}`;
}

export function link(page: string, query: Query, text: Content): Html {
  const href = address(page, query);
  return href ? html`<a href="${href}">${text}</a>` : html`${text}`;
}

/** A figure that leads to the dispatches behind it. */
export function behind(query: Query, figure: Content): Html {
  return link('dispatches', query, figure);
}

/** A clause as a sentence. */
export function sentence(text: string): Html {
  return prose(
    text
      .trim()
      .replace(/^[a-z]+ /, (word) => word[0]?.toUpperCase() + word.slice(1))
      .replace(/[^.?!]$/, '$&.'),
  );
}

/** Commands to copy, each beside what it does. */
export function commands(ways: readonly Way[]): Content {
  const rows = ways.map(
    ({ command, does }) =>
      html`<li><code>${command}</code><button type="button" aria-label="Copy ${command}">Copy</button><span>${does}</span></li>`,
  );
  return rows.length > 0 && html`<ul class="commands">${rows}</ul>`;
}

export function nothingMatches(what: string): Html {
  return empty('Nothing matches', `No ${what} passes the filter above. Widen it, or clear it.`);
}

export function time(at: string | number): Html {
  const iso = new Date(at).toISOString();
  return html`<time datetime="${iso}">${localTime(iso)}</time>`;
}

export function card(title: Content, body: Content, { note, wide }: { note?: string; wide?: boolean } = {}): Html {
  return html`<section class="card${wide ? ' wide' : ''}"><h2>${title}</h2>${note && html`<p class="note">${prose(note)}</p>`}${body}</section>`;
}

export function empty(title: string, ...advice: string[]): Html {
  return html`<section class="card empty"><h2>${title}</h2>${advice.map((text) => html`<p>${prose(text)}</p>`)}</section>`;
}

export function bullets(sentences: readonly string[], kind = ''): Content {
  return (
    sentences.length > 0 && html`<ul class="${kind}">${sentences.map((text) => html`<li>${prose(text)}</li>`)}</ul>`
  );
}

export function stats(tiles: readonly [label: string, value: Content, note: Content][]): Html {
  return html`<dl class="stats">${tiles.map(([label, value, note]) => html`<div class="card"><dt>${label}</dt><dd><b>${value}</b><span>${note}</span></dd></div>`)}</dl>`;
}

/** Those with no value are left out. */
export function facts(fields: readonly [string, Content][]): Html {
  return html`<dl class="facts">${fields.map(([name, value]) => value && html`<dt>${name}</dt><dd>${value}</dd>`)}</dl>`;
}

/** A title that starts with `#` heads figures, and one that ends with `?` is dropped on a phone. */
export function table(titles: readonly string[], rows: readonly (readonly Content[])[]): Html {
  const classes = titles.map(
    (title) => `${title.startsWith('#') ? 'figure' : ''} ${title.endsWith('?') ? 'extra' : ''}`,
  );
  return html`<div class="scroll"><table>
<thead><tr>${titles.map((title, index) => html`<th scope="col" class="${classes[index]}">${title.replace(/^#|\?$/g, '')}</th>`)}</tr></thead>
<tbody>${rows.map((row) => html`<tr>${row.map((cell, index) => html`<td class="${classes[index]}">${cell}</td>`)}</tr>`)}</tbody>
</table></div>`;
}

/** The id lets a refresh keep it open or shut. */
export function fold(id: string, summary: Content, body: Content, open = false): Html {
  return html`<details id="${id}" ${open && 'open'}><summary>${summary}</summary>${body}</details>`;
}

const MOST_CHARACTERS = 200_000;

export function verbatim(text: string): Html {
  const rest =
    text.length > MOST_CHARACTERS &&
    html`<p class="note">Cut here. <code>waybill log ID --json</code> has all of it.</p>`;
  return html`<pre tabindex="0">${printable(text.slice(0, MOST_CHARACTERS)).trimEnd()}</pre>${rest}`;
}

/** Series take the colours in order. */
export function chart<Kind extends keyof ChartData>(
  kind: Kind,
  data: ChartData[Kind],
  label: string,
  series: string[] = [],
): Html {
  const legend = series.length > 0 && html`<p class="legend">${series.map((name) => html`<span>${name}</span>`)}</p>`;
  return html`${legend}<div class="chart" role="group" aria-label="${label}" data-chart="${kind}" data-values="${JSON.stringify(data)}"></div>`;
}

/** The figure beside it has the same link, so this one is for the pointer alone. */
export function meter(share: number, tone = 'busy', href?: string): Html {
  const bar = html`<span class="meter ${tone}" aria-hidden="true"><i style="width:${(share * 100).toFixed(1)}%"></i></span>`;
  return href ? html`<a href="${href}" tabindex="-1" aria-hidden="true">${bar}</a>` : bar;
}
