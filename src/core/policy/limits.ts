import { dollars } from '../text.js';
import type { Spend } from './facts.js';
import type { GateDecision } from './gate.js';
import type { Policy } from './policy.js';

export interface Load extends Spend {
  /** Workers that hold a slot now. */
  running?: number;
  depth?: number;
}

export interface LimitReached {
  rule: string;
  message: string;
}

/** The limit that one more attempt would break. What is left out of `load` is not tested. */
export function limitReached(limits: Policy['limits'], load: Load): LimitReached | null {
  const reached = (key: keyof Policy['limits'], used: number | undefined): boolean =>
    used !== undefined && used >= (limits[key] ?? Number.POSITIVE_INFINITY);
  const spent = (key: keyof Spend, subject: string): LimitReached => ({
    rule: `limits.${key}`,
    message: `${subject} has cost ${dollars(load[key] ?? null)}, and the limit is ${dollars(limits[key] ?? null)}. Ask the user whether to raise limits.${key}.`,
  });
  if (reached('depth', load.depth && load.depth - 1)) {
    return { rule: 'limits.depth', message: `Workers may nest ${limits.depth} deep. Do this work yourself.` };
  }
  if (reached('dayUsd', load.dayUsd)) return spent('dayUsd', "Today's dispatched work");
  if (reached('dispatchUsd', load.dispatchUsd)) return spent('dispatchUsd', 'This dispatch');
  if (reached('parallel', load.running)) {
    return {
      rule: 'limits.parallel',
      message: `All ${limits.parallel} worker slots are taken. Send it again when one has finished.`,
    };
  }
  return null;
}

/** The rules' decision, turned into a denial if a limit is reached. A rule's own denial keeps its reason. */
export function withinLimits(
  decision: GateDecision,
  limits: Policy['limits'],
  load: Load,
  reserve: LimitReached | null = null,
): GateDecision {
  const limit = decision.action !== 'deny' && (limitReached(limits, load) ?? reserve);
  return limit ? { ...decision, ...limit, action: 'deny', worker: null } : decision;
}
