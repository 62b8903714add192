// What applied levers were predicted to save, beside what the bill did. There is no control: the work changed too.
import { HOSTS } from '../../core/vocabulary.js';
import { type Bounds, inScope, originTest } from '../../ledger/bounds.js';
import type { Ledger } from '../../ledger/ledger.js';
import { DAY_MS } from '../../ledger/tariffs.js';
import { type TuningRow, tunings } from '../../ledger/tunings.js';
import { groupBy, ratio, sum } from '../report/sums.js';

/** The conversations that began in a period. */
interface Spell {
  conversations: number;
  /** With their workers and for each of the controller's turns. Null with no turn, or with unpriced usage. */
  usdPerTurn: number | null;
}

/** The levers that one command applied, which can't be told apart afterwards. */
export interface Observation {
  levers: string[];
  project: string | null;
  appliedAt: string;
  undoneAt: string | null;
  /** The sum of their shares of the bill, which is negative for a loss. Null where there was no history. */
  predicted: { low: number; high: number } | null;
  /** The share by which the cost of a turn fell. */
  observed: number | null;
  control: 'none';
  before: Spell;
  after: Spell;
}

const DAYS_BEFORE = 30;

/** A setting counts from the next conversation, so each belongs to the period in which it began. */
function spellOf(ledger: Ledger, bounds: Bounds, hosts: readonly string[]): Spell {
  const { where, values } = inScope(bounds, 'startedAt', 'project');
  const {
    conversations = 0,
    usd = 0,
    turns = 0,
    unpriced = 0,
  } = ledger.get<Record<string, number>>(
    `WITH own AS MATERIALIZED (
         SELECT id, kind FROM threads WHERE session IN (
           SELECT session FROM threads WHERE ${where} AND kind = 'main' AND host IN (SELECT value FROM json_each(?))))
       SELECT (SELECT count(*) FROM own WHERE kind = 'main') AS conversations, total(usd) AS usd,
         total(turns) FILTER (WHERE threadId IN (SELECT id FROM own WHERE kind = 'main')) AS turns, total(usd IS NULL) AS unpriced
       FROM pricedSpend WHERE at >= ? AND threadId IN (SELECT id FROM own)`,
    ...values,
    JSON.stringify(hosts),
    (bounds.since ?? 0) - DAY_MS,
  ) ?? {};
  return { conversations, usdPerTurn: unpriced > 0 ? null : ratio(usd, turns) };
}

function observationOf(ledger: Ledger, rows: [TuningRow, ...TuningRow[]]): Observation {
  const [{ appliedAt, project }] = rows;
  const ends = rows.flatMap(({ undoneAt }) => undoneAt ?? []);
  const until = ends.length > 0 ? Math.min(...ends) : null;
  const hosts = rows.flatMap(({ host }) => host ?? HOSTS);
  const before = spellOf(ledger, { since: appliedAt - DAYS_BEFORE * DAY_MS, until: appliedAt, project }, hosts);
  const after = spellOf(ledger, { since: appliedAt, until, project }, hosts);
  const predictions = rows.flatMap(({ predicted }) => predicted ?? []);
  const kept = ratio(after.usdPerTurn, before.usdPerTurn);
  return {
    levers: [...new Set(rows.map(({ lever }) => lever))],
    project,
    appliedAt: new Date(appliedAt).toISOString(),
    undoneAt: until === null ? null : new Date(until).toISOString(),
    predicted:
      predictions.length > 0
        ? { low: sum(predictions, ({ low }) => low), high: sum(predictions, ({ high }) => high) }
        : null,
    observed: kept === null ? null : 1 - kept,
    control: 'none',
    before,
    after,
  };
}

/** Of what was in force at some time in scope, newest first. Needs the priced views. */
export function observations(ledger: Ledger, scope: Bounds): Observation[] {
  const isWanted = originTest(ledger, { ...scope, host: null }) ?? (() => true);
  const rows = tunings
    .where(
      ledger,
      'appliedAt < ? AND coalesce(undoneAt, 9e15) >= ? ORDER BY appliedAt DESC, id',
      scope.until ?? Number.MAX_SAFE_INTEGER,
      scope.since ?? 0,
    )
    .filter(
      ({ project, host }) =>
        (project === null || isWanted([project, host])) && (!scope.host || !host || host === scope.host),
    );
  return groupBy(rows, ({ appliedAt, project }) => [appliedAt, project])
    .map((group) => observationOf(ledger, group))
    .filter(({ undoneAt, after }) => undoneAt === null || after.conversations > 0);
}
