import { clopperPearson, type Proportion } from '../../core/statistics/proportion.js';
import type { ArmSums, CostSums } from '../../core/statistics/saving.js';
import { REDO_KINDS } from '../../ledger/aftermaths.js';
import { ratio, sum } from '../report/sums.js';
import type { TaskCell } from './tasks.js';

export const OUTCOMES = [
  'first time',
  'after send-back',
  'escalated',
  'silently redone',
  'not accepted',
  'open',
] as const;
export type TaskEnding = (typeof OUTCOMES)[number];

export interface ArmFigures {
  dispatches: number;
  /** Left out of the cost, and never counted as free. */
  open: number;
  unpriced: number;
  /** Of those that are not open. */
  accepted: Proportion | null;
  /** Every attempt, every linked redo, and the controller's turns on escalations. */
  costUsd: number | null;
  /** The part of it that is those turns. */
  escalationTurnsUsd: number | null;
  /** Escalations whose turns are in no log that was read, and so are not charged. */
  unchargedEscalations: number;
  costPerAcceptedUsd: number | null;
  /** Each dispatch has exactly one. */
  outcomes: ({ outcome: TaskEnding } & Proportion)[];
  /** The worker said done and the check failed. Null with no check. */
  falseDone: Proportion | null;
  /** Of those whose conversation could be read. */
  redone: Proportion | null;
  unobservable: number;
}

const countOf = (cells: readonly TaskCell[]): number => sum(cells, ({ all }) => all);
const isRedone = ({ aftermath }: TaskCell): boolean => REDO_KINDS.some((kind) => kind === aftermath);

function outcomeOf(cell: TaskCell): TaskEnding {
  if (cell.state === 'open') return 'open';
  if (cell.path === 'escalated') return 'escalated';
  if (isRedone(cell)) return 'silently redone';
  if (cell.state === 'rejected') return 'not accepted';
  return cell.path === 'sent back' ? 'after send-back' : 'first time';
}

export function sumsOf(cells: readonly TaskCell[]): ArmSums {
  const side = (wanted: TaskCell['state']): CostSums => {
    const own = cells.filter(({ state }) => state === wanted);
    return {
      count: sum(own, ({ count }) => count),
      usd: sum(own, ({ usd }) => usd),
      squares: sum(own, ({ squares }) => squares),
    };
  };
  return { accepted: side('accepted'), rejected: side('rejected') };
}

export function armFigures(cells: readonly TaskCell[]): ArmFigures {
  const { accepted, rejected } = sumsOf(cells);
  const [dispatches, compared] = [countOf(cells), accepted.count + rejected.count];
  const closed = cells.filter(({ state }) => state !== 'open');
  const observed = closed.filter(({ aftermath }) => aftermath !== null);
  const costUsd = compared > 0 ? accepted.usd + rejected.usd : null;
  return {
    dispatches,
    open: dispatches - countOf(closed),
    unpriced: countOf(closed) - compared,
    accepted: clopperPearson(countOf(closed.filter(({ state }) => state === 'accepted')), countOf(closed)),
    costUsd,
    escalationTurnsUsd: costUsd === null ? null : sum(closed, ({ turnsUsd }) => turnsUsd),
    unchargedEscalations: sum(closed, ({ unseenTurns }) => unseenTurns),
    costPerAcceptedUsd: ratio(costUsd, accepted.count),
    outcomes: OUTCOMES.flatMap((outcome) => {
      const share = clopperPearson(countOf(cells.filter((cell) => outcomeOf(cell) === outcome)), dispatches);
      return share ? [{ outcome, ...share }] : [];
    }),
    falseDone: cells[0]?.checked
      ? clopperPearson(
          sum(closed, ({ falseDone }) => falseDone),
          countOf(closed),
        )
      : null,
    redone: clopperPearson(countOf(observed.filter(isRedone)), countOf(observed)),
    unobservable: countOf(closed) - countOf(observed),
  };
}
