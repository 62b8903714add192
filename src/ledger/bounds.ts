import type { SqlValue } from './ledger.js';

export interface Bounds {
  since: number | null;
  /** Exclusive. */
  until: number | null;
  /** An absolute path, or a folder's bare name. */
  project: string | null;
}

/** SQL that holds for rows in scope, given their time and project columns. Bind `values` as the first parameters. */
export function inScope(scope: Bounds, time: string, project: string): { where: string; values: SqlValue[] } {
  const tests: [string, SqlValue][] = [];
  if (scope.since !== null) tests.push([`${time} >= ?`, scope.since]);
  if (scope.until !== null) tests.push([`${time} < ?`, scope.until]);
  if (scope.project?.startsWith('/'))
    tests.push([`instr(${project} || '/', ?) = 1`, scope.project.replace(/\/?$/, '/')]);
  else if (scope.project) tests.push([`instr(lower('/' || ${project} || '/'), lower(?))`, `/${scope.project}/`]);
  return { where: tests.map(([sql]) => sql).join(' AND ') || '1', values: tests.map(([, value]) => value) };
}
