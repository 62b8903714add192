import { HOSTS, type HostName } from '../../core/vocabulary.js';
import type { SettingEdit } from '../../hosts/tuning.js';
import { sum } from '../report/sums.js';
import type { ByHost, Estimator, Range } from './estimator.js';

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

export function together(gains: readonly (Range | null)[]): Range | null {
  const known = gains.filter((gain) => gain !== null);
  return known.length > 0 ? { low: sum(known, ({ low }) => low), high: sum(known, ({ high }) => high) } : null;
}

/** Levers overlap, as a smaller context makes a lost cache cheaper, so their gains don't add up. */
export function gainTogether(estimator: Estimator, proposals: readonly Proposal[]): Range {
  const merged = HOSTS.map((host) => [
    host,
    Object.assign({}, ...proposals.map(({ change }) => change?.settings?.[host])),
  ]);
  const apart = proposals.filter(({ change }) => !change?.settings).map(({ gain }) => gain);
  return together([estimator.gainOf(Object.fromEntries(merged)), ...apart]) ?? NO_GAIN;
}
