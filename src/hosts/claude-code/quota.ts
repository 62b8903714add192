// The two shapes in which Claude Code gives a plan's quota. Neither needs a credential.
import { statSync } from 'node:fs';
import { type QuotaReading, readingOf } from '../../core/quota.js';
import { logsOf } from './agent-files.js';

/** What a status line's command gets on stdin. The mod passes its figures on in the same shape. */
export interface StatusLineInput {
  transcript_path?: string;
  rate_limits?: Record<string, { used_percentage?: number; resets_at?: number } | null>;
}

/** A `rate_limit_event` of `stream-json`. */
export interface RateLimitInfo {
  unifiedWindows?: Record<string, { utilization?: number; resetsAt?: number } | null>;
}

/** A conversation that sits idle gives the figures of its last response for hours, so its logs date them. */
export function quotaOfStatusLine({
  rate_limits: limits,
  transcript_path: transcript,
}: StatusLineInput): QuotaReading[] {
  if (!limits) return [];
  const logs = typeof transcript === 'string' ? logsOf({ transcript_path: transcript }) : [];
  const written = logs.map((file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0);
  const readAt = written.reduce((latest, time) => Math.max(latest, time), 0) || Date.now();
  return Object.entries(limits).flatMap(([window, limit]) =>
    readingOf(window, limit?.used_percentage, Number(limit?.resets_at) * 1000, readAt),
  );
}

export function quotaOfStream(info: RateLimitInfo | undefined): QuotaReading[] {
  return Object.entries(info?.unifiedWindows ?? {}).flatMap(([window, limit]) =>
    readingOf(window, (limit?.utilization ?? Number.NaN) * 100, Number(limit?.resetsAt) * 1000, Date.now()),
  );
}
