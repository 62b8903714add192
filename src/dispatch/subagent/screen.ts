import { KNOWN_EFFORTS } from '../../core/effort.js';
import { tierOf } from '../../core/hosts.js';
import { familyOf } from '../../core/policy/ladder.js';
import { oneLine } from '../../core/text.js';
import type { Context } from '../context.js';

/** Puts a line on the person's screen, unless the policy's `show` turns it down. No model reads it. */
export function show({ inForce: { policy }, tellUser }: Context, kind: 'step' | 'problem', line: string): void {
  if (policy.show === 'all' || (policy.show === 'problems' && kind === 'problem')) tellUser(oneLine(line));
}

/** A worker as people know it. One that is named for its effort alone gets the word. */
export function rungName(worker: string): string {
  return KNOWN_EFFORTS.includes(worker) ? `${worker} effort` : worker;
}

/** A model as people call it. */
export function shortName(model: string | null): string {
  return familyOf(model) ?? tierOf(model) ?? model ?? 'an unknown model';
}
