import type { WorkClass } from '../core/vocabulary.js';
import { type Bounds, EVERYTHING, inScope } from './bounds.js';
import type { Ledger } from './ledger.js';
import { defineTable } from './table.js';

/** One blind check of the class labels. Its dispatches have its id as their `groupId`. */
export interface LabelCheckRow {
  id: string;
  at: number;
  worker: string;
  model: string | null;
  /** The sample was drawn from the `population` dispatches that started at or after this time. */
  since: number;
  population: number;
  seed: string;
}

/** A model's opinion of one dispatch. It never changes the dispatch's own class. */
export interface LabelRow {
  checkId: string;
  dispatchId: string;
  declared: WorkClass;
  dear: boolean;
  /** Null when the observer gave none. */
  label: 'mechanical' | 'judgment' | 'unsure' | null;
  why: string;
  /** A contract that the observer wrote for it. It has never been run. */
  draft: string | null;
  /** Why the draft does not hold, or why there is none. */
  draftFault: string | null;
}

export const labelChecks = defineTable<LabelCheckRow>('labelChecks', { key: 'id' });
export const labels = defineTable<LabelRow>('labels', { key: 'checkId', boolean: ['dear'] });

/** Newest first. A check is of the project that its observer was started in. */
export function listLabelChecks(ledger: Ledger, most: number, scope: Bounds = EVERYTHING): LabelCheckRow[] {
  const project = '(SELECT project FROM dispatches WHERE groupId = labelChecks.id)';
  const { where, values } = inScope(scope, 'at', project, 'NULL');
  return labelChecks.where(ledger, `${where} ORDER BY at DESC LIMIT ?`, ...values, most);
}
