import { describeError } from '../core/errors.js';
import { type Finding, problem } from '../core/finding.js';

/** An error as a problem. Its own hint is the fix, where it has one. */
export function failure(check: string, error: unknown, fix: string): Finding {
  const [message = '', ...hint] = describeError(error).split('\n');
  return problem(check, message, hint.join(' ').trim() || fix);
}
