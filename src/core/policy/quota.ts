// What a plan's windows mean to the rules and to `limits.quotaPercent`.
import type { QuotaReading } from '../quota.js';
import type { Quota } from './facts.js';
import { familyOf } from './ladder.js';

/** The fresh figures of one account, fullest first. None is unknown. */
export type Windows = readonly Pick<QuotaReading, 'window' | 'usedPercent' | 'resetsAt'>[];

export interface Shortage {
  /** A clause, such as `the five-hour window is at 90%, and limits.quotaPercent is 85`. */
  why: string;
  /** When every window that stands in the way has reset. Null is unknown. */
  until: number | null;
}

export const RESERVE = 'limits.quotaPercent';
const MINUTE_MS = 60_000;

/** A window that is named for a model, such as `seven_day_opus`, holds for no other. */
export function windowsFor(windows: Windows, model: string | null | undefined): Windows {
  return windows.filter(({ window }) => [undefined, familyOf(model)].includes(familyOf(window)));
}

export function quotaFacts([fullest]: Windows, now: number): Quota {
  if (!fullest) return {};
  const { usedPercent, resetsAt } = fullest;
  return { usedPercent, resetsInMinutes: resetsAt === null ? undefined : Math.ceil((resetsAt - now) / MINUTE_MS) };
}

/** Null while no window has reached `limit`. With no limit, only a full window is short. */
export function shortageIn(windows: Windows, limit?: number): Shortage | null {
  const reached = windows.filter(({ usedPercent }) => usedPercent >= (limit ?? 100));
  const [fullest] = reached;
  if (!fullest) return null;
  const { window, usedPercent } = fullest;
  const reserve = limit !== undefined && usedPercent < 100 ? `, and ${RESERVE} is ${limit}` : '';
  const resets = reached.flatMap(({ resetsAt }) => resetsAt ?? []);
  return {
    why: `the ${window.replaceAll('_', '-')} window is at ${usedPercent}%${reserve}`,
    until: resets.length === reached.length ? Math.max(...resets) : null,
  };
}

/** `5 min`, `2 h 10 min`, `3 days`. */
export function timeUntil(time: number, now: number): string {
  const minutes = Math.max(1, Math.ceil((time - now) / MINUTE_MS));
  if (minutes < 60) return `${minutes} min`;
  if (minutes >= 48 * 60) return `${Math.round(minutes / (24 * 60))} days`;
  return `${Math.floor(minutes / 60)} h${minutes % 60 > 0 ? ` ${minutes % 60} min` : ''}`;
}

/** The denial of a worker whose plan is down to its reserve. */
export function reserveReached(
  windows: Windows,
  limit: number | undefined,
  now: number,
): { rule: string; message: string } | null {
  const shortage = limit === undefined ? null : shortageIn(windows, limit);
  if (!shortage) return null;
  const reset = shortage.until === null ? '' : ` It resets in ${timeUntil(shortage.until, now)}.`;
  const message = `The rest of the plan's quota is kept for the user: ${shortage.why}.${reset} Ask the user whether to wait or to raise the limit.`;
  return { rule: RESERVE, message };
}
