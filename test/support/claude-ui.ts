import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { useClaudeCode } from './agents.js';
import { scriptedApi } from './scripted-api.js';

const PATIENCE_MS = 120_000;
const POLL_MS = 200;

/**
 * Opens the real Claude Code's interactive UI in tmux, on Opus, with one script for the controller and one for its
 * workers. With no `--permission-mode` in `args` it is in auto mode. `approves: false` leaves its questions to the test.
 */
export async function openUi(box, { controller, worker, args = [], env = {}, approves = true }) {
  const api = await scriptedApi((request) => {
    if (request.agentId) return worker(request);
    // The host also asks for titles and summaries.
    return request.tools.length > 0 ? controller(request) : '{"title":"Work"}';
  });
  useClaudeCode(box, api);
  const onboarded = {
    hasCompletedOnboarding: true,
    theme: 'dark',
    customApiKeyResponses: { approved: [box.env.ANTHROPIC_API_KEY.slice(-20)], rejected: [] },
    projects: { [box.project]: { hasTrustDialogAccepted: true } },
  };
  writeFileSync(join(box.env.CLAUDE_CONFIG_DIR, '.claude.json'), JSON.stringify(onboarded));

  const tmux = async (...words) =>
    (await box.exec(['tmux', '-u', '-f', '/dev/null', '-S', join(box.root, 'tmux'), ...words], { env })).stdout;
  const command = ['claude', '--model', 'opus', '--allowedTools', 'Bash', ...args];
  const pid = Number(await tmux('new-session', '-d', '-x', '200', '-y', '150', '-P', '-F', '#{pane_pid}', ...command));
  onTestFinished(async () => {
    // Its group holds its hooks too, which would write into a folder that is being removed.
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
      if (approves) await approve(shown);
    }
  }

  // A scripted API has no safety check, so in auto mode the host asks the person.
  async function approve(shown) {
    if (/❯ (\d\. )?Yes|enter to stay in auto mode/.test(shown)) await press('Enter');
    else if (/^\s+(\d\. )?Yes\b/m.test(shown)) await press('Down');
    else return;
    await sleep(POLL_MS);
  }

  async function say(text) {
    await press('-l', text);
    await until((shown) => shown.includes(`❯\u00a0${text}`) || shown.includes(`❯ ${text}`));
    await sleep(2 * POLL_MS);
    await press('Enter');
  }

  await until(/shift\+tab to cycle|\? for shortcuts/);
  const own = () => api.requests.filter(({ agentId, tools }) => !agentId && tools.length > 0);
  return { screen, press, until, say, controller: own, workers: () => api.requests.filter(({ agentId }) => agentId) };
}
