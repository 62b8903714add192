import type { Ledger, SqlValue } from './ledger.js';

export interface Period {
  since: number;
  /** Exclusive. */
  until: number;
}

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

/** Says of a row's project what `inScope` would. */
export function projectTest(ledger: Ledger, wanted: string): (project: string | null) => boolean {
  const { where, values } = inScope({ since: null, until: null, project: wanted }, '', 'project');
  const known = new Map<string | null, boolean>();
  return (project) => {
    if (!known.has(project))
      known.set(
        project,
        ledger.get(`SELECT 1 FROM (SELECT ? AS project) WHERE ${where}`, project, ...values) !== undefined,
      );
    return known.get(project) === true;
  };
}
