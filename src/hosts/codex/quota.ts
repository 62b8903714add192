// Codex writes its plan's quota into its log with each response.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { type QuotaReading, readingOf } from '../../core/quota.js';
import { lastRecordsWith } from '../../system/json-lines.js';
import { listFolder } from '../../system/list-folder.js';

interface Window {
  used_percent?: number;
  window_minutes?: number;
  resets_at?: number;
}

interface RateLimits {
  limit_id?: string | null;
  primary?: Window | null;
  secondary?: Window | null;
}

interface CountRecord {
  timestamp?: string;
  payload?: { type?: string; forked_from_id?: string; rate_limits?: RateLimits | null };
}

const NAMES: Record<number, string> = { 300: 'five_hour', 10080: 'seven_day' };
/** A resumed thread writes on in the folder of the day that it began, so the newest name is not the newest log. */
const LOGS_LOOKED_AT = 100;
/** The very newest may have had no response yet, or use a model with a limit of its own. */
const LOGS_READ = 4;
/** A fork opens with its parent's records, all written at once under new times. */
const REPLAY_MS = 1000;

/** A window is named by its length, since the primary one can be the weekly one. */
function quotaOfRecord({ timestamp = '', payload }: CountRecord): QuotaReading[] {
  const limits = payload?.type === 'token_count' ? payload.rate_limits : null;
  // A model with a limit of its own says nothing of the plan's.
  if (!limits || (limits.limit_id ?? 'codex') !== 'codex') return [];
  return [limits.primary, limits.secondary].flatMap((window) => {
    const minutes = window?.window_minutes;
    if (!minutes) return [];
    const name = NAMES[Math.round(minutes / 10) * 10] ?? `${minutes}_minute`;
    return readingOf(name, window.used_percent, Number(window.resets_at) * 1000, Date.parse(timestamp));
  });
}

/** What the lines so far have shown. */
export interface QuotaSeen {
  last: Map<string, number>;
  replayEnds: number;
}

/** Gathers from a log each figure that differs from the one before it. */
export function quotaHistory(seen: QuotaSeen = { last: new Map(), replayEnds: 0 }): {
  readings: QuotaReading[];
  seen: QuotaSeen;
  add(record: CountRecord): void;
} {
  const readings: QuotaReading[] = [];
  return {
    readings,
    seen,
    add(record) {
      if (record.payload?.forked_from_id) seen.replayEnds ||= Date.parse(record.timestamp ?? '') + REPLAY_MS;
      for (const reading of quotaOfRecord(record)) {
        if (reading.readAt < seen.replayEnds || seen.last.get(reading.window) === reading.usedPercent) continue;
        seen.last.set(reading.window, reading.usedPercent);
        readings.push(reading);
      }
    },
  };
}

/** The last figures in a log. */
export function quotaOfLog(file: string): QuotaReading[] {
  const records = lastRecordsWith<CountRecord>(file, '"used_percent"');
  return quotaOfRecord(records.findLast((record) => quotaOfRecord(record).length > 0) ?? {});
}

/** The last figures of those of an account's logs that were written most lately, and after `since`. */
export function newestQuota(account: string, since: number): QuotaReading[] {
  return newestLogs(join(account, 'sessions'), 3, LOGS_LOOKED_AT)
    .map((file) => ({ file, writtenAt: statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0 }))
    .filter(({ writtenAt }) => writtenAt > since)
    .sort((one, other) => other.writtenAt - one.writtenAt)
    .slice(0, LOGS_READ)
    .flatMap(({ file }) => quotaOfLog(file))
    .sort((one, other) => one.readAt - other.readAt);
}

/** Logs lie in folders by year, month and day. Whole days are taken until there are `enough`. */
function newestLogs(folder: string, depth: number, enough: number): string[] {
  if (depth === 0) return listFolder(folder).filter((file) => file.endsWith('.jsonl'));
  const logs: string[] = [];
  for (const inner of listFolder(folder).toReversed()) {
    if (logs.length >= enough) break;
    logs.push(...newestLogs(inner, depth - 1, enough - logs.length));
  }
  return logs;
}
