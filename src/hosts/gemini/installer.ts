import { SHELL_HOOK_SECONDS } from '../hook.js';
import { shellHookCommand } from '../hook-settings.js';
import type { HostSettings, Installer } from '../installer.js';
import { settingsEdits } from '../settings-edits.js';
import { ownFileEdits, withAgentEfforts } from './own-files.js';
import { geminiServer, settingsFile } from './server.js';

const MATCHERS: Record<string, string | undefined> = {
  SessionStart: undefined,
  BeforeTool: 'invoke_agent|complete_task',
  AfterTool: 'invoke_agent',
  AfterAgent: undefined,
  SessionEnd: undefined,
};
const AGENTS_STAY =
  "Waybill's agents and its rule that asks stay in Gemini CLI, for your other projects. `waybill uninstall --host gemini --user` removes them.";

const settings: HostSettings = {
  hookFile: settingsFile,
  hooks: () =>
    Object.fromEntries(
      Object.entries(MATCHERS).map(([event, matcher]) => [
        event,
        {
          matcher,
          hooks: [
            {
              type: 'command',
              name: 'waybill',
              command: shellHookCommand('gemini', event),
              timeout: SHELL_HOOK_SECONDS * 1000,
            },
          ],
        },
      ]),
    ),
  server: geminiServer,
};

export const geminiInstaller: Installer = {
  ...settings,
  edits: (setup, policy, options) => [
    ...withAgentEfforts(settingsEdits('gemini', settings, setup, policy, options), setup, policy),
    ...ownFileEdits(setup, policy),
  ],
  leftBehind: (setup) => (ownFileEdits({ ...setup, scope: 'user' }, null).length > 0 ? [AGENTS_STAY] : []),
  nextSteps: ['Start a new Gemini CLI session, and trust the folder if it asks.'],
};
