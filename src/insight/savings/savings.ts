import { isModel } from '../../core/policy/ladder.js';
import { excessOf } from '../../core/statistics/proportion.js';
import { estimateSaving, type Interval, type SavingEstimate } from '../../core/statistics/saving.js';
import type { Bounds } from '../../ledger/bounds.js';
import type { Prices } from '../../ledger/costs.js';
import type { Ledger } from '../../ledger/ledger.js';
import { latestRedos, REDO_COUNTS, type RedoCounts, type RedoFigures } from '../redos/list.js';
import { groupBy } from '../report/sums.js';
import type { Scope } from '../scope.js';
import { Snapshot, type Summary } from '../snapshot.js';
import { type Observation, observations } from '../tune/observed.js';
import { type ArmFigures, armFigures, sumsOf } from './arms.js';
import { openEscalationTurns } from './escalation-turns.js';
import { openRedoCosts } from './redo-costs.js';
import { type Rung, rungsOf } from './rungs.js';
import { type StintCell, type Stratum, stintsAt, type TaskCell, tasksAt } from './tasks.js';
import { type WindowSaving, windowSavings } from './window.js';

/** What one rule did to the dispatches that it would send down. */
export interface RuleSaving extends Omit<SavingEstimate, 'verdict'> {
  rule: string;
  source: Stratum['source'];
  /** `delivered`: with no check, a whole answer is all that can be counted. */
  basis: 'accepted' | 'delivered';
  holdoutShare: number | null;
  verdict: SavingEstimate['verdict'] | 'no holdout';
  /** Too many dispatches are open or unpriced for the rest to speak for them. */
  tooManyLeftOut: boolean;
  routed: ArmFigures;
  holdout: ArmFigures | null;
  /** The routed share of silent redos less the holdout's, which takes out the detector's false alarms. */
  excessRedone: Interval | null;
  rungs: Rung[];
}

/** Plain data. Money is API-equivalent US dollars, shares run from 0 to 1, and null is unknown. */
export interface Savings {
  rules: RuleSaving[];
  windows: WindowSaving[];
  tunings: Observation[];
  redos: RedoFigures;
}

const MOST_LEFT_OUT = 0.1;
const MOST_REDOS = 50;

const keyOf = ({ rule, source, checked, holdoutShare }: Stratum): string =>
  [rule, source, checked, holdoutShare].join('\n');

function ruleSaving(cells: [TaskCell, ...TaskCell[]], stints: readonly StintCell[]): RuleSaving {
  const [{ rule, source, checked, holdoutShare }] = cells;
  const [sentDown, heldOut] = [
    cells.filter(({ arm }) => arm !== 'holdout'),
    cells.filter(({ arm }) => arm === 'holdout'),
  ];
  const routed = armFigures(sentDown);
  const holdout = holdoutShare === null ? null : armFigures(heldOut);
  const estimate = holdoutShare === null ? null : estimateSaving(sumsOf(sentDown), sumsOf(heldOut), holdoutShare);
  const tooManyLeftOut =
    holdout !== null &&
    [routed, holdout].some((arm) => arm.unpriced + (estimate?.saving ? arm.open : 0) > arm.dispatches * MOST_LEFT_OUT);
  return {
    rule,
    source,
    basis: checked ? 'accepted' : 'delivered',
    holdoutShare,
    ...(estimate ?? { verdict: 'no holdout', saving: null, moreNeeded: null }),
    ...(tooManyLeftOut && { verdict: "can't tell yet", saving: null, moreNeeded: null }),
    tooManyLeftOut,
    routed,
    holdout,
    excessRedone: routed.redone && holdout?.redone ? excessOf(routed.redone, holdout.redone) : null,
    rungs: rungsOf(
      sentDown,
      heldOut,
      stints.filter((stint) => keyOf(stint) === keyOf(cells[0])).sort((a, b) => a.step - b.step),
    ),
  };
}

interface Readings {
  tasks: TaskCell[];
  stints: StintCell[];
  redos: RedoCounts[];
}

function readingsOf(snapshot: Snapshot, prices: Prices, scope: Bounds, now: number): Readings {
  const charges = [...openRedoCosts(snapshot.ledger, prices), ...openEscalationTurns(snapshot.ledger)];
  const summary: Summary<Readings> = {
    name: 'savings',
    tables: { tasks: tasksAt(now), stints: stintsAt(now), redos: REDO_COUNTS },
    // A redo or a controller's turn is charged to its dispatch, however much later it came.
    dependsOn: ({ since, until }) => charges.filter(({ startedAt }) => startedAt >= since && startedAt < until),
    lasts: ({ tasks }) => tasks.every(({ state }) => state !== 'open'),
  };
  return snapshot.sum(summary, scope);
}

/** Compares each rule's routed dispatches with its holdout, as the ledger stands. Scan for redos first. */
export function buildSavings(ledger: Ledger, prices: Prices, scope: Scope, now = Date.now()): Savings {
  return Snapshot.take(ledger, prices, (snapshot) => {
    const { tasks: cells, stints, redos } = readingsOf(snapshot, prices, scope, now);
    const measured = new Set(cells.flatMap(({ arm, rule, source }) => (arm ? `${rule}\n${source}` : [])));
    // Work that was always going to be cheap earns nothing, and once a rule has a holdout, only that speaks for it.
    const counts = ({ arm, rule, source, asked, rung, effort }: TaskCell): boolean =>
      arm !== null ||
      (!measured.has(`${rule}\n${source}`) &&
        (source === 'run' || effort !== null || !isModel(asked ?? '', rung ?? '')));
    const rules = groupBy(cells.filter(counts), keyOf).map((group) => ruleSaving(group, stints));
    return {
      rules: rules.sort((a, b) => a.basis.localeCompare(b.basis) || (b.routed.costUsd ?? 0) - (a.routed.costUsd ?? 0)),
      windows: windowSavings(ledger, prices, scope),
      tunings: observations(ledger, scope),
      redos: { observed: 0, found: 0, suspected: 0, ...redos[0], latest: latestRedos(ledger, scope, MOST_REDOS) },
    };
  });
}
