import { familyOf } from '../../core/policy/ladder.js';
import type { WorkClass } from '../../core/vocabulary.js';
import { summedBy } from '../tables.js';
import { BEGAN_THEN, type Cell, countOf, type Tally, tally } from './cells.js';
import { groupBy, modelName, ratio, sum } from './sums.js';

export interface ModelShare {
  /** Null for dispatches whose model no log or hook recorded. */
  model: string | null;
  /** Dispatches that began on it. */
  count: number;
  share: number | null;
  /** As in a `Tally` of those. */
  costed: number;
  short: number;
  /** What it was paid in any attempt, escalations included. */
  costUsd: number | null;
  /** Of the usage that workers logged, so without the last turns of those that logged none. */
  costShare: number | null;
}

export interface DispatchFigures {
  total: number;
  /** All but those that the gate denied. Every share is of these. */
  ran: Tally;
  byModel: ModelShare[];
  /** `model` is `haiku`, `sonnet`, `opus`, `fable`, `other` or null. */
  byFamily: ModelShare[];
  /** Began on Haiku or Sonnet. */
  cheap: { count: number; share: number | null };
  /** The role with the dearest total first. */
  byRoleAndClass: ({ role: string | null; class: WorkClass } & Tally)[];
  byModelAndClass: ({ model: string | null; class: WorkClass } & Tally)[];
  /** The screens and judges of audits. */
  twoStage: { count: number; share: number | null; byModel: { model: string | null; count: number }[] };
}

/** What dispatches paid a model. Null when it has no price. */
export interface Paid {
  model: string | null;
  usd: number | null;
}

type Part = Paid & Pick<Cell, 'count' | 'costed' | 'short' | 'floorUsd'>;

function dearestFirst(a: { costUsd: number | null; count: number }, b: typeof a): number {
  return (b.costUsd ?? -1) - (a.costUsd ?? -1) || b.count - a.count;
}

function shares(parts: readonly Part[], nameOf: (model: string) => string): ModelShare[] {
  const [dispatches, allUsd] = [sum(parts, ({ count }) => count), sum(parts, ({ usd }) => usd ?? 0)];
  const named = parts.map((part) => ({ ...part, model: part.model && nameOf(part.model) }));
  return groupBy(named, ({ model }) => model)
    .map((group) => {
      const count = sum(group, (part) => part.count);
      const floorUsd = sum(group, (part) => part.floorUsd);
      const loggedUsd = group.some(({ usd }) => usd !== null) ? sum(group, ({ usd }) => usd ?? 0) : null;
      return {
        model: group[0].model,
        count,
        share: ratio(count, dispatches),
        costed: sum(group, ({ costed }) => costed),
        short: sum(group, ({ short }) => short),
        costUsd: floorUsd > 0 ? (loggedUsd ?? 0) + floorUsd : loggedUsd,
        costShare: ratio(loggedUsd, allUsd),
      };
    })
    .sort(dearestFirst);
}

export const PAID = summedBy<Paid>(
  `SELECT project, host, model, sum(usd) AS usd FROM dispatches CROSS JOIN pricedSpend ON dispatchId = dispatches.id
   WHERE requests > 0 AND ${BEGAN_THEN} GROUP BY model, project, host`,
  ['usd'],
);

export function dispatchFigures({ cells, paid }: { cells: Cell[]; paid: Paid[] }): DispatchFigures {
  const ran = cells
    .filter((cell) => cell.ran)
    .map((cell) => ({ ...cell, model: cell.modelRan && modelName(cell.modelRan) }));
  const parts = [
    ...paid.map((part) => ({ ...part, count: 0, costed: 0, short: 0, floorUsd: 0 })),
    ...ran.map((cell) => ({ ...cell, usd: null })),
  ];
  const share = (some: readonly Cell[]): DispatchFigures['cheap'] => ({
    count: countOf(some),
    share: ratio(countOf(some), countOf(ran)),
  });
  const staged = ran.filter(({ twoStage }) => twoStage);
  return {
    total: countOf(cells),
    ran: tally(ran),
    byModel: shares(parts, modelName),
    byFamily: shares(parts, (model) => familyOf(model) ?? 'other'),
    cheap: share(ran.filter(({ model }) => ['haiku', 'sonnet'].includes(familyOf(model) ?? ''))),
    byRoleAndClass: groupBy(ran, ({ role }) => role)
      .map((ofRole) => ({ ofRole, ...tally(ofRole) }))
      .sort(dearestFirst)
      .flatMap(({ ofRole }) =>
        groupBy(ofRole, (cell) => cell.class)
          .map((group) => ({ role: group[0].role, class: group[0].class, ...tally(group) }))
          .sort(dearestFirst),
      ),
    byModelAndClass: groupBy(ran, (cell) => [cell.model, cell.class])
      .map((group) => ({ model: group[0].model, class: group[0].class, ...tally(group) }))
      .sort(dearestFirst),
    twoStage: {
      ...share(staged),
      byModel: groupBy(staged, ({ model }) => model).map((group) => ({ model: group[0].model, count: countOf(group) })),
    },
  };
}
