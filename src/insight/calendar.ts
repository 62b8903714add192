import { WaybillError } from '../core/errors.js';
import { DAY_MS } from '../ledger/tariffs.js';

const MINUTE_MS = 60_000;

/** Days as the clocks of one time zone show them. */
export interface Calendar {
  timezone: string;
  /** `2026-09-21`. */
  dayOf(time: number): string;
  /** The first moment at which the clocks show `wall` or later, where `wall` is that date and time in UTC. */
  timeAt(wall: number): number;
}

/** The machine's own zone unless one is named. */
export function calendarOf(timezone?: string): Calendar {
  let format: Intl.DateTimeFormat | undefined;
  try {
    // Date is enough for the machine's zone, and Intl takes long to start.
    if (timezone) format = new Intl.DateTimeFormat('en-US', { timeZone: timezone.trim(), timeZoneName: 'longOffset' });
  } catch {
    throw new WaybillError(`\`${timezone}\` is not a time zone`, { hint: 'Use a name such as Asia/Taipei or UTC.' });
  }
  const wallAt = (time: number): number => {
    if (!format) return time - new Date(time).getTimezoneOffset() * MINUTE_MS;
    const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d+):(\d+)/.exec(format.format(time)) ?? [];
    return time + (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * MINUTE_MS;
  };
  return {
    get timezone() {
      return (format ?? new Intl.DateTimeFormat()).resolvedOptions().timeZone ?? 'UTC';
    },
    dayOf: (time) => new Date(wallAt(time)).toISOString().slice(0, 10),
    timeAt(wall) {
      // Around a change of the clocks two offsets are in play, and a time may occur twice or never.
      const candidates = [wall - DAY_MS, wall + DAY_MS].map((near) => wall - (wallAt(near) - near));
      return Math.min(...candidates.filter((time) => wallAt(time) >= wall));
    },
  };
}
