import type { HostName } from './vocabulary.js';

/** Who pays for a host's requests. */
export interface Account {
  host: HostName;
  /** The absolute path of the host's config folder, which holds the login. */
  account: string;
}

/** What a host said of one window of a plan. Times are milliseconds since the epoch. */
export interface QuotaReading {
  /** `five_hour` and `seven_day` on every host. Any other has the host's own name, or one made from its length. */
  window: string;
  /** From 0. Over 100 where a limit can be exceeded. */
  usedPercent: number;
  resetsAt: number | null;
  /** When the server gave the figure, which may be long before Waybill came to it. */
  readAt: number;
}

/** From figures as a host gave them. One with no usable percentage is no reading, so the list is empty. */
export function readingOf(window: unknown, usedPercent: unknown, resetsAt: number, readAt: number): QuotaReading[] {
  if (typeof window !== 'string' || typeof usedPercent !== 'number') return [];
  if (!Number.isFinite(usedPercent) || usedPercent < 0 || !Number.isFinite(readAt)) return [];
  return [
    {
      window,
      usedPercent: Math.round(usedPercent * 10) / 10,
      resetsAt: new Date(resetsAt).getTime() > 0 ? Math.round(resetsAt) : null,
      readAt: Math.round(readAt),
    },
  ];
}
