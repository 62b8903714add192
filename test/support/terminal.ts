import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished } from 'vitest';

const PATIENCE_MS = 120_000;
export const POLL_MS = 200;

/** Runs a program in tmux until the test ends. While `until` waits, it hands each screen to `meanwhile`. */
export async function openTerminal(box, command, { env = {}, meanwhile = async () => {} } = {}) {
  const tmux = async (...words) =>
    (await box.exec(['tmux', '-u', '-f', '/dev/null', '-S', join(box.root, 'tmux'), ...words], { env })).stdout;
  const pid = Number(await tmux('new-session', '-d', '-x', '200', '-y', '150', '-P', '-F', '#{pane_pid}', ...command));
  onTestFinished(async () => {
    await box.exec(['sh', '-c', 'kill -s KILL -- "-$0"', String(pid)]);
    await tmux('kill-server');
  });

  const screen = () => tmux('capture-pane', '-p', '-J');
  const press = (...keys) => tmux('send-keys', ...keys);

  /** Waits until the screen matches, or `condition()` holds, and returns the screen. */
  async function until(condition) {
    for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(POLL_MS)) {
      const shown = await screen();
      if (condition instanceof RegExp ? condition.test(shown) : await condition(shown)) return shown;
      if (Date.now() > deadline) throw new Error(`The UI never came to ${condition}:\n${shown.trim()}`);
      await meanwhile(shown, press);
    }
  }

  async function say(text) {
    await press('-l', text);
    await until((shown) => [...'❯›>*'].some((mark) => shown.replaceAll('\u00a0', ' ').includes(`${mark} ${text}`)));
    await sleep(2 * POLL_MS);
    await press('Enter');
  }

  return { screen, press, until, say };
}
