// The filter above every page. `client/filters.ts` puts what is chosen in it into the address.
import { html } from 'hono/html';
import { HOST_FACTS } from '../core/hosts.js';
import { clip } from '../core/text.js';
import { CLASSES, type HostName } from '../core/vocabulary.js';
import type { Choices } from '../insight/choices.js';
import { GROUPS, type Group } from '../insight/dispatch-groups.js';
import { modelLabel, NONE, QUERY_KEYS } from '../insight/dispatch-query.js';
import { STATES } from '../ledger/find-dispatches.js';
import { address, CARRIED, type Query, scopeIn } from './address.js';
import type { Content, Html } from './parts.js';

const PERIODS = { Today: 'today', '7 days': '6d', '30 days': '29d', 'All time': '' };
const CLEARED = Object.fromEntries(CARRIED.filter((key) => key !== 'timezone').map((key) => [key, '']));

/** Filters that come from a link, and have no field. */
const CHIPS: Record<string, (value: string) => string> = {
  only: (value) =>
    value
      .split(',')
      .map((group) => GROUPS[group as Group]?.[0] ?? group)
      .join(' · '),
  verdict: (value) => `Verdict: ${value}`,
  beganOn: (value) => `Began on ${value}`,
  partOf: (value) => `Part of ${value}`,
  conversation: (value) => `Conversation ${value.slice(0, 8)}`,
};

export function hostTitle(host: string): string {
  return HOST_FACTS[host as HostName]?.title ?? (host === 'waybill' ? 'Waybill itself' : host);
}

/** The ends of the paths, long enough to tell them apart. */
function projectNames(paths: readonly string[]): Map<string, string> {
  const end = (path: string, parts: number): string => path.split(/[/\\]/).slice(-parts).join('/');
  const names = new Map<string, string>();
  for (let [left, parts] = [paths, 1]; left.length > 0; parts++) {
    const counts = new Map<string, number>();
    for (const path of left) counts.set(end(path, parts), (counts.get(end(path, parts)) ?? 0) + 1);
    for (const path of left)
      if (counts.get(end(path, parts)) === 1 || parts > 8) names.set(path, end(path, parts) || path);
    left = left.filter((path) => !names.has(path));
  }
  return names;
}

/** A value from the address is offered too, though the ledger may not hold it: the field must agree with the page. */
function choice(name: string, values: readonly string[], query: Query, label = (value: string) => value): Html {
  const chosen = query[name];
  const options = [...new Set([...values, ...(chosen ? [chosen] : [])])].map(
    (value) => html`<option value="${value}" ${value === chosen && 'selected'}>${clip(label(value), 60)}</option>`,
  );
  const title = name.replace(/^./, (first) => first.toUpperCase());
  return html`<select id="${name}" name="${name}" aria-label="${title}" class="${chosen && 'set'}" data-part><option value="">Any ${name}</option>${options}</select>`;
}

function dateField(name: 'since' | 'until', label: string, query: Query): Html {
  let day = '';
  try {
    const { calendar, [name]: bound } = scopeIn({ [name]: query[name], timezone: query.timezone });
    if (bound !== null) day = calendar.dayOf(name === 'until' ? bound - 1 : bound);
  } catch {
    // The page says what is wrong with it.
  }
  return html`<label>${label}<input type="date" id="${name}" name="${name}" value="${day}" min="2000-01-01" max="2999-12-31" class="${day && 'set'}" data-part></label>`;
}

function listFields({ models, roles, rules }: Choices, query: Query): Html {
  const chips = Object.entries(CHIPS).map(([key, label]): Content => {
    const text = query[key] && clip(label(query[key]), 80);
    return (
      text &&
      html`<a href="${address('dispatches', { ...query, page: '', [key]: '' })}" aria-label="Remove the filter: ${text}">${text}</a>`
    );
  });
  return html`<div class="narrow">
<input type="search" id="search" name="search" value="${query.search}" maxlength="500" placeholder="Search prompts and roles" aria-label="Search" data-part>
${choice('state', STATES, query)}${choice('model', [...new Set(models.map(modelLabel))].sort().concat(NONE), query)}
${choice('role', [...roles, NONE], query)}${choice('rule', [...rules, NONE], query)}${choice('class', CLASSES, query)}
</div><p id="chips" class="chips" data-part>${chips}</p>`;
}

/** `list` is the page that a change leads to: this one, or the list that it belongs to. */
export function filterBar(list: string, isList: boolean, asked: Query, choices: Choices): Html {
  const query = isList ? asked : Object.fromEntries(CARRIED.map((key) => [key, asked[key]]));
  const periods = Object.entries(PERIODS).map(([name, since]) => {
    const isCurrent = since === (query.since ?? '') && !query.until;
    return html`<a href="${address(list, { ...query, page: '', since, until: '' })}" aria-current="${String(isCurrent)}">${name}</a>`;
  });
  const names = projectNames(choices.projects);
  const nameOf = (path: string): string => names.get(path) ?? path;
  const projects = choices.projects.toSorted((a, b) => nameOf(a).localeCompare(nameOf(b)));
  const isSet = [...Object.keys(CLEARED), ...QUERY_KEYS].some((key) => query[key]);
  return html`<form id="filters" action="${list}" role="search" aria-label="Filter" autocomplete="off"><div>
<nav id="periods" class="periods" aria-label="Period" data-part>${periods}</nav>
${dateField('since', 'From', query)}${dateField('until', 'To', query)}
${choice('project', projects, query, nameOf)}${choice('host', choices.hosts, query, hostTitle)}
<span id="clear" data-part>${isSet && html`<a href="${address(list, CLEARED)}">Clear</a>`}</span>
</div>${isList && list === 'dispatches' && listFields(choices, query)}</form>`;
}
