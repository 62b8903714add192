import { count } from '../core/text.js';
import type { Job } from './job.js';

const SLOW_CHECKS_MS = 60_000;
const toldOfSlowChecks = new WeakSet<Job>();

/** Broken work can make a suite wait out each of its tests, which from outside looks like a hang. */
export function withNoticeIfSlow<T>(job: Job, worker: string, checking: Promise<T>): Promise<T> {
  const timer = setTimeout(() => {
    if (toldOfSlowChecks.has(job)) return;
    toldOfSlowChecks.add(job);
    const limit = count(job.plan.options.checkTimeoutSeconds, 'second');
    job.context.tellUser(
      `${worker} has finished, and the checks of its work are still running. They may take ${limit}`,
    );
  }, SLOW_CHECKS_MS);
  return checking.finally(() => clearTimeout(timer));
}
