// Addresses of pages. Each link carries the filter of the page that it is on.
import { AsyncLocalStorage } from 'node:async_hooks';
import { type Scope, scopeOf } from '../insight/scope.js';

export type Query = Record<string, string | undefined>;

export const CARRIED = ['since', 'until', 'project', 'host', 'timezone'] as const;

const visit = new AsyncLocalStorage<Query>();

/** Links made inside `work` carry this query's filter. */
export function duringVisit<Result>(query: Query, work: () => Result): Result {
  return visit.run(Object.fromEntries(CARRIED.map((key) => [key, query[key]])), work);
}

/** An empty value takes a key out. Undefined in a saved report, which has no other page to go to. */
export function address(page: string, query: Query = {}): string | undefined {
  const carried = visit.getStore();
  const entries = Object.entries({ ...carried, ...query }).filter((entry): entry is [string, string] => !!entry[1]);
  return carried && (entries.length > 0 ? `${page}?${new URLSearchParams(entries)}` : page);
}

/** Its errors name the filter bar's fields. */
export function scopeIn(query: Query): Scope {
  return scopeOf(query, { labels: { since: 'the start date', until: 'the end date' } });
}
