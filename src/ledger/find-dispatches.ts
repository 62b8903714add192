import { WaybillError } from '../core/errors.js';
import { DISPATCH_VERDICTS } from '../core/vocabulary.js';
import { type Bounds, inScope } from './bounds.js';
import { type DispatchRow, dispatches } from './dispatches.js';
import type { Ledger } from './ledger.js';
import { type Condition, joined, searchFor } from './search.js';
import { UNAPPLIED } from './unapplied.js';

/** What a list says of a dispatch. One that is `not applied` is in another state too. */
export const STATES = ['waiting', 'not applied', 'resolved', ...DISPATCH_VERDICTS, 'not judged'] as const;
export type State = (typeof STATES)[number];

export interface DispatchFilter extends Partial<Bounds> {
  /** Only those that wait for a person. */
  waiting?: boolean;
  state?: State;
  /** Whether or not it waits, or was resolved. */
  verdict?: string;
  class?: string;
  /** Words to find in the id, the role, the description or the prompt. */
  search?: string;
  /** Further tests of a row of `dispatches`. */
  conditions?: Condition[];
  limit?: number;
  offset?: number;
}

const WAITING = "next = 'person' AND resolvedAt IS NULL";

/** It waits, or its work is not applied. Selected by id, so that each half can use its own index. */
export const NEEDS_A_PERSON: Condition = [`id IN (SELECT id FROM dispatches WHERE ${WAITING} UNION ALL ${UNAPPLIED})`];

const hasVerdict = (verdict: string): Condition => ['verdict IS ?', verdict === 'not judged' ? null : verdict];

function inState(state: State): Condition {
  if (state === 'waiting') return [WAITING];
  if (state === 'not applied') return [`id IN (${UNAPPLIED})`];
  if (state === 'resolved') return ["resolvedAt IS NOT NULL AND next IS NOT 'person'"];
  return joined([hasVerdict(state), ["next IS NOT 'person' AND resolvedAt IS NULL"]], 'AND');
}

function clauseOf(filter: DispatchFilter): Condition {
  const { waiting, state, verdict, search, conditions = [], since = null, until = null, project = null, host } = filter;
  const bounds = inScope({ since, until, project, host }, 'startedAt', 'project');
  const all: (Condition | false | '' | undefined)[] = [
    [bounds.where, ...bounds.values],
    waiting && inState('waiting'),
    state && inState(state),
    verdict && hasVerdict(verdict),
    filter.class && ['class = ?', filter.class],
    ...conditions,
    search && searchFor(search),
  ];
  return joined(
    all.filter((condition) => Array.isArray(condition)),
    'AND',
  );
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
