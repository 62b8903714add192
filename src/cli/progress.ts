import cliProgress from 'cli-progress';
import { oneLine } from '../core/text.js';

export interface Progress {
  update(done: number, total: number, detail?: string): void;
  stop(): void;
}

const QUIET_START_MS = 700;
const BETWEEN_LINES_MS = 5000;

/** A bar on stderr, or off a terminal a plain line when it has changed. Quick work shows nothing. */
export function startProgress(label: string): Progress {
  return process.stderr.isTTY ? startBar(label) : startLines(label);
}

function startBar(label: string): Progress {
  const bar = new cliProgress.SingleBar({
    format: `${label} {bar} {percentage}% {detail}`,
    barsize: 20,
    stream: process.stderr,
    clearOnComplete: true,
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

function startLines(label: string): Progress {
  let due = Date.now() + QUIET_START_MS;
  let latest = '';
  let printed = '';
  const print = (): void => {
    if (latest === printed) return;
    process.stderr.write(latest);
    printed = latest;
    due = Date.now() + BETWEEN_LINES_MS;
  };
  return {
    update(done, total, detail = '') {
      latest = `${`${label} ${Math.floor((100 * done) / (total || 1))}% ${oneLine(detail)}`.trimEnd()}\n`;
      if (Date.now() >= due) print();
    },
    stop() {
      if (printed) print();
    },
  };
}
