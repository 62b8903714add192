import cliProgress from 'cli-progress';
import { oneLine } from '../core/text.js';

export interface Progress {
  update(done: number, total: number, detail?: string): void;
  stop(): void;
}

const QUIET_START_MS = 700;

/** A bar on stderr, or a plain line every few seconds off a terminal. Quick work shows nothing. */
export function startProgress(label: string): Progress {
  const bar = new cliProgress.SingleBar({
    format: `${label} {bar} {percentage}% {detail}`,
    barsize: 20,
    stream: process.stderr,
    clearOnComplete: true,
    noTTYOutput: true,
    notTTYSchedule: 5000,
  });
  const showFrom = Date.now() + QUIET_START_MS;
  let shown = false;
  return {
    update(done, total, detail = '') {
      const payload = { detail: oneLine(detail) };
      if (shown) {
        bar.setTotal(total);
        bar.update(done, payload);
      } else if (Date.now() >= showFrom) {
        shown = true;
        bar.start(total, done, payload);
      }
    },
    stop: () => bar.stop(),
  };
}
