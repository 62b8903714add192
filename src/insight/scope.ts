import { resolve } from 'node:path';
import { WaybillError } from '../core/errors.js';
import { type Bounds, HOST_FILTERS } from '../ledger/bounds.js';
import { DAY_MS } from '../ledger/tariffs.js';
import { type Environment, resolveUserPath } from '../system/home.js';
import { type Calendar, calendarOf } from './calendar.js';

/** As a user types them. */
export interface ScopeOptions {
  since?: string;
  until?: string;
  project?: string;
  host?: string;
  timezone?: string;
}

/** Which part of the ledger a figure covers. */
export interface Scope extends Bounds {
  calendar: Calendar;
}

const DATE =
  /^(\d{4})(?:[-/.年](\d{1,2})[-/.月](\d{1,2})日?|(\d\d)(\d\d))(?:[t ]+([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(?:\.\d+)?)? ?(z|[+-]\d\d:?\d\d)?)?$/;
const AGO = /^(\d{1,4}) ?(h|d|w)(?:ours?|ays?|eeks?)?(?: ago)?$/;

/** What an error calls the two bounds. */
type Labels = Record<'since' | 'until', string>;
const FLAGS: Labels = { since: '--since', until: '--until' };

/** A day means its start in `since` and its end in `until`. */
function timeOf(flag: 'since' | 'until', typed: string, calendar: Calendar, now: number, labels: Labels): number {
  const written = typed.trim().toLowerCase();
  const ofDay = (wall: number): number => calendar.timeAt(wall + (flag === 'until' ? DAY_MS : 0));
  const [, amount, unit] = AGO.exec(written.replace(/^today$/, '0d').replace(/^yesterday$/, '1d')) ?? [];
  if (unit === 'h') return now - Number(amount) * 3_600_000;
  if (unit) return ofDay(Date.parse(calendar.dayOf(now)) - Number(amount) * (unit === 'w' ? 7 : 1) * DAY_MS);

  const [, year, shortMonth, shortDay, month = shortMonth, day = shortDay, hour, minute, second = 0, offset] =
    DATE.exec(written) ?? [];
  const date = new Date(Date.UTC(Number(year), Number(month) - 1, Number(day)));
  if (date.getUTCMonth() + 1 !== Number(month)) {
    const ambiguous = /^\d\d?[-/.]\d\d?[-/.]\d{2,4}$/.test(written);
    const why = ambiguous ? 'does not say which number is the month' : 'is not a date';
    throw new WaybillError(`${labels[flag]} \`${typed}\` ${why}`, {
      hint: 'Write the year first, as in 2026-09-21 or "2026-09-21 14:00", or use today, yesterday, 12h, 7d or 4w.',
    });
  }
  if (hour === undefined) return ofDay(date.getTime());
  const wall = date.setUTCHours(Number(hour), Number(minute), Number(second));
  return offset ? Date.parse(date.toISOString().replace('Z', offset.toUpperCase())) : calendar.timeAt(wall);
}

export function isNarrowed({ since, until, project, host }: ScopeOptions): boolean {
  return Boolean(since || until || project || host);
}

function hostOf(typed: string | undefined): Scope['host'] {
  const name = typed?.trim().toLowerCase().replace(/[ _]/g, '-').replace(/-cli$/, '');
  if (!name) return null;
  const host = HOST_FILTERS.find((each) => each === name || each === `${name}-code`);
  if (host) return host;
  throw new WaybillError(`\`${typed}\` is not a host`, { hint: `Use one of ${HOST_FILTERS.join(', ')}.` });
}

export function scopeOf(
  options: ScopeOptions,
  { cwd = resolve(), env = process.env as Environment, now = Date.now(), labels = FLAGS } = {},
): Scope {
  const calendar = calendarOf(options.timezone);
  const since = options.since === undefined ? null : timeOf('since', options.since, calendar, now, labels);
  const until = options.until === undefined ? null : timeOf('until', options.until, calendar, now, labels);
  if (since !== null && until !== null && since >= until) {
    throw new WaybillError(`${labels.since} is later than ${labels.until}`, { hint: 'Swap them.' });
  }
  const typed = options.project?.trim() || null;
  const project = typed && /^(\.\.?|~)$|\//.test(typed) ? resolveUserPath(typed, cwd, env) : typed;
  return { since, until, project, host: hostOf(options.host), calendar };
}
