import { type Spent, spentOn } from '../../ask/cost.js';
import { workerGaps } from '../../ask/gaps.js';
import type { Asker } from '../../ask/inquiry.js';
import { type Agreement, agreement } from '../../core/statistics/agreement.js';
import { clopperPearson, type Proportion } from '../../core/statistics/proportion.js';
import { count } from '../../core/text.js';
import { CLASSES, type WorkClass } from '../../core/vocabulary.js';
import { dispatchCost } from '../../ledger/costs.js';
import { type DispatchRow, dispatches } from '../../ledger/dispatches.js';
import { type LabelRow, labelChecks, labels } from '../../ledger/labels.js';

export interface Labelled extends Omit<LabelRow, 'checkId'> {
  description: string | null;
  model: string | null;
  costUsd: number | null;
}

export type Tally = Record<NonNullable<LabelRow['label']> | 'blank', number>;

export interface LabelResult extends Spent {
  id: string;
  labelledBy: 'model';
  worker: string;
  model: string | null;
  since: string;
  population: number;
  seed: string;
  /** For each recorded class, what the observer said. */
  table: Record<WorkClass, Tally>;
  /** Of those recorded as mechanical, the share that the observer calls judgment. */
  overClaim: Proportion | null;
  /** Of the dear ones not recorded as mechanical, the share that the observer calls mechanical. */
  underClaim: Proportion | null;
  /** Over those that both called mechanical or judgment. */
  agreement: Agreement | null;
  /** Dearest first. */
  labels: Labelled[];
  gaps: string[];
}

type Opinion = Pick<LabelRow, 'declared' | 'dear' | 'label'>;

export function isOverClaim({ declared, label }: Opinion): boolean {
  return declared === 'mechanical' && label === 'judgment';
}

export function isUnderClaim({ declared, dear, label }: Opinion): boolean {
  return declared !== 'mechanical' && dear && label === 'mechanical';
}

export function likeliestModel({ modelRan, modelChosen, modelAsked }: DispatchRow): string | null {
  return modelRan ?? modelChosen ?? modelAsked;
}

/** A stored check of the labels, with its figures. */
export function labelResult(data: Pick<Asker, 'ledger' | 'prices'>, id: string): LabelResult | undefined {
  const { ledger, prices } = data;
  const check = labelChecks.get(ledger, id);
  if (!check) return undefined;
  const rows = labels.where(ledger, 'checkId = ? ORDER BY rowid', id);
  const tallies = CLASSES.map((name) => [name, { mechanical: 0, judgment: 0, unsure: 0, blank: 0 }]);
  const table: LabelResult['table'] = Object.fromEntries(tallies);
  for (const { declared, label } of rows) table[declared][label ?? 'blank']++;
  const { mechanical, judgment } = table;
  const dearOthers = rows.filter(
    ({ declared, dear, label }) => declared !== 'mechanical' && dear && label && label !== 'unsure',
  );
  const blanks = rows.filter(({ label }) => label === null);

  return {
    id,
    labelledBy: 'model',
    worker: check.worker,
    model: check.model,
    since: new Date(check.since).toISOString(),
    population: check.population,
    seed: check.seed,
    table,
    overClaim: clopperPearson(mechanical.judgment, mechanical.mechanical + mechanical.judgment),
    underClaim: clopperPearson(rows.filter(isUnderClaim).length, dearOthers.length),
    agreement: agreement({
      both: mechanical.mechanical,
      firstOnly: mechanical.judgment,
      secondOnly: judgment.mechanical,
      neither: judgment.judgment,
    }),
    labels: rows
      .map(({ checkId: _, ...row }): Labelled => {
        const dispatch = dispatches.get(ledger, row.dispatchId);
        const [description, model] = dispatch ? [dispatch.description, likeliestModel(dispatch)] : [null, null];
        return { ...row, description, model, costUsd: dispatchCost(ledger, prices, row.dispatchId).costUsd };
      })
      .sort((a, b) => (b.costUsd ?? 0) - (a.costUsd ?? 0)),
    gaps: [...new Set(blanks.map(({ why }) => why))]
      .map(
        (why) =>
          `No label from ${check.worker} for ${count(blanks.filter((row) => row.why === why).length, 'dispatch', 'dispatches')}: ${why.replace(/\.$/, '')}.`,
      )
      .concat(workerGaps(ledger, id)),
    ...spentOn(
      data,
      dispatches.where(ledger, 'groupId = ?', id).map((row) => row.id),
    ),
  };
}
