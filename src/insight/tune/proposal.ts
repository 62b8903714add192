import type { HostName } from '../../core/vocabulary.js';
import type { SettingEdit } from '../../hosts/tuning.js';
import type { ByHost, Range } from './estimator.js';

export const LEVERS = ['window', 'cache', 'tools', 'output', 'inherited', 'rung'] as const;
export type LeverId = (typeof LEVERS)[number];

/** What one lever would do on one host, or in the policy. */
export interface Proposal {
  lever: LeverId;
  /** Null for the policy. */
  host: HostName | null;
  /** The change, or why there is none. */
  summary: string;
  /** What else to know before taking it. */
  caution?: string;
  /** Null with nothing to judge by. */
  gain: Range | null;
  /** It is never recommended, whatever it would gain. */
  isDoubtful?: boolean;
  change?: {
    /** Given the file's text, which an earlier lever may have changed. */
    edits(text: string): SettingEdit[];
    /** For the replay. Left out where `gain` has another source. */
    settings?: ByHost;
    window?: { windowTokens: number; formerTokens: number };
  };
}

export const NO_GAIN: Range = { low: 0, high: 0 };
