import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { useClaudeCode } from './agents.js';
import { scriptedApi } from './scripted-api.js';
import { openTerminal, POLL_MS } from './terminal.js';

// A scripted API has no safety check, so in auto mode the host asks the person.
async function approve(shown, press) {
  if (/❯ (\d\. )?Yes|enter to stay in auto mode/.test(shown)) await press('Enter');
  else if (/^\s+(\d\. )?Yes\b/m.test(shown)) await press('Down');
  else return;
  await sleep(POLL_MS);
}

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

  const command = ['claude', '--model', 'opus', '--allowedTools', 'Bash', ...args];
  const { screen, press, until, say } = await openTerminal(box, command, {
    env,
    ...(approves && { meanwhile: approve }),
  });
  await until(/shift\+tab to cycle|\? for shortcuts/);
  const own = () => api.requests.filter(({ agentId, tools }) => !agentId && tools.length > 0);
  return { screen, press, until, say, controller: own, workers: () => api.requests.filter(({ agentId }) => agentId) };
}
