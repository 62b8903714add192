import { HOSTS } from '../core/vocabulary.js';
import type { Ledger, SqlValue } from './ledger.js';

export interface Period {
  since: number;
  /** Exclusive. */
  until: number;
}

/** `waybill` stands for work that no host handed out: runs, audits and consultations. */
export const HOST_FILTERS = [...HOSTS, 'waybill'] as const;

/** Where a row of history comes from. */
export type Origin = [project: string | null, host: string | null];
export type OriginTest = (origin: Origin) => boolean;

export interface Bounds {
  since: number | null;
  /** Exclusive. */
  until: number | null;
  /** An absolute path, or a folder's bare name. */
  project: string | null;
  host?: (typeof HOST_FILTERS)[number] | null;
}

export const EVERYTHING: Bounds = { since: null, until: null, project: null };

/** SQL that holds for rows in scope, given their time, project and host columns. Bind `values` as the first parameters. */
export function inScope(
  scope: Bounds,
  time: string,
  project: string,
  host = 'host',
): { where: string; values: SqlValue[] } {
  const tests: [string, SqlValue][] = [];
  if (scope.since !== null) tests.push([`${time} >= ?`, scope.since]);
  if (scope.until !== null) tests.push([`${time} < ?`, scope.until]);
  if (scope.project?.startsWith('/'))
    tests.push([`instr(${project} || '/', ?) = 1`, scope.project.replace(/\/?$/, '/')]);
  else if (scope.project) tests.push([`instr(lower('/' || ${project} || '/'), lower(?))`, `/${scope.project}/`]);
  if (scope.host) tests.push([`${host} IS ?`, scope.host === 'waybill' ? null : scope.host]);
  return { where: tests.map(([sql]) => sql).join(' AND ') || '1', values: tests.map(([, value]) => value) };
}

/** Says of a row's project and host what `inScope` would. Undefined when every row passes. */
export function originTest(ledger: Ledger, { project, host }: Bounds): OriginTest | undefined {
  if (!project && !host) return undefined;
  const { where, values } = inScope({ since: null, until: null, project, host }, '', 'project');
  const sql = `SELECT 1 FROM (SELECT ? AS project, ? AS host) WHERE ${where}`;
  const known = new Map<string, boolean>();
  return (origin) => {
    const key = origin.join('\n');
    if (!known.has(key)) known.set(key, ledger.get(sql, ...origin, ...values) !== undefined);
    return known.get(key) === true;
  };
}
