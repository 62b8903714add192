import type { Arm } from '../core/vocabulary.js';
import { defineTable } from './table.js';

/** A conversation that reached the window which `tune` set, while the policy had a holdout. */
export interface WindowArmRow {
  session: string;
  project: string | null;
  reachedAt: number;
  /** `routed` is compacted at `windowTokens`, and `holdout` at `formerTokens`. */
  arm: Arm;
  holdoutShare: number;
  windowTokens: number;
  formerTokens: number;
}

export const windowArms = defineTable<WindowArmRow>('windowArms', { key: 'session' });
