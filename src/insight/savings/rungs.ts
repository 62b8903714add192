import { clopperPearson, type Proportion } from '../../core/statistics/proportion.js';
import { LEAST_HELD_OUT } from '../../core/statistics/saving.js';
import { groupBy, sum } from '../report/sums.js';
import type { StintCell, TaskCell } from './tasks.js';

export interface Rung {
  /** Its model, or the worker's name where it has none. */
  rung: string | null;
  /** Null where Waybill set none. */
  effort: string | null;
  /** Of the closed, priced dispatches that were tried on it. */
  passed: Proportion;
  /** A try, with its send-back. */
  meanUsd: number;
  /** The dearer work that a try avoids, on average. Null with too little to go on. */
  avoidsUsd: number | null;
  belowBreakEven: boolean;
}

const [LEAST_TRIES, LEAST_ESCALATIONS] = [20, 5];

/**
 * A rung breaks even when a try costs what it avoids: its pass rate times the dearer cost of the work that it passes.
 * The holdout gives that for the first rung. Elsewhere the cost of escalations stands in, and since those are the harder
 * tasks, it flatters the rung.
 */
export function rungsOf(
  sentDown: readonly TaskCell[],
  heldOut: readonly TaskCell[],
  stints: readonly StintCell[],
): Rung[] {
  const closed = (cells: readonly TaskCell[]): TaskCell[] =>
    cells.filter(({ state, count }) => state !== 'open' && count > 0);
  const direct = closed(sentDown)
    .filter(({ path }) => path !== 'escalated')
    .map(({ rung, effort, count, state, ownUsd }) => ({
      rung,
      effort,
      step: 0,
      count,
      passed: state === 'accepted' ? count : 0,
      usd: ownUsd,
    }));
  const groups = groupBy([...direct, ...stints], ({ rung, effort }) => `${rung}\n${effort}`);
  const held = sum(closed(heldOut), ({ count }) => count);

  return groups.map((group) => {
    const [tries, passes, usd] = [
      sum(group, (each) => each.count),
      sum(group, (each) => each.passed),
      sum(group, (each) => each.usd),
    ];
    const { rung, effort, step } = group[0];
    const above = stints.filter((stint) => stint.step > step);
    const escalations = sum(above, (stint) => (stint.step === step + 1 ? stint.count : 0));
    const aboveUsd = sum(above, (stint) => stint.usd);
    let avoidsUsd: number | null = null;
    if (step === 0 && held >= LEAST_HELD_OUT) {
      avoidsUsd = Math.max(0, sum(closed(heldOut), (cell) => cell.ownUsd) / held - aboveUsd / tries);
    } else if (escalations >= LEAST_ESCALATIONS) {
      avoidsUsd = ((passes / tries) * aboveUsd) / escalations;
    }
    if (tries < LEAST_TRIES) avoidsUsd = null;
    const meanUsd = usd / tries;
    const passed = clopperPearson(passes, tries) as Proportion;
    return {
      rung,
      effort,
      passed,
      meanUsd,
      avoidsUsd,
      belowBreakEven: avoidsUsd !== null && meanUsd > avoidsUsd * (1 + 1e-9),
    };
  });
}
