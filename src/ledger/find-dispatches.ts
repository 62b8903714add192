import { WaybillError } from '../core/errors.js';
import { type Bounds, inScope } from './bounds.js';
import { type DispatchRow, dispatches } from './dispatches.js';
import type { Ledger, SqlValue } from './ledger.js';

export interface DispatchFilter extends Partial<Bounds> {
  /** Only those that wait for a person. */
  waiting?: boolean;
  verdict?: string;
  class?: string;
  /** Text to find in the id, the role, the description or the prompt. */
  search?: string;
  limit?: number;
  offset?: number;
}

const WAITING = "next = 'person' AND resolvedAt IS NULL";

function clauseOf(filter: DispatchFilter): [string, ...SqlValue[]] {
  const { waiting, verdict, class: workClass, search, since = null, until = null, project = null } = filter;
  const bounds = inScope({ since, until, project }, 'startedAt', 'project');
  const pattern = `%${search?.replace(/[\\%_]/g, '\\$&')}%`;
  const like = "LIKE ? ESCAPE '\\'";
  const inText = `(id ${like} OR role ${like} OR description ${like} OR id IN (SELECT dispatchId FROM briefs WHERE prompt ${like}))`;
  const parts: [unknown, string, ...SqlValue[]][] = [
    [waiting, WAITING],
    [verdict, 'verdict = ?', verdict ?? ''],
    [workClass, 'class = ?', workClass ?? ''],
    [true, bounds.where, ...bounds.values],
    [search, inText, pattern, pattern, pattern, pattern],
  ];
  const used = parts.filter(([wanted]) => wanted);
  return [used.map(([, sql]) => sql).join(' AND '), ...used.flatMap(([, , ...values]) => values)];
}

/** Newest first. */
export function findDispatches(ledger: Ledger, filter: DispatchFilter = {}): DispatchRow[] {
  const [clause, ...values] = clauseOf(filter);
  return dispatches.where(
    ledger,
    `${clause} ORDER BY startedAt DESC, rowid DESC LIMIT ? OFFSET ?`,
    ...values,
    filter.limit ?? -1,
    filter.offset ?? 0,
  );
}

/** The ids of all that match, newest first. A search reads every prompt, and this needs only one pass to count and page. */
export function matchingIds(ledger: Ledger, filter: DispatchFilter): string[] {
  const [clause, ...values] = clauseOf(filter);
  const sql = `SELECT json_group_array(id ORDER BY startedAt DESC, rowid DESC) AS ids FROM dispatches WHERE ${clause}`;
  return JSON.parse(ledger.get<{ ids: string }>(sql, ...values)?.ids ?? '[]');
}

export function countDispatches(ledger: Ledger, filter: DispatchFilter = {}): number {
  const [clause, ...values] = clauseOf(filter);
  return (
    ledger.get<{ total: number }>(`SELECT count(*) AS total FROM dispatches WHERE ${clause}`, ...values)?.total ?? 0
  );
}

/** By its id, or by a start of the id that only one dispatch has. */
export function dispatchNamed(ledger: Ledger, id: string): DispatchRow {
  const [first, second] =
    id === '' ? [] : dispatches.where(ledger, 'id >= ? AND id < ? ORDER BY id LIMIT 2', id, `${id}\uffff`);
  if (first && (first.id === id || !second)) return first;
  throw new WaybillError(first ? `more than one dispatch starts with \`${id}\`` : `no dispatch is named \`${id}\``, {
    hint: '`waybill log` lists them.',
  });
}
